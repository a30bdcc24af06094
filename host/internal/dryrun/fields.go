package dryrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/internal/document"
)

// Fields is a JSON value laid out for comparison. It maps the pointer of the
// value and of each member to what is there. Null and absent are the same,
// as they are in an answer.
type Fields map[string]any

// anObject stands where [Fields] has an object.
type anObject struct{}

// maxParentBytes is the longest pointer whose object is taken apart. Each member
// repeats it, so a hostile answer could otherwise take gigabytes.
const maxParentBytes = 128

// Flatten lays out valid JSON. No text at all is null.
func Flatten(raw []byte) Fields {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // Only empty text fails.
	fields := Fields{}
	fields.add("", value)
	return fields
}

func (f Fields) add(pointer string, value any) {
	members, isObject := value.(map[string]any)
	if !isObject || len(pointer) > maxParentBytes {
		f[pointer] = value
		return
	}
	f[pointer] = anObject{}
	for key, member := range members {
		f.add(document.Child(pointer, key), member)
	}
}

// IsObject reports whether there is an object at the pointer.
func (f Fields) IsObject(pointer string) bool { return f[pointer] == (anObject{}) }

// Show returns what is at a pointer in one spelling, whatever the JSON's was.
func (f Fields) Show(pointer string) string {
	if f.IsObject(pointer) {
		return "an object"
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f[pointer]) // It was decoded from JSON.
	return strings.TrimSpace(out.String())
}

// Lacks says where f, which is called name, does not have what want has.
func (f Fields) Lacks(name string, want Fields) (problems []string) {
	for _, pointer := range f.differing(want, slices.Sorted(maps.Keys(want))) {
		problems = append(problems, fmt.Sprintf("%s%s is %s, want %s", name, pointer, f.Show(pointer), want.Show(pointer)))
	}
	return problems
}

// Differences returns the outermost pointers at which the two differ, sorted.
func (f Fields) Differences(other Fields) []string {
	pointers := slices.AppendSeq(slices.Collect(maps.Keys(f)), maps.Keys(other))
	slices.Sort(pointers)
	return f.differing(other, slices.Compact(pointers))
}

func (f Fields) differing(other Fields, sorted []string) (found []string) {
	for _, pointer := range sorted {
		inside := func(parent string) bool { return strings.HasPrefix(pointer, parent+"/") }
		if !slices.ContainsFunc(found, inside) && f.Show(pointer) != other.Show(pointer) {
			found = append(found, pointer)
		}
	}
	return found
}
