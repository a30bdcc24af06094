package session

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
)

// invariants each select the rows that break a promise.
var invariants = map[string]string{
	"no two writers share a directory": `sessions a, sessions b WHERE a.seq < b.seq AND a.workspace_path = b.workspace_path
		AND a.slot_at IS NOT NULL AND b.slot_at IS NOT NULL AND 'read-only' NOT IN (a.permission_preset, b.permission_preset)`,
	"only a queued session is due": `sessions WHERE due_at IS NOT NULL AND status <> 'queued'`,
	"a running session has a slot": `sessions WHERE status = 'running' AND slot_at IS NULL`,
	"no session is forgotten": `sessions a WHERE status = 'queued' AND COALESCE(due_at, slot_at) IS NULL AND NOT EXISTS (
		SELECT 1 FROM sessions b WHERE b.lane = a.lane AND (b.status = 'held' OR COALESCE(b.due_at, b.slot_at) IS NOT NULL))`,
	"the counts are right":   `session_counts c WHERE c.sessions <> (SELECT COUNT(*) FROM sessions WHERE status = c.status)`,
	"every start is charged": `sessions WHERE (SELECT SUM(run) FROM sessions) <> (SELECT SUM(started) FROM session_hours)`,
	"agents are bounded":     `sessions WHERE (SELECT COUNT(*) FROM sessions WHERE slot_at IS NOT NULL AND NOT inbox) > 2`,
}

func TestRandomOperationsKeepThePromises(t *testing.T) {
	f := setup(t)
	f.limit(func(l *Limits) { l.Concurrent, l.PerRulePerHour = 2, 8 })
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	ctx, ids := t.Context(), []string{f.add()}

	create := func(string) error {
		options := []option{func(r *Request, _ *abi.SessionRequest) { r.FirstReceipt -= random.Int64N(5) }}
		for _, o := range []option{script("true"), writingIn(f.root), onApproval, byRule("other")} {
			if random.IntN(4) == 0 {
				options = append(options, o)
			}
		}
		if key := pick("", "a", "b", "c"); key != "" {
			options = append(options, keyed(abi.Concurrency{
				Key: key, Mode: pick("queue", "queue", "supersede", "skip"), Debounce: pick("", "5m"), Cooldown: pick("", "", "10m"),
			}))
		}
		if result := f.submit(f.request(options...)); result.Status == Created {
			ids = append(ids, result.SessionID)
		}
		return nil
	}
	operations := []func(id string) error{
		create, create,
		func(string) error { f.next(); return nil },
		func(string) error { f.pass(4 * time.Minute); return nil },
		func(id string) error { return f.work(ctx, id) },
		func(id string) error { _, err := f.Approve(ctx, ref(id)); return err },
		func(id string) error { _, err := f.Retry(ctx, ref(id)); return err },
		func(id string) error { _, err := f.Cancel(ctx, api.SessionStopInput{SessionRef: ref(id)}); return err },
		func(id string) error {
			if f.get(id).Status == api.SessionRunning {
				f.complete(id, 1)
			}
			return nil
		},
	}
	for step := range 500 {
		err := operations[random.IntN(len(operations))](pick(ids[max(0, len(ids)-8):]...))
		if !errors.Is(err, api.ErrConflict) {
			require.NoError(t, err, "step %d", step)
		}
		for promise, broken := range invariants {
			require.Zero(t, f.count(broken), "step %d: %s", step, promise)
		}
	}
	require.Greater(t, f.count(`sessions WHERE run > 0`), int64(10))
}
