package apitest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/operation"
)

// ErrPinned is a declared error.
var ErrPinned = &api.Error{Code: "note_pinned", Status: http.StatusConflict, Title: "That note is pinned.", Suggestion: "Leave it."}

// The operations on notes.
var (
	NotesAdd = api.NewOperation[NoteInput, Note](api.Contract{
		Name: "notes.add", Summary: "Add a note", Path: "/v1/notes", Scope: api.ScopeRulesWrite, Agent: true,
	})
	NotesGet = api.NewOperation[NoteRef, Note](api.Contract{
		Name: "notes.get", Summary: "Show a note", Method: http.MethodGet, Path: "/v1/notes/{id}", Scope: api.ScopeRulesRead, Agent: true,
	})
	NotesList = api.NewOperation[api.PageInput, api.Page[Note]](api.Contract{
		Name: "notes.list", Summary: "List notes", Method: http.MethodGet, Path: "/v1/notes", Scope: api.ScopeRulesRead, Agent: true,
	})
	NotesRemove = api.NewOperation[NoteRef, api.None](api.Contract{
		Name: "notes.remove", Summary: "Remove a note", Method: http.MethodDelete, Path: "/v1/notes/{id}",
		Scope: api.ScopeRulesWrite, Agent: true, Destructive: true, Errors: []*api.Error{ErrPinned},
	})
	// NotesBreak fails in a way that it does not declare.
	NotesBreak = api.NewOperation[api.None, api.None](api.Contract{Name: "notes.break", Summary: "Fail", Method: http.MethodPut, Agent: true})
	// NotesCount reports progress.
	NotesCount = api.NewStream[CountInput, Count](api.Contract{Name: "notes.count", Summary: "Count", Path: "/v1/count", ReadOnly: true, Agent: true})
	// NotesTicks is a feed of 1 to 3, which then waits if it is followed.
	NotesTicks = api.NewStream[TicksInput, Tick](api.Contract{Name: "notes.ticks", Summary: "Tick", Method: http.MethodGet, Path: "/v1/ticks"})
)

// Note has a field of every kind.
type Note struct {
	NoteInput
	Author string `json:"author" table:"BY"`
}

// NoteInput is the input of [NotesAdd].
type NoteInput struct {
	NoteRef
	Attachment []byte          `json:"attachment,omitempty" cli:"arg,file"`
	Text       string          `json:"text" table:"" max:"200"`
	Tags       []string        `json:"tags,omitzero" cli:"name=tag" enum:"red,green"`
	Data       json.RawMessage `json:"data,omitempty"`
	Pinned     *bool           `json:"pinned,omitempty"`
	Due        time.Time       `json:"due,omitzero"`
	Place      Place           `json:"place,omitzero"`
}

// Place is a nested struct.
type Place struct {
	Folder string       `json:"folder,omitempty" cli:"path"`
	Keep   api.Duration `json:"keep,omitempty"`
}

// NoteRef names a note.
type NoteRef struct {
	ID string `json:"id" cli:"arg" table:""`
}

// CountInput is the input of [NotesCount].
type CountInput struct {
	To int64 `json:"to" min:"1"`
}

// Count is a value of [NotesCount].
type Count struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// Progress implements [api.Progress].
func (c Count) Progress() (done, total int64) { return c.Done, c.Total }

// TicksInput is the input of [NotesTicks].
type TicksInput struct{ api.Tail }

// Tick is a value of [NotesTicks].
type Tick struct {
	N int `json:"n"`
}

// EventID implements [api.Event].
func (t Tick) EventID() string { return strconv.Itoa(t.N) }

type notebook struct {
	mu    sync.Mutex
	notes []Note
}

func (n *notebook) operations() []operation.Handler {
	return []operation.Handler{
		operation.Implement(NotesAdd, n.add),
		operation.Implement(NotesGet, n.get),
		operation.Implement(NotesList, n.list),
		operation.Implement(NotesRemove, n.remove),
		operation.Implement(NotesBreak, func(context.Context, api.None) (api.None, error) {
			return api.None{}, errors.New("the password is swordfish")
		}),
		operation.ImplementStream(NotesCount, count),
		operation.ImplementStream(NotesTicks, ticks),
	}
}

func (n *notebook) add(ctx context.Context, in NoteInput) (Note, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = append(n.notes, Note{in, operation.Caller(ctx).Name})
	return n.notes[len(n.notes)-1], nil
}

func (n *notebook) get(_ context.Context, in NoteRef) (Note, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := slices.IndexFunc(n.notes, func(note Note) bool { return note.ID == in.ID }); i >= 0 {
		return n.notes[i], nil
	}
	return Note{}, api.ErrNotFound.With("no note %q", in.ID)
}

func (n *notebook) list(_ context.Context, in api.PageInput) (api.Page[Note], error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	rest := slices.DeleteFunc(slices.Clone(n.notes), func(note Note) bool { return note.ID <= in.Cursor })
	return api.NewPage(in, rest, func(last Note) string { return last.ID }), nil
}

func (n *notebook) remove(ctx context.Context, in NoteRef) (api.None, error) {
	note, err := n.get(ctx, in)
	if err == nil && note.Pinned != nil && *note.Pinned {
		return api.None{}, ErrPinned
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = slices.DeleteFunc(n.notes, func(note Note) bool { return note.ID == in.ID })
	return api.None{}, err
}

func count(_ context.Context, in CountInput, emit func(Count) error) (err error) {
	for done := int64(1); done <= in.To && err == nil; done++ {
		err = emit(Count{done, in.To})
	}
	return err
}

func ticks(ctx context.Context, in TicksInput, emit func(Tick) error) error {
	after, err := strconv.Atoi("0" + in.After)
	if err != nil {
		return api.ErrInvalid.With("%q is not a tick", in.After)
	}
	for n := after + 1; n <= 3 && err == nil; n++ {
		err = emit(Tick{n})
	}
	if in.Follow && err == nil {
		<-ctx.Done()
	}
	return err
}
