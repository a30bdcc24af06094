-- +goose Up

-- A workspace is identified by its real path.
CREATE TABLE workspaces (
    path       TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
) {{clustered}};

-- Large columns come last, so that SQLite reads the others without them.
CREATE TABLE sessions (
    seq               {{serial}},
    id                TEXT NOT NULL UNIQUE,
    -- A provider's delivery id is indexed by its digest: it may be of any length.
    delivery_digest   BYTEA NOT NULL,
    source            TEXT NOT NULL,
    rule_id           TEXT NOT NULL,
    generation        BIGINT NOT NULL,
    receipt           BIGINT NOT NULL,
    received_at       BIGINT NOT NULL,
    first_receipt     BIGINT NOT NULL,
    workspace_path    TEXT NOT NULL REFERENCES workspaces (path) ON UPDATE CASCADE,
    agent_preset      TEXT NOT NULL,
    permission_preset TEXT NOT NULL,
    inbox             BOOLEAN NOT NULL,
    -- The workspace that it has to wait for. Empty for a reader or a checkout.
    contested_path    TEXT NOT NULL DEFAULT '',
    lane              BYTEA,
    created_at        BIGINT NOT NULL,

    status            TEXT NOT NULL,
    gate              TEXT NOT NULL,
    not_before        BIGINT NOT NULL,
    -- Set while it is the session's turn and it waits only for this time and a slot.
    due_at            BIGINT,
    -- Set from taking a slot until the agent's last process is gone.
    slot_at           BIGINT,
    finished_at       BIGINT,
    -- The process that runs the agent, or the lease of a claim.
    owner             TEXT NOT NULL DEFAULT '',
    lease_until       BIGINT,
    stopping          BOOLEAN NOT NULL DEFAULT FALSE,
    node              TEXT NOT NULL DEFAULT '',
    run               BIGINT NOT NULL DEFAULT 0,
    started_at        BIGINT,
    superseded_by     TEXT NOT NULL DEFAULT '',
    input_tokens      BIGINT NOT NULL DEFAULT 0,
    output_tokens     BIGINT NOT NULL DEFAULT 0,
    total_tokens      BIGINT NOT NULL DEFAULT 0,
    cost_usd          DOUBLE PRECISION NOT NULL DEFAULT 0,
    reason            TEXT NOT NULL,
    resume            TEXT NOT NULL DEFAULT '',
    reply             TEXT NOT NULL,
    details           TEXT NOT NULL,
    follow_up         TEXT NOT NULL DEFAULT '',
    result            TEXT NOT NULL DEFAULT '',
    prompt            BYTEA NOT NULL,

    UNIQUE (delivery_digest, source, rule_id, generation)
);
CREATE INDEX sessions_by_status ON sessions (status, seq);
CREATE INDEX sessions_by_rule ON sessions (rule_id, seq);
CREATE INDEX sessions_by_rule_and_status ON sessions (rule_id, status, seq);
CREATE INDEX sessions_by_time ON sessions (created_at, seq);
CREATE INDEX sessions_by_workspace ON sessions (workspace_path);
CREATE INDEX sessions_due ON sessions (inbox, contested_path, due_at, seq) WHERE due_at IS NOT NULL;
CREATE INDEX sessions_in_slots ON sessions (slot_at) WHERE slot_at IS NOT NULL;
CREATE INDEX sessions_in_lanes ON sessions (lane, received_at, first_receipt, seq)
    WHERE lane IS NOT NULL AND finished_at IS NULL;
CREATE UNIQUE INDEX sessions_one_turn_per_lane ON sessions (lane)
    WHERE lane IS NOT NULL AND COALESCE(due_at, slot_at) IS NOT NULL;

-- A lane is the sessions of one rule that share a concurrency key.
CREATE TABLE session_lanes (
    lane           BYTEA PRIMARY KEY,
    newest_id      TEXT NOT NULL,
    newest_at      BIGINT NOT NULL,
    newest_receipt BIGINT NOT NULL,
    created_at     BIGINT NOT NULL,
    started_at     BIGINT NOT NULL DEFAULT 0
) {{clustered}};

CREATE TABLE session_events (
    session_seq BIGINT NOT NULL REFERENCES sessions (seq) ON DELETE CASCADE,
    id          BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    type        TEXT NOT NULL,
    text        TEXT NOT NULL,
    detail      TEXT NOT NULL,
    PRIMARY KEY (session_seq, id)
);

CREATE TABLE session_diffs (
    session_seq BIGINT PRIMARY KEY REFERENCES sessions (seq) ON DELETE CASCADE,
    truncated   BOOLEAN NOT NULL,
    diff        TEXT NOT NULL
);

-- The nodes that hold a session's home or checkout. A row outlives its session
-- until that node has removed the files.
CREATE TABLE session_files (
    node       TEXT NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (node, session_id)
) {{clustered}};

-- Totals, kept in the transactions that change sessions.
CREATE TABLE session_counts (
    status   TEXT PRIMARY KEY,
    sessions BIGINT NOT NULL
) {{clustered}};

CREATE TABLE session_hours (
    hour      {{key}},
    created   BIGINT NOT NULL,
    started   BIGINT NOT NULL,
    succeeded BIGINT NOT NULL,
    failed    BIGINT NOT NULL,
    tokens    BIGINT NOT NULL,
    cost_usd  DOUBLE PRECISION NOT NULL
);

CREATE TABLE session_starts (
    minute   BIGINT NOT NULL,
    rule_id  TEXT NOT NULL,
    started  BIGINT NOT NULL,
    -- The rule's own hourly limit, or 0.
    per_hour BIGINT NOT NULL,
    PRIMARY KEY (minute, rule_id)
) {{clustered}};
