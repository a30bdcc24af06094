package journal

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/store"
	"github.com/hookcell/hookcell/host/internal/store/storetest"
)

var threeRules = NewRuleset([]Member{{ID: "a", Version: 1}, {ID: "b", Version: 2}, {ID: "pushes", Version: 1, Events: []string{"push"}}})

// open uses an intake wherever a host would.
func open(t testing.TB, db *store.DB, node string) *Journal {
	if db.Postgres() {
		return openAt(t, db, node, "")
	}
	return openAt(t, db, node, t.TempDir())
}

func openAt(t testing.TB, db *store.DB, node, intake string) *Journal {
	_, err := db.Exec(t.Context(), `INSERT INTO nodes (id, name, seen_at) VALUES ($1, $1, 0)`, node)
	require.NoError(t, err)
	j, err := Open(t.Context(), Options{DB: db, Node: node, Intake: intake, Logger: hclog.NewNullLogger()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, j.Close()) })
	return j
}

func rename(t *testing.T, db *store.DB, from, to string) {
	_, err := db.Exec(t.Context(), `ALTER TABLE `+from+` RENAME TO `+to)
	require.NoError(t, err)
}

func receipt(deliveryID, payload string) *Receipt {
	return &Receipt{Ruleset: threeRules, Kind: "github", Source: "main", DeliveryID: deliveryID,
		ReceivedAt: time.Now().UnixMilli(), Event: abi.Event{Name: "ping", Payload: []byte(payload)}}
}

func add(t testing.TB, j *Journal, r *Receipt, pending bool) int64 {
	var stored func()
	if pending {
		stored = func() {}
	}
	require.NoError(t, j.Append(r, stored))
	return r.ID
}

func statuses(t *testing.T, j *Journal, id int64) string {
	delivery, err := j.Get(t.Context(), id)
	require.NoError(t, err)
	all := delivery.Status + ":"
	for _, o := range delivery.Outcomes {
		all += " " + o.RuleID + "=" + string(o.Status)
	}
	return all
}

func listed(t *testing.T, j *Journal, filter api.DeliveryFilter) (ids []string) {
	in := api.DeliveryListInput{Limit: 2, DeliveryFilter: filter}
	for {
		page, err := j.List(t.Context(), in)
		require.NoError(t, err)
		for _, d := range page.Items {
			ids = append(ids, d.ID)
		}
		if in.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func TestConcurrentAppendsComeBackWholeAndInOrder(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	payload := func(i int) string {
		return fmt.Sprintf(`{"n":%d,"pad":"%s"}`, i, strings.Repeat("x", []int{0, 100, 200_000, 300_000}[i%4]))
	}
	const count = 600
	var announced []int64
	var group errgroup.Group
	group.SetLimit(100)
	for i := range count {
		r := receipt(strconv.Itoa(i), payload(i))
		group.Go(func() error { return j.Append(r, func() { announced = append(announced, r.ID) }) })
	}
	require.NoError(t, group.Wait())

	var scanned []int64
	for r, err := range j.Scan(t.Context(), api.DeliveryFilter{}) {
		require.NoError(t, err)
		i, _ := strconv.Atoi(r.DeliveryID)
		require.True(t, payload(i) == string(r.Event.Payload), "payload %d", i)
		require.Equal(t, threeRules.Members, r.Ruleset.Members)
		scanned = append(scanned, r.ID)
	}
	require.Len(t, scanned, count)
	require.IsIncreasing(t, scanned)
	require.Equal(t, scanned, announced)
}

func TestEveryRuleIsAccountedForWithoutARowOfItsOwn(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	id := add(t, j, receipt("d", `{}`), true)
	require.Equal(t, "pending: a=pending b=pending pushes=filtered", statuses(t, j, id))

	j.Defer(Call{Receipt: id, RuleID: "b", Version: 2})
	j.Finish(Call{Receipt: id, RuleID: AllRules})
	require.Equal(t, "pending: a=no-match b=pending pushes=filtered", statuses(t, j, id))
	backlog, err := j.Backlog(t.Context())
	require.NoError(t, err)
	require.Equal(t, []api.Backlog{{RuleID: "b", Calls: 1}}, backlog)

	j.Record(id, api.Outcome{RuleID: "b", Version: 2, Status: api.OutcomeFailed, Reason: "bad \x00\xff text"})
	j.Finish(Call{Receipt: id, RuleID: "b"})
	require.Equal(t, "done: a=no-match b=failed pushes=filtered", statuses(t, j, id))

	rows, err := store.One(t.Context(), j.db.Read(), store.Value[int], `SELECT count(*) FROM outcomes`)
	require.NoError(t, err)
	require.Equal(t, 1, rows)
	hours, err := j.Activity(t.Context(), 2)
	require.NoError(t, err)
	require.EqualValues(t, 1, hours[0].Deliveries+hours[1].Deliveries)
	require.EqualValues(t, 1, hours[0].Failures+hours[1].Failures)
}

func TestOnlyADeadNodesCallsCanBeClaimed(t *testing.T) {
	db := storetest.Open(t)
	one, two := openAt(t, db, "one", ""), openAt(t, db, "two", "")
	first, second := add(t, one, receipt("1", `{}`), true), add(t, one, receipt("2", `{}`), true)
	claim := func(limit int) []Call {
		calls, err := two.Claim(AllRules, limit)
		require.NoError(t, err)
		return calls
	}
	require.Empty(t, claim(5))

	_, err := db.Exec(t.Context(), `DELETE FROM nodes WHERE id = 'one'`)
	require.NoError(t, err)
	unclaimed, err := two.Unclaimed(t.Context())
	require.NoError(t, err)
	require.Equal(t, []Call{{Receipt: first}}, unclaimed)
	require.Equal(t, []Call{{Receipt: first}}, claim(1))
	require.Equal(t, []Call{{Receipt: second}}, claim(5))
	require.Empty(t, claim(5))
}

// PostgreSQL's statistics mostly say that a rule has no pending call.
func TestAClaimLooksOnceAtABacklogThatSurprisesThePlanner(t *testing.T) {
	db := storetest.Open(t)
	j := open(t, db, "one")
	const backlog = `INSERT INTO pending_calls (rule_id, delivery, version, owner)
		WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 1000) SELECT 'a', id, 7, '' FROM ids`
	for _, statement := range []string{backlog, `UPDATE pending_calls SET rule_id = '', owner = 'one'`, `ANALYZE pending_calls`, backlog} {
		_, err := db.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	calls, err := j.Claim("a", 2)
	require.NoError(t, err)
	require.Len(t, calls, 2)
	unclaimed, err := j.Unclaimed(t.Context())
	require.NoError(t, err)
	require.Equal(t, []Call{{Receipt: 3, RuleID: "a", Version: 7}}, unclaimed)

	if db.Postgres() {
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			plan, err := store.All(t.Context(), tx, store.Value[string], `EXPLAIN ANALYZE `+claimOldest, "one", "a", 128)
			require.Regexp(t, `Limit .* loops=1\)`, strings.Join(plan, "\n"))
			return err
		}))
	}
}

func TestFailedWriteIsReportedAndSettlementsSurviveIt(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	id := add(t, j, receipt("before", `{}`), true)

	rename(t, j.db, "journal_head", "broken")
	j.Finish(Call{Receipt: id, RuleID: AllRules})
	require.Error(t, j.Flush())
	require.Error(t, j.Append(receipt("lost", `{}`), func() { t.Error("announced a delivery that was not stored") }))
	rename(t, j.db, "broken", "journal_head")

	require.Equal(t, id+1, add(t, j, receipt("after", `{}`), false))
	require.Equal(t, "done: a=no-match b=no-match pushes=filtered", statuses(t, j, id))
}

func TestFilters(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	add(t, j, receipt("x", `{}`), false)
	other := receipt("y", `{}`)
	other.Source, other.Event.Name = "other", "push"
	add(t, j, other, true)
	time.Sleep(2 * time.Millisecond)
	between := time.Now()
	add(t, j, receipt("x", `{}`), true)
	add(t, j, receipt("z", `{}`), false)
	j.Defer(Call{Receipt: 3, RuleID: "b"})
	j.Record(1, api.Outcome{RuleID: "a", Status: api.OutcomeFailed})
	j.Record(1, api.Outcome{RuleID: "b", Status: api.OutcomeFailed})
	j.Record(2, api.Outcome{RuleID: "a", Status: api.OutcomeSession})
	j.Record(2, api.Outcome{RuleID: "b", Status: api.OutcomeFailed})
	require.NoError(t, j.Flush())

	for filter, want := range map[api.DeliveryFilter]string{
		{}:                                          "4 3 2 1",
		{Status: "pending"}:                         "3 2",
		{Status: "done"}:                            "4 1",
		{Status: "pending", Source: "main"}:         "3",
		{Source: "other"}:                           "2",
		{Event: "ping"}:                             "4 3 1",
		{DeliveryID: "x"}:                           "3 1",
		{DeliveryID: "\x00"}:                        "",
		{Outcome: api.OutcomeFailed}:                "2 1",
		{Outcome: api.OutcomeFailed, Rule: "a"}:     "1",
		{Rule: "b", Status: "done"}:                 "1",
		{Rule: "a", Status: "pending"}:              "2",
		{Rule: "b", DeliveryID: "x"}:                "1",
		{Outcome: api.OutcomeFailed, Event: "push"}: "2",
		{Source: "other", Event: "ping"}:            "",
		{Since: between}:                            "4 3",
		{Until: between}:                            "2 1",
		{Since: time.Now().Add(time.Hour)}:          "",
	} {
		require.Equal(t, want, strings.Join(listed(t, j, filter), " "), "%+v", filter)
	}

	for ref, want := range map[string]int64{"2": 2, "x": 3} {
		id, err := j.Resolve(t.Context(), ref)
		require.NoError(t, err)
		require.Equal(t, want, id)
	}
	_, err := j.Resolve(t.Context(), "99")
	require.ErrorIs(t, err, api.ErrNotFound)
}

func TestARepeatLeadsToTheFirstReceiptFromItsSource(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	var receipts []*Receipt
	for i, name := range []string{"a/x", "a/y", "b/x", "a/x", "b/x", "a/x"} {
		source, id, _ := strings.Cut(name, "/")
		r := receipt(id, `{}`)
		r.Source, r.ReceivedAt = source, int64(100+i)
		if receipts = append(receipts, r); i < 5 {
			add(t, j, r, false)
		}
	}
	firsts, err := j.Firsts(t.Context(), receipts[1:])
	require.NoError(t, err)
	require.Equal(t, []First{{2, 101}, {3, 102}, {1, 100}, {3, 102}, {0, 105}}, firsts)
}

func TestAReaderSeesWhatChangedSinceItReadAhead(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	reader, unassigned := j.Reader(), receipt("unassigned", `{}`)
	unassigned.Ruleset = nil
	first, second := add(t, j, receipt("first", `{}`), false), add(t, j, unassigned, false)
	_, err := reader.Read(t.Context(), first)
	require.NoError(t, err)

	j.Assign(second, NewRuleset([]Member{{ID: "late"}}))
	require.NoError(t, j.Flush())
	read, err := reader.Read(t.Context(), second)
	require.NoError(t, err)
	require.Equal(t, []Member{{ID: "late"}}, read.Ruleset.Members)
	read, err = reader.Read(t.Context(), add(t, j, receipt("third", `{}`), false))
	require.NoError(t, err)
	require.Equal(t, "third", read.DeliveryID)
	for _, id := range []int64{0, 4} {
		_, err = reader.Read(t.Context(), id)
		require.ErrorIs(t, err, api.ErrNotFound)
	}
}

func TestTheSparsestCriterionLeads(t *testing.T) {
	j := openAt(t, storetest.Open(t), "one", "")
	var senders sync.WaitGroup
	for i := range 3 * sampleSize {
		r := receipt(fmt.Sprint(i), `{}`)
		if i%2 == 0 {
			r.Source = "half"
		}
		if i == 0 {
			r.Event.Name = "rare"
		}
		senders.Go(func() { assert.NoError(t, j.Append(r, nil)) })
	}
	senders.Wait()
	ids, err := j.Span(t.Context(), api.DeliveryFilter{})
	require.NoError(t, err)
	for event, want := range map[string]string{"ping": "source", "rare": "event"} {
		for _, order := range []order{newestFirst, oldestFirst} {
			all := criteria(api.DeliveryFilter{Source: "half", Event: event})
			best, err := j.sparsest(t.Context(), all, ids, order)
			require.NoError(t, err)
			require.Equal(t, want, all[best].equals[0].column)
		}
	}
}

func TestDeliveryIDsAreFoundInEveryEra(t *testing.T) {
	j := openAt(t, storetest.Open(t), "one", "")
	first := add(t, j, receipt("x", `{}`), false)
	_, err := j.db.Exec(t.Context(), `UPDATE journal_head SET last_id = $1`, 3*eraSize-2)
	require.NoError(t, err)
	add(t, j, receipt("x", `{}`), false)
	latest := receipt("x", `{}`)
	add(t, j, latest, false)

	require.Equal(t, []string{"98304", "98303", "1"}, listed(t, j, api.DeliveryFilter{DeliveryID: "x"}))
	firsts, err := j.Firsts(t.Context(), []*Receipt{latest})
	require.NoError(t, err)
	require.Equal(t, first, firsts[0].ID)
	id, err := j.Resolve(t.Context(), "x")
	require.NoError(t, err)
	require.Equal(t, latest.ID, id)
}

func TestPruneKeepsPendingAndRecentDeliveries(t *testing.T) {
	j := open(t, storetest.Open(t), "one")
	for i := range 2 * packsPerPrune {
		add(t, j, receipt("old", `{}`), i == 0)
	}
	time.Sleep(2 * time.Millisecond)
	cutoff := time.Now()
	add(t, j, receipt("new", `{}`), false)
	add(t, j, receipt("newest", `{}`), false)
	require.NoError(t, j.Flush())

	removed, err := j.Prune(t.Context(), cutoff, 1<<30)
	require.NoError(t, err)
	require.EqualValues(t, 2*packsPerPrune-1, removed)
	require.Equal(t, []string{"66", "65", "1"}, listed(t, j, api.DeliveryFilter{}))

	_, err = j.Prune(t.Context(), time.Time{}, 5*rowOverhead/2)
	require.NoError(t, err)
	require.Equal(t, []string{"66", "1"}, listed(t, j, api.DeliveryFilter{}))
	require.Equal(t, "pending: a=pending b=pending pushes=filtered", statuses(t, j, 1))
}
