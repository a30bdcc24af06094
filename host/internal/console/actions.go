package console

import (
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/pipeline"
)

// formTimeout is generous enough for the largest module on a slow link.
const formTimeout = 10 * time.Minute

// act runs an operation with the fields of a query and a form. Only operations
// that have a template named "did OPERATION" are offered. That renders the
// output, or each value of a stream, followed by a NUL.
func act(v *visit) {
	op := contracts()[v.r.PathValue("operation")]
	if op == nil || v.templates.Lookup("did "+op.Name) == nil {
		v.fail(api.ErrNotFound.With("the console has no such action"))
		return
	}
	fields := v.r.URL.Query()
	// A forbidden call still goes to the pipeline, which audits it, but unread.
	if v.caller.Can(op.Scope) {
		if err := v.readForm(fields, op.MaxInputBytes); err != nil {
			v.fail(v.declare(err))
			return
		}
	}
	started := false
	show := func(output pipeline.Output, final bool) error {
		html, err := v.render("did "+op.Name, v.view(outcome{output.Value, final}))
		if err != nil {
			return err
		}
		started = true
		return v.writeFrame(html)
	}
	output := v.execute(op, pipeline.Call{Params: params(op, fields), Emit: func(value pipeline.Output) error { return show(value, false) }})
	if v.problem == nil {
		v.problem = v.declare(show(output, true))
	}
	switch {
	case v.problem == nil:
	case started:
		html, _ := v.render("problem", v.problem) // It fails for no problem.
		_ = v.writeFrame(html)
	default:
		v.fail(v.problem)
	}
}

// outcome is what an action's template shows.
type outcome struct {
	Output any
	// Final is false for a stream's reports of progress.
	Final bool
}

func (v *visit) writeFrame(html string) error {
	v.w.Header().Set("X-Accel-Buffering", "no")
	if err := v.write(0, htmlType, html+"\x00"); err != nil {
		return err
	}
	return http.NewResponseController(v.w).Flush()
}

// readForm adds a multipart form to fields, with each file as base64.
func (v *visit) readForm(fields url.Values, limit int64) error {
	if v.r.ContentLength == 0 {
		return nil
	}
	control := http.NewResponseController(v.w)
	_ = control.SetReadDeadline(time.Now().Add(formTimeout)) // Fails only if the connection has.
	defer control.SetReadDeadline(time.Time{})               //nolint:errcheck // As above.

	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := readParts(v.r, fields)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return pipeline.TooLarge(limit)
	}
	if err != nil {
		return api.ErrInvalid.With("the form could not be read: %v", err)
	}
	return nil
}

func readParts(r *http.Request, fields url.Values) error {
	parts, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a form that was cut short.
			return nil
		} else if err != nil {
			return err
		}
		content, err := io.ReadAll(part)
		switch {
		case err != nil:
			return err
		case part.FileName() == "":
			fields.Add(part.FormName(), string(content))
		case len(content) == 0:
			return errors.New(part.FileName() + " is empty")
		default:
			fields.Add(part.FormName(), base64.StdEncoding.EncodeToString(content))
		}
	}
}
