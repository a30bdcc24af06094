# What every SDK's conformance rule must do. docs/sdks.md specifies the rule.
defaults:
  kind: github
  source: primary-github
  deliveryId: "d-1"
  receivedAt: 1767225600000
  event: push
  payloadFile: payload.json

cases:
  - {name: answers null, config: {do: nothing, argument: ""}, expect: {answer: null}}
  - name: answers with every field of a session
    config: {do: session, argument: ""}
    expect:
      answer:
        title: conformance
        prompt: full
        agentPreset: standard
        permissionPreset: read-only
        model: {provider: p, model: m, maxTokens: 4294967297}
        concurrency: {key: k, mode: skip, debounce: 1s, cooldown: 2s}
        checkout: {repository: a/b, sha: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, ref: refs/pull/1/head, base: main}
        reply: {type: callback, destination: d}
  - {name: fails with a message, config: {do: fail, argument: "no way: é"}, expect: {error: "no way: é"}}
  - {name: a crash is a failure, config: {do: crash, argument: boom}, expect: {error: ""}}
  - {name: starts pristine, config: {do: count, argument: ""}, expect: {answer: {prompt: <1>}}}
  - {name: starts pristine again, config: {do: count, argument: ""}, expect: {answer: {prompt: <1>}}}
  - name: logs at four levels
    config: {do: log, argument: "said é"}
    expect: {logs: ["debug: said é", "info: said é", "warn: said é", "error: said é"]}

  - name: reads a capability's result
    config: {do: call, argument: state.get}
    calls: [{name: state.get, request: {key: k}, result: {value: v}}]
    expect: {answer: {prompt: <v>}}
  - name: reads a capability's error
    config: {do: call, argument: state.get}
    calls: [{name: state.get, error: too slow}]
    expect: {answer: {prompt: "<failed: too slow>"}}
  - name: learns that a capability is not granted
    config: {do: call, argument: state.get}
    calls: [{name: state.get, notGranted: true}]
    expect: {answer: {prompt: <not granted>}}

  - {name: reads the kind, config: {do: text, argument: "/kind"}, expect: {answer: {prompt: "<github>"}}}
  - {name: reads the source, config: {do: text, argument: "/source"}, expect: {answer: {prompt: "<primary-github>"}}}
  - {name: reads the delivery id, config: {do: text, argument: "/deliveryId"}, expect: {answer: {prompt: "<d-1>"}}}
  - {name: reads the time of receipt, config: {do: int, argument: "/receivedAt"}, expect: {answer: {prompt: "<1767225600000>"}}}
  - {name: reads the event name, config: {do: text, argument: "/event/name"}, expect: {answer: {prompt: "<push>"}}}
  - {name: reads the config, config: {do: text, argument: "/config/do"}, expect: {answer: {prompt: "<text>"}}}

  - {name: knows null, config: {do: type, argument: "/event/payload/null"}, expect: {answer: {prompt: "<null>"}}}
  - {name: knows true, config: {do: type, argument: "/event/payload/true"}, expect: {answer: {prompt: "<bool>"}}}
  - {name: knows false, config: {do: type, argument: "/event/payload/false"}, expect: {answer: {prompt: "<bool>"}}}
  - {name: knows a number, config: {do: type, argument: "/event/payload/negative"}, expect: {answer: {prompt: "<number>"}}}
  - {name: knows a string, config: {do: type, argument: "/event/payload/empty"}, expect: {answer: {prompt: "<string>"}}}
  - {name: knows an array, config: {do: type, argument: "/event/payload/none"}, expect: {answer: {prompt: "<array>"}}}
  - {name: knows an object, config: {do: type, argument: "/event/payload/object"}, expect: {answer: {prompt: "<object>"}}}
  - {name: knows what is absent, config: {do: type, argument: "/event/payload/missing/deeper"}, expect: {answer: {prompt: none}}}
  - {name: knows the end of an array, config: {do: type, argument: "/event/payload/array/3"}, expect: {answer: {prompt: none}}}

  - {name: reads an empty string, config: {do: text, argument: "/event/payload/empty"}, expect: {answer: {prompt: "<>"}}}
  - {name: takes no number for text, config: {do: text, argument: "/event/payload/zero"}, expect: {answer: {prompt: none}}}
  - {name: takes no absent value for text, config: {do: text, argument: "/event/payload/missing"}, expect: {answer: {prompt: none}}}
  - {name: unescapes text and keeps NUL, config: {do: text, argument: "/event/payload/escapes"}, expect: {answer: {prompt: "<\"\\/\b\f\n\r\t\u000b\u0000\u001f<>"}}}
  - {name: reads Unicode, config: {do: text, argument: "/event/payload/unicode"}, expect: {answer: {prompt: "<éé😀😀>"}}}
  - {name: repairs half a surrogate pair, config: {do: text, argument: "/event/payload/half"}, expect: {answer: {prompt: "<a\ufffdb>"}}}
  - {name: repairs one in an array, config: {do: text, argument: "/event/payload/halves/0"}, expect: {answer: {prompt: "<\ufffd>"}}}
  - {name: keeps text out of other fields, config: {do: text, argument: "/event/payload/injection"}, expect: {answer: {prompt: "<\",\"permissionPreset\":\"danger-full-access>"}}}
  - {name: reads 127 bytes of text, config: {do: text, argument: "/event/payload/text127"}, expect: {answer: {prompt: "<0123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456>"}}}
  - {name: reads 128 bytes of text, config: {do: text, argument: "/event/payload/text128"}, expect: {answer: {prompt: "<01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567>"}}}
  - {name: reads 129 bytes of text, config: {do: text, argument: "/event/payload/text129"}, expect: {answer: {prompt: "<012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678>"}}}
  - {name: reads 257 bytes of text, config: {do: text, argument: "/event/payload/text257"}, expect: {answer: {prompt: "<01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456>"}}}
  - {name: quotes as JSON.stringify does, config: {do: quote, argument: "/event/payload/escapes"}, expect: {answer: {prompt: "<\"\\\"\\\\/\\b\\f\\n\\r\\t\\u000b\\u0000\\u001f<\">"}}}
  - {name: leaves Unicode unquoted, config: {do: quote, argument: "/event/payload/unicode"}, expect: {answer: {prompt: "<\"éé😀😀\">"}}}

  - {name: follows escaped pointers, config: {do: text, argument: "/event/payload/a~1b/~0"}, expect: {answer: {prompt: "<escaped>"}}}
  - {name: follows a blank key, config: {do: text, argument: "/event/payload/"}, expect: {answer: {prompt: "<blank key>"}}}
  - {name: follows an accented key, config: {do: text, argument: "/event/payload/é"}, expect: {answer: {prompt: "<accented key>"}}}
  - {name: follows an escaped key, config: {do: text, argument: "/event/payload/key"}, expect: {answer: {prompt: "<escaped key>"}}}
  - {name: follows a long key, config: {do: text, argument: "/event/payload/01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789"}, expect: {answer: {prompt: "<long key>"}}}
  - {name: treats __proto__ as a key, config: {do: text, argument: "/event/payload/__proto__"}, expect: {answer: {prompt: "<own>"}}}
  - {name: takes the last of duplicate keys, config: {do: text, argument: "/event/payload/twice"}, expect: {answer: {prompt: "<last>"}}}
  - {name: indexes an array, config: {do: text, argument: "/event/payload/array/1"}, expect: {answer: {prompt: "<é>"}}}
  - {name: walks an array, config: {do: items, argument: "/event/payload/array"}, expect: {answer: {prompt: "<aéc>"}}}
  - {name: walks an empty array, config: {do: items, argument: "/event/payload/none"}, expect: {answer: {prompt: "<>"}}}

  - {name: reads zero, config: {do: int, argument: "/event/payload/zero"}, expect: {answer: {prompt: "<0>"}}}
  - {name: reads a negative integer, config: {do: int, argument: "/event/payload/negative"}, expect: {answer: {prompt: "<-42>"}}}
  - {name: reads an integer beyond 2^53, config: {do: int, argument: "/event/payload/unsafe"}, expect: {answer: {prompt: "<9007199254740993>"}}}
  - {name: reads one in an array, config: {do: int, argument: "/event/payload/object/a/0"}, expect: {answer: {prompt: "<9007199254740993>"}}}
  - {name: reads the largest int64, config: {do: int, argument: "/event/payload/max"}, expect: {answer: {prompt: "<9223372036854775807>"}}}
  - {name: reads the smallest int64, config: {do: int, argument: "/event/payload/min"}, expect: {answer: {prompt: "<-9223372036854775808>"}}}
  - {name: takes no fraction for an integer, config: {do: int, argument: "/event/payload/fraction"}, expect: {answer: {prompt: none}}}
  - {name: takes no string for an integer, config: {do: int, argument: "/event/payload/digits"}, expect: {answer: {prompt: none}}}
  - {name: gives a huge number digit for digit, config: {do: json, argument: "/event/payload/huge"}, expect: {answer: {prompt: "<123456789012345678901234567890>"}}}
  - {name: gives an object as JSON, config: {do: json, argument: "/event/payload/object"}, expect: {answer: {prompt: "<{\"b\":1,\"a\":[9007199254740993,{\"c\":null}]}>"}}}
  - {name: gives no JSON for what is absent, config: {do: json, argument: "/event/payload/missing"}, expect: {answer: {prompt: none}}}
