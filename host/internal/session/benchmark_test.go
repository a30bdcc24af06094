package session

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

func unlimited(l *Limits) { l.PerRulePerHour, l.PerDay = math.MaxInt32, math.MaxInt32 }

// review is what the stock rule answers, for one of so many pull requests.
func review(pulls int64) option {
	return func(r *Request, a *abi.SessionRequest) {
		a.Prompt = strings.Repeat("Review this. ", 60)
		a.Concurrency = &abi.Concurrency{Key: strconv.FormatInt(r.Receipt%pulls, 10), Mode: abi.ModeSupersede}
	}
}

func BenchmarkCreate(b *testing.B) {
	const batch = 100
	for _, kind := range []struct {
		name   string
		option option
	}{
		{"no key", byRule("review")},
		{"new keys", review(math.MaxInt64)},
		{"superseding", review(500)},
		{"one queue", queueing},
	} {
		b.Run(kind.name, func(b *testing.B) {
			f := setup(b)
			for b.Loop() {
				f.addMany(batch, kind.option)
			}
			b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "sessions/s")
		})
	}
}

// BenchmarkStart times a session from its answer to the end of an agent that
// does nothing.
func BenchmarkStart(b *testing.B) {
	f := setup(b)
	f.limit(unlimited)
	f.run()
	var queued time.Duration
	for b.Loop() {
		session := f.wait(f.add(script("true")))
		queued += session.StartedAt.Sub(session.CreatedAt)
	}
	b.ReportMetric(queued.Seconds()*1000/float64(b.N), "ms-queued/op")
}

// BenchmarkBlocked times one more session while many wait to write in one directory.
func BenchmarkBlocked(b *testing.B) {
	for _, waiting := range []int{100, 20_000} {
		f := setup(b)
		for range waiting / 100 {
			f.addMany(100, script("true"), writingIn(f.root))
		}
		b.Run(strconv.Itoa(waiting), func(b *testing.B) {
			for b.Loop() {
				f.add()
			}
		})
	}
}

// BenchmarkStored shows that operations cost the same however many sessions exist.
func BenchmarkStored(b *testing.B) {
	for _, stored := range []int{1000, 100_000} {
		f := setup(b)
		f.limit(unlimited)
		f.addMany(100, byRule("rare"), onApproval)
		for range stored / 1000 {
			f.addMany(1000, review(int64(stored/2)))
		}
		list := func(status api.SessionStatus, filter api.SessionFilter) func() {
			return func() {
				_, err := f.List(b.Context(), api.SessionsListInput{Status: status, SessionFilter: filter})
				require.NoError(b, err)
			}
		}
		for _, op := range []struct {
			name string
			run  func()
		}{
			{"usage", func() { f.usage() }},
			{"list", list("", api.SessionFilter{})},
			{"list by status", list(api.SessionHeld, api.SessionFilter{})},
			{"list by rule", list("", api.SessionFilter{Rule: "rare"})},
			{"list by both", list(api.SessionHeld, api.SessionFilter{Rule: "review"})},
			{"list by both, reversed", list(api.SessionQueued, api.SessionFilter{Rule: "rare"})},
			{"list by delivery", list("", api.SessionFilter{DeliveryID: "delivery-7"})},
			{"list since", list("", api.SessionFilter{Since: time.Now()})},
			{"list until", list("", api.SessionFilter{Until: time.Now().Add(-time.Hour)})},
			{"create, claim and complete", func() { f.add(review(math.MaxInt64)); f.complete(f.next(), 1) }},
			{"sweep", func() { f.pass(0); f.nextAlarm(b.Context(), time.Now()) }},
		} {
			b.Run(fmt.Sprintf("%d/%s", stored, op.name), func(b *testing.B) {
				for b.Loop() {
					op.run()
				}
			})
		}
	}
}
