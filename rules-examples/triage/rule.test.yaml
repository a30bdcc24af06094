# Cases for `hookcell rules test`. Each one starts from these defaults.
defaults:
  kind: alertmanager
  event: firing
  payloadFile: firing.json
  config: {workspacePath: /srv/repos/api, destination: oncall}

cases:
  - name: triages a firing group once within the cooldown
    expect:
      answer:
        title: Triage HighErrorRate
        permissionPreset: read-only
        concurrency: {mode: skip, cooldown: 6h}
        reply: {type: comment, destination: oncall}
      contains:
        /prompt: More than 5% of requests to api fail

  - name: ignores a resolved group
    event: resolved
    expect: {answer: null}

  - name: fails without a group key
    set: {/groupKey: null}
    expect: {error: does not identify its incident}
