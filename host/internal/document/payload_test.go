package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcell/hookcell/abi"
)

func mustParse(t require.TestingT, text string) *Payload {
	p, err := Parse([]byte(text))
	require.NoError(t, err)
	return p
}

// asSparse returns the same payload with the index that large payloads get.
func asSparse(p *Payload) *Payload {
	return &Payload{data: p.data, root: p.root, sparse: sync.OnceValue(func() *sparseIndex { return newSparseIndex(p.data) })}
}

var escaper = strings.NewReplacer("~", "~0", "/", "~1")

// requireValues checks every pointer below raw against encoding/json.
func requireValues(t require.TestingT, p *Payload, pointer string, raw []byte) {
	got, found := p.Lookup(pointer)
	require.True(t, found, "%q is absent", pointer)
	require.Equal(t, string(raw), string(got), "at %q", pointer)

	absent := []string{"-", "01", "no such key", "0"}
	switch raw[0] {
	case '{':
		var members map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(raw, &members))
		for key, value := range members {
			requireValues(t, p, pointer+"/"+escaper.Replace(key), value)
		}
		for _, key := range absent {
			_, found := p.Lookup(pointer + "/" + key)
			require.Equal(t, members[key] != nil, found, "%q in %q", key, pointer)
		}
		return
	case '[':
		var elements []json.RawMessage
		require.NoError(t, json.Unmarshal(raw, &elements))
		for i, value := range elements {
			requireValues(t, p, pointer+"/"+strconv.Itoa(i), value)
		}
		absent[3] = strconv.Itoa(len(elements))
	case '"':
		var want string
		require.NoError(t, json.Unmarshal(raw, &want))
		require.Equal(t, want, string(Text(got, new([]byte))))
	}
	for _, key := range absent {
		_, found := p.Lookup(pointer + "/" + key)
		require.False(t, found, "%q in %q", key, pointer)
	}
}

// requireAgreement checks Parse and both indexes against encoding/json.
func requireAgreement(t require.TestingT, data []byte) {
	p, err := Parse(data)
	switch {
	case !utf8.Valid(data):
		require.ErrorIs(t, err, ErrInvalidUTF8)
	case errors.Is(err, ErrTooDeep):
		require.Greater(t, bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")), MaxDepth)
	case !json.Valid(data):
		require.ErrorIs(t, err, ErrSyntax)
	case json.Unmarshal(data, new(any)) != nil:
		require.ErrorIs(t, err, ErrNotLossless)
	default:
		require.NoError(t, err)
		requireValues(t, asSparse(p), "", bytes.TrimSpace(data))
		requireValues(t, p, "", bytes.TrimSpace(data))
		p.Release()
	}
}

func drawJSON(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", "", " ", "\r\n\t"}).Draw(t, "space") }
	long := strings.Repeat("x", stride/2)
	keys := rapid.SampledFrom([]string{"a", "b", "ab", "ac", "", "0", "a/b", "~", "é", `\u0061`, `\"`, `\ud800`, long + long})
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth == 0 || kind == 0 {
		return rapid.SampledFrom([]string{
			"null", "true", "false", "-0", "9007199254740993", "1.5E+3", `""`, `"]},:"`, `"\\"`, `"\ud83d\ude00\ud83d"`,
			`"` + long + `"`, `"` + long + `\n` + long + `"`, "0." + strings.Repeat("1", stride),
		}).Draw(t, "scalar")
	}
	children := make([]string, rapid.IntRange(0, 6).Draw(t, "children"))
	for i := range children {
		if kind > 1 {
			children[i] = space() + `"` + keys.Draw(t, "key") + `"` + space() + ":"
		}
		children[i] += space() + drawJSON(t, depth-1) + space()
	}
	if kind > 1 {
		return "{" + strings.Join(children, ",") + space() + "}"
	}
	return "[" + strings.Join(children, ",") + space() + "]"
}

func TestLookupAgreesWithStandardDecoder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(drawJSON(t, 4))
		requireAgreement(t, data)
		data[rapid.IntRange(0, len(data)-1).Draw(t, "offset")] = rapid.Byte().Draw(t, "damage")
		requireAgreement(t, data)
	})
}

func TestEveryByteInAString(t *testing.T) {
	for c := range 256 {
		for offset := range 10 {
			data := []byte(`"!#[]^ 0123456789"`)
			data[1+offset] = byte(c)
			requireAgreement(t, data)
		}
	}
}

func FuzzLookup(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":null,"b":"\u00e9"}],"~/":-0.5e1}`), "/a/1/b")
	f.Add([]byte(`[["`+strings.Repeat("x", stride)+`",{"\u0061":[]}], 1e308]`), "/0/1/~0")
	f.Fuzz(func(t *testing.T, data []byte, pointer string) {
		requireAgreement(t, data)
		if p, err := Parse(data); err == nil {
			dense, found := p.Lookup(pointer)
			sparse, _ := asSparse(p).Lookup(pointer)
			require.Equal(t, dense, sparse)
			require.True(t, !found || ValidPointer(pointer))
		}
	})
}

func TestParseRefuses(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, want := range map[string]error{
		"":                             ErrSyntax,
		`{"a":1,}`:                     ErrSyntax,
		"\ufeff{}":                     ErrSyntax,
		`[1e400`:                       ErrSyntax,
		"\"\xff\"":                     ErrInvalidUTF8,
		`[1e400]`:                      ErrNotLossless,
		`-1.8e308`:                     ErrNotLossless,
		"1" + strings.Repeat("0", 309): ErrNotLossless,
		`[1.7e308,1e-400,0e999]`:       nil,
		nest(MaxDepth):                 nil,
		nest(MaxDepth + 1):             ErrTooDeep,
	} {
		_, err := Parse([]byte(text))
		assert.ErrorIs(t, err, want, "%.40s", text)
	}
}

func TestDocumentIsTheDeliveryAsJSON(t *testing.T) {
	delivery := abi.Delivery{Kind: "github", Source: `a "b"`, DeliveryID: strings.Repeat("d", 300), ReceivedAt: 17, Event: abi.Event{Name: "push"}}
	d := New(delivery, mustParse(t, ` {"n":9007199254740993} `))
	want, err := json.Marshal(d.Delivery())
	require.NoError(t, err)
	whole := mustParse(t, string(want))
	for _, pointer := range []string{
		"", "/kind", "/source", "/deliveryId", "/receivedAt", "/event", "/event/name", "/event/payload", "/event/payload/n",
		"/", "kind", "/kind/0", "/event/payloads", "/event/payload/", "/event/payload/~",
	} {
		wantRaw, wantFound := whole.Lookup(pointer)
		raw, found := d.Lookup(pointer)
		assert.Equal(t, wantFound, found, pointer)
		assert.Equal(t, string(wantRaw), string(raw), pointer)
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { d.Lookup("/event/payload/n") }))
}

// hostilePayloads are the shapes that cost an index most, each with a pointer
// to a value 7 at its far end.
func hostilePayloads(size int) map[string][2]string {
	repeat := func(element string) [2]string {
		n := size / (len(element) + 1)
		return [2]string{"[" + strings.Repeat(element+",", n) + "7]", "/" + strconv.Itoa(n)}
	}
	var wide strings.Builder
	for i := 0; wide.Len() < size; i++ {
		fmt.Fprintf(&wide, `"%x":0,`, i)
	}
	return map[string][2]string{
		"numbers":    repeat("0"),
		"objects":    repeat(`{"":{}}`),
		"deep":       repeat(strings.Repeat("[", MaxDepth-1) + strings.Repeat("]", MaxDepth-1)),
		"duplicates": {"{" + strings.Repeat(`"":0,`, size/5) + `"":7}`, "/"},
		"keys":       {"{" + wide.String() + `"last":7}`, "/last"},
	}
}

func TestIndexOfHostilePayloadIsBounded(t *testing.T) {
	const size = 4 << 20
	liveBytes := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	payloads := hostilePayloads(size)
	for name, hostile := range payloads {
		data := []byte(hostile[0])
		before := liveBytes()
		p, err := Parse(data)
		require.NoError(t, err)
		raw, _ := p.Lookup(hostile[1])
		assert.Equal(t, "7", string(raw), name)
		limit := size / 8
		if name == "keys" {
			limit = size + size/8
		}
		assert.Less(t, liveBytes()-before, limit, name)
		runtime.KeepAlive(p)
	}
	runtime.KeepAlive(payloads)
}
