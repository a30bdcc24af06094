package console

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/access"
	"github.com/hookcell/hookcell/host/internal/pipeline"
	"github.com/hookcell/hookcell/host/internal/schema"
)

// visit is one request. Its first failed read is kept in problem and stops the
// later ones, so a page reads what it needs and shows that or the problem.
type visit struct {
	*console
	w          http.ResponseWriter
	r          *http.Request
	credential access.Credential
	caller     api.Caller
	problem    *api.Error
}

// id is the parameter of the page's path.
func (v *visit) id() string { return v.r.PathValue("id") }

// whileNewest is how often a list refreshes: its older pages gain no rows.
func (v *visit) whileNewest() time.Duration {
	if v.r.URL.Query().Get("cursor") != "" {
		return 0
	}
	return steadily
}

func (v *visit) execute(op *api.Contract, call pipeline.Call) pipeline.Output {
	if v.problem != nil {
		return pipeline.Output{}
	}
	call.Operation, call.Credential, call.Surface = op.Name, v.credential, surface
	output, problem := v.Pipeline.Execute(v.r.Context(), call)
	v.problem = problem
	return output
}

func encode(input any) func(int64) ([]byte, error) {
	return func(int64) ([]byte, error) { return api.Marshal(input) }
}

// read returns an operation's output, or its zero value after a problem.
func read[I, O any](v *visit, op api.Operation[I, O], in I) O {
	output, _ := v.execute(op.Contract, pipeline.Call{Body: encode(in)}).Value.(O)
	return output
}

// readIfAllowed is [read] for a part that a page can do without. It returns nil
// if the caller lacks the scope.
func readIfAllowed[I, O any](v *visit, op api.Operation[I, O], in I) *O {
	if !v.caller.Can(op.Scope) {
		return nil
	}
	return new(read(v, op, in))
}

// readQuery is [read] with the input that the page's address gives.
func readQuery[I, O any](v *visit, op api.Operation[I, O]) O {
	query := v.r.URL.Query()
	query.Set("id", v.id())
	output, _ := v.execute(op.Contract, pipeline.Call{Params: params(op.Contract, query)}).Value.(O)
	return output
}

// params picks an operation's input out of a query or form. Of several values
// for one field the first that is not blank counts, so a hidden input can give
// a default. A list takes them all, and more from NAME[] between commas. A time
// may be an age such as 7d.
func params(op *api.Contract, given url.Values) url.Values {
	picked := url.Values{}
	for _, field := range schema.Fields(op.Input) {
		values := slices.Clone(given[field.Name])
		isList := field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.String
		if isList {
			values = append(values, strings.Split(given.Get(field.Name+"[]"), ",")...)
		}
		for _, value := range values {
			value = strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n"))
			var age api.Duration
			if field.Type == reflect.TypeFor[time.Time]() && age.UnmarshalText([]byte(value)) == nil {
				value = time.Now().Add(-time.Duration(age)).Format(time.RFC3339Nano)
			}
			if value != "" && (isList || !picked.Has(field.Name)) {
				picked.Add(field.Name, value)
			}
		}
	}
	return picked
}
