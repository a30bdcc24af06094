# Where .ci/install puts the programs and packages that lint, test-all and bench need.
export HOOKCELL_TEST_TOOLS ?= $(HOME)/.cache/hookcell-tools
export CGO_ENABLED = 0

# The packages whose goroutines share the most state.
CONCURRENT = ./host $(addprefix ./host/internal/,dispatch journal ingress session pipeline document)
# Which benchmarks make bench runs, as in make bench BENCH=Throughput.
BENCH = Throughput|Latency|LargePayload|ManyRules|PayloadSize|FullJournal|Idle

.PHONY: build dist demo test test-all lint bench bench-all

build:
	go build -o bin/hookcell ./cmd/hookcell

dist:
	cmd/hookcell/packaging/dist.sh dist

demo: build
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o bin/review.wasm ./rules-examples/review
	@cmd/demo.sh

test:
	go test -timeout 20m ./...

lint test-all bench bench-all: export PATH := $(HOOKCELL_TEST_TOOLS)/bin:$(HOOKCELL_TEST_TOOLS)/conda/bin:$(HOOKCELL_TEST_TOOLS)/node_modules/.bin:$(PATH)

test-all:
	go test -tags tools -timeout 40m ./...
	.ci/with-postgres go test -timeout 20m ./host/...
	CGO_ENABLED=1 go test -race -timeout 20m $(CONCURRENT)

# A cache shared with another checkout would report that one's files.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=wasip1 GOARCH=wasm go vet ./sdk/go/... ./rules-examples/...
	cd sdk/rust && cargo fmt --check && cargo clippy --all-targets --target wasm32-unknown-unknown -- -D warnings
	tsc -p sdk/js
	tsc -p host/internal/console

bench:
	go test -tags tools -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m ./host/internal/bench

bench-all:
	go test -tags tools -p 1 -run '^$$' -bench . -timeout 2h ./...
