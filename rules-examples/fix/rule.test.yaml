# Cases for `hookcell rules test`. Each one starts from these defaults.
defaults:
  event: issue_comment
  payloadFile: issue_comment.json
  config: {repository: acme/api, agentPreset: claude}

cases:
  - name: fixes an issue for a writer
    calls:
      - {name: github.permission, result: {canWrite: true}}
      - {name: github.head, result: {sha: 9f2c1e7a4b8d3f60a5c9e1b7d2f48a6c03e5b791, branch: main}}
    expect:
      answer:
        title: Fix acme/api#17
        permissionPreset: workspace-write
        checkout: {repository: acme/api, sha: 9f2c1e7a4b8d3f60a5c9e1b7d2f48a6c03e5b791, base: main}
        reply: {type: pull-request}

  - name: ignores a member who can only read
    calls: [{name: github.permission, result: {canWrite: false}}]
    expect: {answer: null}

  - name: ignores a fork
    calls:
      - {name: github.permission, result: {canWrite: true}}
      - {name: github.head, result: {fork: true, state: open}}
    expect: {answer: null}

  - name: ignores a closed pull request
    calls:
      - {name: github.permission, result: {canWrite: true}}
      - {name: github.head, result: {state: closed}}
    expect: {answer: null}

  - name: ignores a bot
    set: {/sender/type: Bot}
    expect: {answer: null}

  - name: ignores an edit
    set: {/action: edited}
    expect: {answer: null}

  - name: ignores another repository
    set: {/repository/full_name: acme/web}
    expect: {answer: null}

  - name: fails without its capabilities
    calls: [{name: github.permission, notGranted: true}]
    expect: {error: not granted}
