package console

import (
	"time"

	"github.com/hookcell/hookcell/host/api"
)

func sessionsPage(v *visit) {
	v.show(page{Template: "sessions", Section: "sessions", Title: "Sessions", Refresh: v.whileNewest(), Data: struct {
		api.Page[api.Session]
		Counts map[string]int64
	}{readQuery(v, api.SessionsList), statusCounts(read(v, api.SessionsUsage, api.SessionsUsageInput{Hours: 1}))}})
}

func statusCounts(usage api.SessionUsage) map[string]int64 {
	counts := map[string]int64{}
	for status, count := range usage.Counts {
		counts[string(status)] = count
	}
	return counts
}

type sessionDetail struct {
	api.Session
	Transcript transcript
	Diff       diff
}

// sessionPage holds the transcript from the query's after on. The browser asks
// with the last event it has, and appends.
func sessionPage(v *visit) {
	ref := api.SessionRef{ID: v.id()}
	// The session is read first, so a finished one's transcript is whole.
	d := sessionDetail{Session: read(v, api.SessionsGet, ref)}
	d.Transcript = v.readTranscript(d.Session, v.r.URL.Query().Get("after"))
	if d.Checkout != nil && d.Status.Finished() {
		d.Diff = parseDiff(read(v, api.SessionsDiff, ref))
	}
	p := page{Template: "session", Section: "sessions", Title: d.Title, Data: d}
	switch {
	case d.Transcript.More:
		p.Refresh = time.Millisecond
	case !d.Status.Finished():
		p.Refresh = briskly
	case d.Reply != nil && d.Reply.Status == api.ReplyPending:
		p.Refresh = steadily
	}
	v.show(p)
}

func diffFile(v *visit) { v.download(v.id()+".diff", readQuery(v, api.SessionsDiff).Diff) }

// took is how long a session's agent has worked.
func took(s api.Session) string {
	switch {
	case s.Status == api.SessionRunning:
		return duration(max(0, time.Since(s.StartedAt).Truncate(time.Second)))
	case s.StartedAt.IsZero() || !s.Status.Finished():
		return ""
	}
	return duration(s.FinishedAt.Sub(s.StartedAt))
}
