package cli

import (
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/schema"
)

// parameter is an input field as a flag or a positional argument. It is a
// pflag.Value that only collects text, so that what was not given is not sent.
type parameter struct {
	field schema.Field
	// parents are the members that lead to the field's object in the input.
	parents []string
	name    string
	// item is the field's type without a pointer or a slice around it.
	item                             reflect.Type
	required, positional, file, path bool
	given                            []string
}

func parameters(input reflect.Type, parents []string, required bool) (all []*parameter) {
	for _, field := range schema.Fields(input) {
		options := strings.Split(field.Tag.Get("cli"), ",")
		p := &parameter{
			field: field, parents: parents, name: splitWords(field.Name, "-"), item: schema.Deref(field.Type), required: required && field.Required,
			positional: slices.Contains(options, "arg"), file: slices.Contains(options, "file"), path: slices.Contains(options, "path"),
		}
		for _, option := range options {
			if name, renamed := strings.CutPrefix(option, "name="); renamed {
				p.name = name
			}
		}
		switch {
		case options[0] == "-":
		case schema.Object(p.item) && !p.file:
			all = append(all, parameters(p.item, slices.Concat(parents, []string{field.Name}), p.required)...)
		default:
			if p.repeats() {
				p.item = p.item.Elem()
			}
			all = append(all, p)
		}
	}
	return all
}

// splitWords turns deliveryId into delivery-id, given a hyphen. A unit is one word.
func splitWords(camel, separator string) string {
	camel = strings.ReplaceAll(camel, "MiB", "Mib")
	var words strings.Builder
	for i, r := range camel {
		if i > 0 && unicode.IsUpper(r) && !unicode.IsUpper(rune(camel[i-1])) {
			words.WriteString(separator)
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}

func (p *parameter) repeats() bool {
	t := schema.Deref(p.field.Type)
	return t.Kind() == reflect.Slice && !schema.Bytes(t) && !schema.Raw(t)
}

func (p *parameter) label() string {
	switch {
	case !p.positional:
		return "--" + p.name
	case p.file:
		return "FILE"
	}
	return strings.ToUpper(p.name)
}

func (p *parameter) help() string {
	var notes []string
	if choices := p.field.Tag.Get("enum"); choices != "" {
		notes = append(notes, strings.ReplaceAll(choices, ",", ", "))
	}
	switch p.Type() {
	case "time":
		notes = append(notes, "a date, a time or an age such as 7d")
	case "json":
		notes = append(notes, "or @FILE")
	}
	if p.repeats() {
		notes = append(notes, "repeatable")
	}
	if p.required && !p.positional {
		notes = append(notes, "required")
	}
	doc := p.field.Tag.Get("doc")
	if len(notes) == 0 {
		return doc
	}
	if opened, endsInNote := strings.CutSuffix(doc, ")"); endsInNote {
		return opened + "; " + strings.Join(notes, "; ") + ")"
	}
	return strings.TrimSpace(doc + " (" + strings.Join(notes, "; ") + ")")
}

func (p *parameter) addFlag(command *cobra.Command) {
	shorthand := map[string]string{"follow": "f"}[p.name]
	flag := command.Flags().VarPF(p, p.name, shorthand, p.help())
	if p.item.Kind() == reflect.Bool {
		flag.NoOptDefVal = "true"
	}
	// Both calls fail only for a flag that does not exist.
	if p.required {
		_ = command.MarkFlagRequired(p.name)
	}
	_ = command.RegisterFlagCompletionFunc(p.name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) { return p.complete() })
}

func (p *parameter) complete() (choices []string, directive cobra.ShellCompDirective) {
	if p.file || p.path {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if p.item == reflect.TypeFor[api.Scope]() {
		for _, scope := range api.Scopes {
			choices = append(choices, string(scope))
		}
	}
	return append(choices, strings.FieldsFunc(p.field.Tag.Get("enum"), func(r rune) bool { return r == ',' })...), cobra.ShellCompDirectiveNoFileComp
}

func (p *parameter) String() string { return "" }

func (p *parameter) Set(value string) error {
	if !p.repeats() && len(p.given) > 0 && p.given[0] != value {
		return api.ErrInvalid.With("it takes one value, and already has %q", p.given[0])
	}
	p.given = append(p.given, value)
	return nil
}

// Type names the value in the help.
func (p *parameter) Type() string {
	switch kind := p.item.Kind(); {
	case p.file:
		return "file"
	case p.path:
		return "path"
	case p.item == reflect.TypeFor[time.Time]():
		return "time"
	case p.item == reflect.TypeFor[api.Duration]():
		return "duration"
	case kind == reflect.String, schema.Textual(p.item), schema.Bytes(p.item):
		return "string"
	case kind == reflect.Bool:
		return "bool"
	case kind >= reflect.Int && kind <= reflect.Float64:
		return "number"
	}
	return "json"
}
