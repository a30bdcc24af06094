package cli

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
	"github.com/hookcell/hookcell/host/internal/text"
)

// describe is the standard view: a table for a list, and else a field a line.
// Remarks go to stderr, so that stdout holds only results.
func (a *app) describe(w io.Writer, value any) error {
	v := reflect.Indirect(reflect.ValueOf(value))
	if _, empty := value.(api.None); empty {
		_, err := fmt.Fprintln(a.stderr, "Done.")
		return err
	}
	if strings.HasPrefix(v.Type().Name(), "Page[") {
		if next := v.FieldByName("Next").String(); next != "" {
			defer fmt.Fprintf(printable{a.stderr}, "There are more: add --cursor %s\n", next)
		}
		v = v.FieldByName("Items")
	}
	switch {
	case isTable(v.Type()) && v.Len() == 0:
		_, err := fmt.Fprintln(a.stderr, "Nothing found.")
		return err
	case isTable(v.Type()):
		return writeTable(w, v.Interface())
	}
	return writeFields(w, value)
}

func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && schema.Object(schema.Deref(t.Elem()))
}

// writeFields writes the fields of a struct that hold something, one a line.
func writeFields(w io.Writer, value any) error {
	_, err := io.WriteString(w, block(reflect.ValueOf(value))+"\n")
	return err
}

// block is a value on as many lines as it needs.
func block(v reflect.Value) string {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return ""
	case isTable(v.Type()) && v.Len() > 0:
		return strings.TrimRight(table(v), "\n")
	case !schema.Object(v.Type()):
		return strings.TrimRight(text.Printable(inline(v, localTime)), "\n")
	}
	var labels, values []string
	width := 0
	for _, field := range schema.Fields(v.Type()) {
		member := field.In(v)
		if !member.IsValid() || field.Tag.Get("table") == "-" || member.IsZero() && !field.Required {
			continue
		}
		value := block(member)
		if value == "" {
			continue
		}
		// Indenting keeps a value's own lines from passing for fields.
		if strings.Contains(value, "\n") || schema.Object(schema.Deref(field.Type)) {
			value = "\n  " + strings.ReplaceAll(value, "\n", "\n  ")
		} else {
			width = max(width, len(splitWords(field.Name, " ")))
		}
		labels, values = append(labels, splitWords(field.Name, " ")+":"), append(values, value)
	}
	for i, value := range values {
		if strings.HasPrefix(value, "\n") {
			labels[i] += value
		} else {
			labels[i] = fmt.Sprintf("%-*s %s", width+1, labels[i], value)
		}
	}
	return strings.Join(labels, "\n")
}

func localTime(moment time.Time) string { return moment.Local().Format(time.DateTime) }

// inline is a value as running text.
func inline(v reflect.Value, showTime func(time.Time) string) string {
	if v = reflect.Indirect(v); !v.IsValid() {
		return ""
	}
	switch value := v.Interface().(type) {
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return showTime(value)
	case bool:
		return map[bool]string{true: "yes", false: "no"}[value]
	case []byte:
		return fmt.Sprintf("%d bytes", len(value))
	case fmt.Stringer:
		return value.String()
	}
	var parts []string
	switch t := v.Type(); {
	case schema.Raw(t) && v.IsZero():
	case schema.Raw(t):
		encoded, _ := api.Marshal(v.Interface()) // It came from JSON.
		return string(escapeInvisible(encoded))
	case schema.Object(t):
		for _, field := range schema.Fields(t) {
			if member := field.In(v); member.IsValid() && !member.IsZero() && field.Tag.Get("table") != "-" {
				parts = append(parts, field.Name+"="+inline(member, showTime))
			}
		}
		return strings.Join(parts, " ")
	case t.Kind() == reflect.Map:
		for key, member := range v.Seq2() {
			parts = append(parts, fmt.Sprintf("%v=%s", key, inline(member, showTime)))
		}
		slices.Sort(parts)
	case t.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, inline(item, showTime))
		}
	default:
		return fmt.Sprint(v)
	}
	return strings.Join(parts, ", ")
}
