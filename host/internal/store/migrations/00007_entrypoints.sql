-- +goose Up

CREATE TABLE entrypoints (
    name         TEXT PRIMARY KEY,
    rule_id      TEXT NOT NULL,
    description  TEXT NOT NULL,
    input_schema BYTEA,
    published_at BIGINT NOT NULL
);

-- Who made each call. A task lasts as long as its session; one that the rule
-- declined has none.
CREATE TABLE tasks (
    seq        {{serial}},
    id         TEXT NOT NULL UNIQUE,
    owner      TEXT NOT NULL,
    entrypoint TEXT NOT NULL,
    context_id TEXT NOT NULL,
    session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL
);
CREATE INDEX tasks_by_owner ON tasks (owner, seq);
CREATE INDEX tasks_by_context ON tasks (owner, context_id, seq);
CREATE INDEX tasks_by_session ON tasks (session_id, created_at);
