# Cases for `hookcell rules test`. Each one starts from these defaults.
defaults:
  event: pull_request
  payloadFile: pull_request.json
  config: {source: primary-github, repository: acme/api, workspacePath: /srv/repos/api}

cases:
  - name: reviews an opened pull request
    expect:
      answer:
        title: Review acme/api#42
        workspacePath: /srv/repos/api
        permissionPreset: read-only
        concurrency: {key: acme/api#42, mode: supersede}
      contains:
        /prompt: 9f2c1e7a4b8d3f60a5c9e1b7d2f48a6c03e5b791

  - name: ignores a closed pull request
    set: {/action: closed}
    expect: {answer: null}

  - name: ignores a draft
    set: {/pull_request/draft: true}
    expect: {answer: null}

  - name: ignores a fork
    set: {/pull_request/head/repo/full_name: stranger/api}
    expect: {answer: null}

  - name: ignores a bot
    set: {/sender/type: Bot}
    expect: {answer: null}

  - name: fails without a pull request
    set: {/pull_request: null}
    expect: {error: no pull_request object}
