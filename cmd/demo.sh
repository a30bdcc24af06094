#!/bin/sh
# The main job from end to end, in bin/demo and on free ports. Run it with make demo.
set -eu
sample=$PWD/rules-examples/review/pull_request.json
PATH=$PWD/bin:$PATH
for name in $(env | sed -n 's/^\(HOOKCELL_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done
rm -rf bin/demo
mkdir bin/demo
cd bin/demo

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

# await WHAT COMMAND... repeats the command for up to a minute.
await() {
	what=$1 tries=600
	shift
	until "$@"; do
		tries=$((tries - 1))
		if [ $tries = 0 ] || ! kill -0 "$host" 2>/dev/null; then
			echo "gave up waiting for $what" >&2
			cat serve.log >&2
			exit 1
		fi
		sleep 0.1
	done
}

settled() { hookcell deliveries get 1 --json | grep -q '"status": *"done"'; }

printf '\n$ hookcell serve &\n'
hookcell serve --ingress 127.0.0.1:0 --admin 127.0.0.1:0 >serve.log 2>&1 &
host=$!
trap 'kill "$host" 2>/dev/null && wait "$host"' EXIT
trap 'exit 0' INT TERM
await "the host to start" test -s data/admin-url

mkdir data/workspaces/api
printf '{"repository": "acme/api", "workspacePath": "%s"}\n' "$PWD/data/workspaces/api" >review.json
cp ../review.wasm "$sample" .
show hookcell rules add review review.wasm --kind github --event pull_request --config @review.json
show hookcell send pull_request.json --event pull_request
await "the rule to answer" settled
show hookcell deliveries list

if [ -t 0 ] && [ -t 1 ]; then
	show hookcell sessions list
	show hookcell console
	printf '\nOpen that link to see the console. Press Enter to stop the demo. '
	read -r _ || true
else
	printf '\nTo see this in the console, run bin/hookcell serve --data bin/demo/data\n'
	printf 'and then bin/hookcell console --data bin/demo/data.\n'
	show hookcell sessions list
fi
