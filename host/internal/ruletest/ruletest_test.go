package ruletest_test

import (
	"cmp"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/answer"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/ruletest"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestFaultyFilesAreRefused(t *testing.T) {
	const sound = `event: push, payload: {}, expect: {answer: null}`
	for file, want := range map[string]string{
		``:                                      "there are no cases",
		`case: []`:                              "case",
		`cases: [{` + sound + `, evnet: push}]`: "evnet",
		`cases: [{` + sound + `, calls: [{name: a, reslut: 1}]}]`:  "reslut",
		`cases: [{` + sound + `, grants: {agent: [a]}}]`:           "agent",
		`cases: [{` + sound + `, calls: [{result: 1}]}]`:           "each of calls needs a name",
		`cases: [{` + sound + `, config: [1]}]`:                    "config must be an object",
		`cases: [{` + sound + `, payloadFile: a.json}]`:            "give one of payload and payloadFile",
		`cases: [{event: push, payload: {}, expect: {anwser: 1}}]`: "anwser",
		`cases: [{event: push, payload: {}, expect: {answer: 1}}]`: "must be null or an object",
		`cases: [{name: idle, event: push, payload: {}}]`:          "idle: expect needs",
		`cases: [{payload: {}, expect: {answer: null}}]`:           "case 1: event is missing",
	} {
		_, err := ruletest.Parse([]byte(file))
		assert.ErrorContains(t, err, want, file)
	}
}

// TestCases drives the conformance rule, which does what its config says.
func TestCases(t *testing.T) {
	engine, err := sandbox.New(t.Context(), sandbox.Options{})
	require.NoError(t, err)
	defer engine.Close()
	wasm, err := os.ReadFile(hosttest.GoRule(t, "sdk/go/examples/conformance"))
	require.NoError(t, err)
	module, err := engine.Load(t.Context(), wasm)
	require.NoError(t, err)

	run := func(checker *answer.Checker, fields string) (ruletest.Result, error) {
		cases, err := ruletest.Parse([]byte(`{defaults: {event: push, payload: {a: {b: [1, {c: 2}]}}}, cases: [{` + fields + `}]}`))
		require.NoError(t, err)
		results, err := ruletest.Runner{Module: module, Checker: checker}.Run(t.Context(), cases, func(string) ([]byte, error) { return nil, fs.ErrNotExist })
		return append(results, ruletest.Result{})[0], err
	}
	const (
		text    = `config: {do: text, argument: /kind}, `
		nothing = `config: {do: nothing}, `
		call    = `config: {do: call, argument: state.get}, `
	)
	for fields, want := range map[string]string{
		text + `expect: {answer: {prompt: <github>, reply: null}, contains: {/title: form}}`:                                                     "",
		`config: {do: json, argument: /event/payload/a}, set: {/a/b/1/c: 1.0, /a/d: ~}, expect: {contains: {/prompt: '[1,{"c":1.0}],"d":null'}}`: "",

		text + `expect: {answer: null}`:                            "answer is an object, want null",
		text + `expect: {answer: {titel: conformance}}`:            `answer/titel is null, want "conformance"`,
		text + `expect: {answer: {title: null}}`:                   `answer/title is "conformance", want null`,
		text + `expect: {contains: {/prompt: gitlab}}`:             `answer/prompt is "<github>", want it to contain "gitlab"`,
		text + `expect: {error: x}`:                                `there was no error, want one with "x"`,
		text + `expect: {logs: [x]}`:                               `no log line contains "x"`,
		nothing + `expect: {answer: {}}`:                           "answer is null, want an object",
		nothing + `expect: {answer: {model: {model: m}}}`:          "answer is null, want an object",
		`config: {do: fail, argument: no}, expect: {answer: null}`: "failed: no",
		`config: {do: fail, argument: no}, expect: {error: yes}`:   `the error is "no", want one with "yes"`,

		call + `expect: {contains: {/prompt: a dry run uses no capability}}`:                               "",
		call + `calls: [{name: state.set}], expect: {answer: {}}`:                                          "the rule did not make call 1, to state.set",
		call + `calls: [{name: state.get, request: {key: j}}], expect: {contains: {/prompt: request/key}}`: "the rule did not make call 1, to state.get",
	} {
		result, err := run(nil, fields)
		require.NoError(t, err, fields)
		assert.Equal(t, want, strings.Join(result.Problems, "\n"), fields)
		assert.Equal(t, want == "", result.Passed, fields)
		assert.Equal(t, strings.HasPrefix(fields, call), result.Run.Inexact, fields)
	}

	for fields, want := range map[string]string{
		`set: {/a/x/y: 1}`:       `set /a/x/y: the payload has no "x" there`,
		`set: {/a/b/2: 1}`:       `the payload has no "2" there`,
		`set: {a: 1}`:            `a pointer starts with "/"`,
		`payload: [1]`:           "must be a JSON object",
		`payloadFile: gone.json`: "does not exist",
	} {
		_, err := run(nil, fields+`, expect: {answer: null}`)
		assert.ErrorContains(t, err, want)
	}

	t.Run("with a host's config", func(t *testing.T) {
		checker := &answer.Checker{Inbox: map[string]bool{"standard": true}}
		for grants, prompt := range map[string]string{"": "not granted", "{capabilities: [state]}": "<v>"} {
			result, err := run(checker, call+`calls: [{name: state.get, result: {value: v}}], expect: {error: /work}, grants: `+cmp.Or(grants, "{}"))
			require.NoError(t, err)
			assert.Contains(t, result.Run.Reason, `is not granted workspace "/work"`)
			assert.Contains(t, string(result.Run.Answer), prompt)
		}
	})
}
