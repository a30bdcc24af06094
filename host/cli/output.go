package cli

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"os"
	"reflect"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/text"
)

// view shows a value to a person.
type view func(w io.Writer, value any) error

var views = map[*api.Contract]view{}

// render replaces how people see an operation's output, or each value of a
// feed. What it writes to w is made printable.
func render[O any](op *api.Contract, show func(w io.Writer, output O) error) {
	if op.Output != reflect.TypeFor[O]() {
		panic("cli: the view of " + op.Name + " takes another type")
	}
	views[op] = func(w io.Writer, value any) error { return show(w, value.(O)) }
}

// show prints an operation's encoded output.
func (a *app) show(op *api.Contract, encoded json.RawMessage, standard view) error {
	if a.json {
		return writeJSON(a.stdout, encoded)
	}
	value := reflect.New(op.Output)
	if err := api.Unmarshal(encoded, value.Interface()); err != nil {
		return fmt.Errorf("read the server's answer: %w", err)
	}
	if custom, replaced := views[op]; replaced {
		standard = custom
	}
	return standard(printable{a.stdout}, value.Elem().Interface())
}

// print shows the result of a local command: as JSON with --json, and else by
// its fields and their table tags.
func (a *app) print(value any) error {
	if a.json {
		return writeJSON(a.stdout, value)
	}
	return a.describe(printable{a.stdout}, value)
}

// printable keeps hostile text from steering the terminal. Each write must
// hold whole characters.
type printable struct{ io.Writer }

func (p printable) Write(data []byte) (int, error) {
	_, err := io.WriteString(p.Writer, text.Printable(string(data)))
	return len(data), err
}

// writeJSON writes value on one line, or indented for a terminal. Invisible
// characters are escaped rather than dropped, so a view may use it on its
// writer and lose nothing.
func writeJSON(w io.Writer, value any) error {
	if filter, filtered := w.(printable); filtered {
		w = filter.Writer
	}
	encoded, err := api.Marshal(value)
	if err == nil && isTerminal(w) {
		err = (*jsontext.Value)(&encoded).Indent(jsontext.WithIndent("  "))
	}
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeInvisible(encoded), '\n'))
	return err
}

// escapeInvisible relies on JSON having such characters only inside strings.
func escapeInvisible(encoded []byte) []byte {
	escaped := make([]byte, 0, len(encoded)+1)
	for _, r := range string(encoded) {
		if r < unicode.MaxASCII || !unicode.In(r, unicode.Cc, unicode.Cf) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
