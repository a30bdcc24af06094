-- +goose Up

-- One row, which every change to a rule raises. Nodes poll it.
CREATE TABLE rules_head (revision BIGINT NOT NULL);
INSERT INTO rules_head (revision) VALUES (0);

CREATE TABLE modules (
    digest TEXT PRIMARY KEY,
    wasm   BYTEA NOT NULL
);

CREATE TABLE rules (
    id         TEXT PRIMARY KEY,
    revision   BIGINT NOT NULL,  -- of its last change
    version    INTEGER NOT NULL, -- the live one
    status     TEXT NOT NULL,
    grants     TEXT NOT NULL,    -- JSON
    limits     TEXT NOT NULL,    -- JSON
    created_at BIGINT NOT NULL
);
CREATE INDEX rules_by_revision ON rules (revision);

CREATE TABLE rule_versions (
    rule_id    TEXT NOT NULL REFERENCES rules (id) ON DELETE CASCADE,
    version    INTEGER NOT NULL,
    digest     TEXT NOT NULL REFERENCES modules (digest),
    size       INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    events     TEXT NOT NULL, -- JSON
    config     TEXT NOT NULL, -- JSON
    author     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (rule_id, version)
);
CREATE INDEX rule_versions_by_digest ON rule_versions (digest);
