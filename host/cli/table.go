package cli

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/hookcell/hookcell/host/internal/schema"
	"github.com/hookcell/hookcell/host/internal/text"
)

const maxCellBytes = 160

// columns returns the fields of a row that have a table tag, nested ones
// included, or else all of its own.
func columns(row reflect.Type) []schema.Field {
	if tagged := taggedColumns(row); len(tagged) > 0 {
		return tagged
	}
	return slices.DeleteFunc(schema.Fields(row), func(f schema.Field) bool { return f.Tag.Get("table") == "-" })
}

func taggedColumns(row reflect.Type) (tagged []schema.Field) {
	for _, field := range schema.Fields(row) {
		switch heading, marked := field.Tag.Lookup("table"); {
		case heading == "-":
		case marked:
			tagged = append(tagged, field)
		case schema.Object(schema.Deref(field.Type)):
			for _, inner := range taggedColumns(schema.Deref(field.Type)) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				tagged = append(tagged, inner)
			}
		}
	}
	return tagged
}

func cells(row reflect.Value, fields []schema.Field, showTime func(time.Time) string) []string {
	line := make([]string, len(fields))
	for i, field := range fields {
		width, err := strconv.Atoi(field.Tag.Get("width"))
		if err != nil {
			width = maxCellBytes
		}
		whole := text.Line(inline(field.In(reflect.Indirect(row)), showTime), width+2*utf8.UTFMax)
		if line[i] = cmp.Or(whole, "-"); len(whole) > width {
			line[i] = text.Cut(whole, width) + "…"
		}
	}
	return line
}

// writeTable writes a slice of structs as a table.
func writeTable(w io.Writer, rows any) error {
	_, err := io.WriteString(w, table(reflect.ValueOf(rows)))
	return err
}

func table(rows reflect.Value) string {
	fields := columns(schema.Deref(rows.Type().Elem()))
	headings := make([]string, len(fields))
	for i, field := range fields {
		headings[i] = cmp.Or(field.Tag.Get("table"), strings.ToUpper(splitWords(field.Name, " ")))
	}
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(headings, "\t"))
	for _, row := range rows.Seq2() {
		fmt.Fprintln(aligned, strings.Join(cells(row, fields, humanize.Time), "\t"))
	}
	_ = aligned.Flush() // A Builder takes everything.
	return out.String()
}

// feedRows shows the values of a feed as they come, in columns that only widen.
type feedRows struct{ widths []int }

func (f *feedRows) write(w io.Writer, value any) error {
	row := reflect.ValueOf(value)
	line := cells(row, columns(row.Type()), localTime)
	if f.widths == nil {
		f.widths = make([]int, len(line))
	}
	for i, cell := range line {
		f.widths[i] = max(f.widths[i], utf8.RuneCountInString(cell))
		line[i] = fmt.Sprintf("%-*s", f.widths[i], cell)
	}
	_, err := fmt.Fprintln(w, strings.TrimRight(strings.Join(line, "  "), " "))
	return err
}
