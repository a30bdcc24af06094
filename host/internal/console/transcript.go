package console

import (
	"errors"
	"strings"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/agent"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// One reply holds this much of a transcript.
const (
	transcriptEvents = 500
	transcriptBytes  = 256 << 10
)

type transcript struct {
	Entries []entry
	// Last is the id of the last event sent, now or before.
	Last string
	More bool
}

// entry is an event made ready to read.
type entry struct {
	api.SessionEvent
	// Status is how a tool call ended. Its Text is empty right after the call.
	Status string
	// IsResult marks the message that the page already shows as the result.
	IsResult bool
}

var errEnough = errors.New("the reply holds enough of the transcript")

func (v *visit) readTranscript(session api.Session, after string) transcript {
	t, size := transcript{Last: after}, 0
	in := api.SessionLogsInput{ID: session.ID, After: after}
	v.execute(api.SessionsLogs.Contract, pipeline.Call{Body: encode(in), Emit: func(output pipeline.Output) error {
		if t.More = len(t.Entries) == transcriptEvents || size > transcriptBytes; t.More {
			return errEnough
		}
		event := output.Value.(api.SessionEvent)
		size += len(event.Text) + len(event.Detail)
		t.add(event, session)
		return nil
	}})
	if t.More {
		v.problem = nil
	}
	return t
}

func (t *transcript) add(event api.SessionEvent, session api.Session) {
	e := entry{SessionEvent: event}
	switch event.Type {
	case agent.EventMessage:
		e.IsResult = session.Status == api.SessionSucceeded && strings.TrimSpace(event.Text) == strings.TrimSpace(session.Result)
	case agent.EventToolResult:
		e.Status, e.Text, _ = strings.Cut(event.Text, ": ")
		if last := len(t.Entries) - 1; last >= 0 && t.Entries[last].Type == agent.EventToolCall && t.Entries[last].Text == e.Text {
			e.Text = ""
		}
	}
	t.Entries, t.Last = append(t.Entries, e), event.EventID()
}
