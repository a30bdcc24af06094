package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcell/hookcell/abi"
	"github.com/hookcell/hookcell/host/internal/document"
)

func TestGetters(t *testing.T) {
	for _, test := range []struct {
		step           step
		result, buffer string
	}{
		{step{"get_json", "/event/payload/id", "16"}, "16", "9007199254740993."},
		{step{"get_json", "/event/payload/id", "4"}, "16", "9007."},
		{step{"get_json", "/event/payload/list/1/a~1b", "5"}, "4", "null.."},
		{step{"get_json", "/event/payload/twice", "1"}, "1", "2."},
		{step{"get_json", "/event/payload/list/2", "1"}, "-1", ".."},
		{step{"get_json", "/configs", "1"}, "-1", ".."},
		{step{"get_json", "/result", "1"}, "-1", ".."},
		{step{"get_text", "/event/payload/text", "6"}, "6", "aé\ufffd."},
		{step{"get_text", "/deliveryId", "2"}, "2", "d1."},
		{step{"get_text", "/receivedAt", "1"}, "-2", ".."},
		{step{"get_text", "", "1"}, "-2", ".."},
		{step{"get_text", "/nothing", "1"}, "-1", ".."},
	} {
		assert.Equal(t, []string{test.result, test.buffer}, messages(run(t, guest(t), scripted(t, test.step)).Logs), test.step)
	}
}

const sampleHead = `{"kind":"github","source":"primary","deliveryId":"d1","receivedAt":1767225600123,"event":{"name":"pull_request","payload":`

func TestAnswers(t *testing.T) {
	for want, steps := range map[string][]step{
		``:                        {{"set_text", "/a", "b"}, {"set_json", "", " null "}},
		`"\",\"x\":\""`:           {{"set_text", "", `","x":"`}},
		`{"0":{"a/~":"2"}}`:       {{"set_text", "/0/a~1~0", "1"}, {"set_text", "/0/a~1~0", "2"}},
		`{"a":{"b":1e2,"c":"d"}}`: {{"set_json", "", `{"a":0,"a":{"b":1e2}}`}, {"set_text", "/a/c", "d"}},
		`"before"`:                {{"set_text", "", "before"}, {"exit", "", "0"}, {"set_text", "", "after"}},

		"{\"json\":\"a\ufffdb\",\"text\ufffd\":\"a\ufffdb\"}":                 {{"set_invalid"}},
		sampleHead + samplePayload + `},"config":{"steps":[["copy","",""]]}}`: {{"copy", "", ""}},
	} {
		assert.Equal(t, want, string(run(t, guest(t), scripted(t, steps...)).Answer))
	}
}

func TestAnswerAgreesWithAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a answer
		model := map[string]any{}
		for range rapid.IntRange(1, 8).Draw(t, "writes") {
			keys := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", `"`}), 0, 3).Draw(t, "keys")
			raw := rapid.SampledFrom([]string{`1`, `[]`, `{}`, `{"a":{"b":2}, "b":"x"}`}).Draw(t, "value")
			err := a.setJSON(strings.Join(append([]string{""}, keys...), "/"), []byte(raw))

			parent, name := model, "root"
			for _, key := range keys {
				if parent[name] == nil {
					parent[name] = map[string]any{}
				}
				child, isObject := parent[name].(map[string]any)
				if parent, name = child, key; !isObject {
					require.ErrorIs(t, err, errNotAnObject)
					return
				}
			}
			require.NoError(t, err)
			var value any
			require.NoError(t, json.Unmarshal([]byte(raw), &value))
			parent[name] = value
		}
		want, err := json.Marshal(model["root"])
		require.NoError(t, err)
		require.JSONEq(t, string(want), string(a.encode()))
		require.Equal(t, a.root.size(), a.size)
	})
}

func TestFailuresSayWhatHappened(t *testing.T) {
	for _, test := range []struct {
		kind    Kind
		message string
		step    step
	}{
		{KindFail, "no such repository", step{"fail", "no \x1b[2Jsuch repository"}},
		{KindTrap, "panic: index 3", step{"panic", "index 3"}},
		{KindExit, "exited with status 3", step{"exit", "", "3"}},
		{KindMemory, "needed more than 16 MiB (fatal error: out of memory)", step{"allocate", "", "16"}},
		{KindPointer, `"action" is not a JSON pointer`, step{"read", "action"}},
		{KindPointer, "is not a JSON pointer", step{"set_text", "/a~2"}},
		{KindAnswer, `cannot set "/a": the value is not valid JSON`, step{"set_json", "/a", "{"}},
		{KindAnswer, "not an object", step{"set_text", "/title/x"}},
		{KindAnswer, "more than 32 segments", step{"set_text", strings.Repeat("/", 33)}},
		{KindAnswer, "larger than 1.0 MiB", step{"set_text", "/a", strings.Repeat("\n", MaxAnswerBytes/2)}},
		{KindCall, `the request to "http" is not valid JSON`, step{"call", "http", "{"}},
	} {
		call := scripted(t, step{"log", "last words", "3"}, step{"set_text", "/title", "t"}, test.step)
		call.Memory = 16 << 20
		failure := runToFailure(t, guest(t), call, test.kind)
		assert.Contains(t, failure.Message, test.message)
		assert.Equal(t, Log{abi.LogError, "last words"}, failure.Logs[0])
		assert.Contains(t, failure.Stack, "main.do")
		assert.Equal(t, []string{"1"}, messages(run(t, guest(t), scripted(t, step{"calls"})).Logs))
	}
}

func TestLogKeepsLevelsAndPrintedLines(t *testing.T) {
	result := run(t, guest(t), scripted(t, step{"print", "one\r\ntw"}, step{"log", "note", "9"}, step{"print", "o"}))
	assert.Equal(t, []Log{{abi.LogInfo, "one"}, {abi.LogError, "note"}, {abi.LogInfo, "two"}}, result.Logs)
}

func TestRuleReachesNothingOfTheHost(t *testing.T) {
	assert.JSONEq(t, `[["rule"],[],true,true,0]`, string(run(t, guest(t), scripted(t, step{"look"})).Answer))
}

func TestClocksAreVirtualAndRandomnessIsReal(t *testing.T) {
	result := run(t, guest(t), scripted(t, step{"sleep", "", "1000"}, step{"now"}))
	assert.Equal(t, `"2026-01-01T00:00:00.123Z"`, string(result.Answer))
	assert.Equal(t, []string{"1000"}, messages(result.Logs))

	random := scripted(t, step{"random"})
	assert.NotEqual(t, run(t, guest(t), random).Answer, run(t, guest(t), random).Answer)
}

func TestLargeCopiesMayOverlap(t *testing.T) {
	for _, shift := range []int{2, 70_000, 200_001} {
		data := make([]byte, 300_000)
		for i := range data {
			data[i] = byte(i * i >> 7)
		}
		copy(data[shift:], data)
		clear(data[1000:71_001])
		copy(data, data[shift/2:])
		result := run(t, guest(t), scripted(t, step{"move", "", strconv.Itoa(shift)}))
		assert.Equal(t, fmt.Sprintf(`"%d"`, crc32.ChecksumIEEE(data)), string(result.Answer))
	}
}

func TestPurity(t *testing.T) {
	for _, s := range []step{{"read", "/receivedAt"}, {"parse"}, {"set_text", "/a", "b"}, {"move", "", "1"}} {
		assert.True(t, run(t, guest(t), scripted(t, s)).Pure, s)
	}
	for _, s := range []step{{"now"}, {"random"}, {"log"}, {"print", "x"}, {"look"}, {"call", "state.get", "{}"}} {
		assert.False(t, run(t, guest(t), scripted(t, s)).Pure, s)
	}
}

func TestTraceHoldsWhatWasRead(t *testing.T) {
	var trace Trace
	traced := func(steps ...step) Result {
		call := scripted(t, steps...)
		call.Trace = &trace
		return run(t, guest(t), call)
	}
	assert.True(t, traced(step{"read", "/event/payload/text"}, step{"read", "/missing"}, step{"read", ""}).Pure)
	first := slices.Clone(trace.Reads)
	assert.Equal(t, Read{"/config/steps/0/0", []byte(`"read"`)}, trace.Config[0])

	traced(step{"read", "/source"})
	assert.Equal(t, []Read{{"/source", []byte(`"primary"`)}}, trace.Reads)
	assert.Equal(t, []Read{
		{"/event/payload/text", []byte(`"a\u00e9\ud83d"`)}, {"/missing", nil}, {"", []byte(sampleHead + samplePayload + "}}")},
	}, first)

	assert.False(t, traced(step{"read", "/" + strings.Repeat("x", maxTracePointerBytes)}).Pure)
	assert.True(t, trace.Truncated)
}

func TestCapabilities(t *testing.T) {
	serve := func(ctx context.Context, d *document.Document, name string, request json.RawMessage) (json.RawMessage, error) {
		switch name {
		case "echo":
			return fmt.Appendf(nil, `{"from":%q,"request":%s}`, d.Delivery().Source, request), nil
		case "broken":
			return nil, errors.New(`it said "no"`)
		case "store":
			return nil, ErrUnavailable
		}
		return nil, ErrNotGranted
	}
	for name, want := range map[string][2]string{
		"echo":   {"0", `{"from":"primary","request":[1]}`},
		"broken": {"-2", `"it said \"no\""`},
		"other":  {"-1", `"not granted"`},
	} {
		call := scripted(t, step{"call", name, "[1]"}, step{"copy", "/result", ""})
		assert.Equal(t, []string{"-1"}, messages(run(t, guest(t), call).Logs))
		call.Capabilities = serve
		result := run(t, guest(t), call)
		assert.Equal(t, want, [2]string{result.Logs[0].Message, string(result.Answer)})
	}

	call := scripted(t, step{"call", "store", "{}"})
	call.Capabilities = serve
	_, err := guest(t).Run(t.Context(), call)
	assert.ErrorIs(t, err, ErrUnavailable)

	call = scripted(t, slices.Repeat([]step{{"call", "echo", "1"}}, maxCapabilityCalls+1)...)
	assert.Contains(t, runToFailure(t, guest(t), call, KindCall).Message, "more than 100 times")
}

func TestWaitingForACapabilityIsOffTheClock(t *testing.T) {
	call := scripted(t, step{"call", "slow", "{}"}, step{"move", "", "1"})
	call.Timeout = time.Second
	call.Capabilities = func(context.Context, *document.Document, string, json.RawMessage) (json.RawMessage, error) {
		time.Sleep(call.Timeout)
		return []byte("1"), nil
	}
	m := guest(t)
	t.Parallel()
	run(t, m, call)
}

func TestCommand(t *testing.T) {
	payload := `{"long":"` + strings.Repeat("x", 200_000) + `"}`
	result := run(t, command(t), newCall(t, payload, `{"a":1}`))
	assert.Equal(t, sampleHead+payload+`},"config":{"a":1}}`, string(result.Answer))
	assert.Equal(t, []Log{{abi.LogWarn, "a note"}}, result.Logs)
	assert.False(t, result.Pure)

	for output, want := range map[string]string{"": "", `\n`: "", `null\n`: "", `\ufeff{}\r\n`: "{}"} {
		assert.Equal(t, want, string(run(t, command(t), newCall(t, "{}", `{"print":"`+output+`"}`)).Answer))
	}
	assert.Contains(t, runToFailure(t, command(t), newCall(t, "{}", `{"print":"debug\n{}"}`), KindAnswer).Message, `it starts "debug\n{}"`)
	assert.Equal(t, []string{"a note"}, messages(runToFailure(t, command(t), newCall(t, "{}", `{"status":1}`), KindExit).Logs))
	tooLong := newCall(t, `"`+strings.Repeat("x", MaxAnswerBytes)+`"`, "{}")
	assert.Equal(t, errAnswerTooLarge.Error(), runToFailure(t, command(t), tooLong, KindAnswer).Message)
}
