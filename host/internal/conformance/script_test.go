//go:build tools

package conformance_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/dryrun"
	"github.com/hookcell/hookcell/host/internal/hosttest"
	"github.com/hookcell/hookcell/host/internal/sandbox"
)

// evaluator runs its config's code as the body of an async function.
const evaluator = `
const AsyncFunction = (async () => {}).constructor;
function thrower() {
  throw new TypeError("from line four");
}
export default (d, host) => AsyncFunction("d", "p", "host", "thrower", d.config.code)(d, d.event.payload, host, thrower);
`

func TestJavaScript(t *testing.T) {
	module := load(t, hosttest.ProjectRule(t, "js", evaluator))
	run := func(t *testing.T, payload, code string) api.DryRun {
		config, _ := json.Marshal(map[string]string{"code": code})
		rule := dryrun.Rule{Module: module, Call: sandbox.Call{Config: parse(t, string(config))}}
		run, err := rule.Decide(t.Context(), delivery(t, "push", payload))
		require.NoError(t, err)
		return run
	}

	t.Run("a payload behaves as in Node", func(t *testing.T) {
		const payload = `{"z": 1, "o": {"b": [1, {"c": 2}], "a": null}, "2": true, "s": "é😀", "z": -0.5e1, "__proto__": {"x": 1}, "toString": 7, "a/~": 0}`
		snippets := []string{
			`return p`,
			`p.s; p.o; return Object.keys(p)`,
			`const {o: {b: [first, ...others]}, ...rest} = p; return [first, others, rest]`,
			`const keys = []; for (const key in p.o) keys.push(key); return keys`,
			`return ["o" in p, "nope" in p, "valueOf" in p, Object.hasOwn(p, "s"), p.o.hasOwnProperty("b")]`,
			`return [typeof p.o, typeof p.nope, p.nope?.deeper, p.o.a, p["a/~"], p[2], p.toString, p.x, p.__proto__.x]`,
			`return [Array.isArray(p.o.b), Array.isArray(p.o), p.o instanceof Object, String(p.o), p.o.b.map((x) => typeof x)]`,
			`const o = p.o; Object.keys(p); return [o === p.o, p.o.b === p.o.b]`,
			`p.o.b.push(3); p.o.added = 1; p.s = "new"; delete p.z; return [p, p.z]`,
			`Object.freeze(p.o); return [Object.isFrozen(p.o), p.o.b, Object.entries(p.o)]`,
			`return [Object.getOwnPropertyDescriptor(p, "s"), p.s.length, {...p.o}, (await p.o).a]`,
			`return (await Promise.all([p.s, (async () => p.z)()])).join()`,
		}
		encoded, _ := json.Marshal(snippets)
		printed, err := exec.Command("node", "--input-type=module", "-e", fmt.Sprintf(`for (const code of %s)
			console.log(JSON.stringify(await (async () => {}).constructor("p", code)(JSON.parse(%q))))`, encoded, payload)).Output()
		require.NoError(t, err)
		inNode := strings.Split(strings.TrimSpace(string(printed)), "\n")
		require.Len(t, inNode, len(snippets))
		for i, code := range snippets {
			got := run(t, payload, code)
			assert.Equal(t, inNode[i], string(got.Answer), "%s\n%s", code, got.Reason)
		}
	})

	t.Run("answers", func(t *testing.T) {
		for code, want := range map[string]string{
			`return [typeof p.big, p.big + 1n, typeof p.safe, p.list, p.float]`:    `["bigint",9007199254740994,"number",[-9007199254740993],1e+21]`,
			`return [Date.now(), new Date().toISOString(), new Date().getHours()]`: `[1767225600000,"2026-01-01T00:00:00.000Z",0]`,
			`return Object.keys(d)`: `["kind","source","deliveryId","receivedAt","event","config"]`,
			`try { host.call("x") } catch {}; return [d.result === undefined, "result" in d]`: `[true,false]`,
			`const f = () => f(); try { f() } catch (e) { return e instanceof RangeError }`:   `true`,
			`return "x".repeat(20e6).length`: `20000000`,
			`return undefined`:               ``,
		} {
			got := run(t, `{"big": 9007199254740993, "safe": 9007199254740991, "list": [-9007199254740993], "float": 1e21}`, code)
			assert.Equal(t, want, string(got.Answer), "%s\n%s", code, got.Reason)
		}
	})

	t.Run("failures", func(t *testing.T) {
		for code, want := range map[string]string{
			`thrower()`:                    "TypeError: from line four\n    at thrower (rule.js:4)",
			`throw {status: 7}`:            `{"status":7}`,
			`await new Promise(() => {})`:  "never settled: a rule has no timers or I/O to wait for",
			`host.call("state.get", {})`:   "CallError: ",
			`const a = {}; return a.a = a`: "circular",
			`return () => {}`:              "must be null or a Session request object",
			`const all = []; for (;;) all.push(new ArrayBuffer(64e6))`: "the rule needed more than",
		} {
			assert.Contains(t, run(t, `{}`, code).Reason, want, code)
		}
	})

	t.Run("each delivery gets new random numbers", func(t *testing.T) {
		const code = `const r = Math.random(); return r >= 0 && r < 1 && r`
		assert.NotEqual(t, string(run(t, `{}`, code).Answer), string(run(t, `{}`, code).Answer))
	})

	t.Run("console prints values", func(t *testing.T) {
		assert.Equal(t, []string{`info: n 1 {"a":[2]} undefined`}, run(t, `{"a": [2]}`, `console.log("n", 1n, p, p.b)`).Logs)
	})
}

func TestAScriptThatCannotStartIsRefusedAtLoad(t *testing.T) {
	for source, want := range map[string]string{
		`export const rule = () => null`:                             "must be a function, and the default export",
		"\nthrow new Error('too early');\nexport default () => null": "too early",
	} {
		_, err := newEngine(t).Load(t.Context(), hosttest.ProjectRule(t, "js", source))
		assert.ErrorContains(t, err, want)
	}
}
