-- +goose Up

-- One row for each rule that has used state. Every write locks it first.
CREATE TABLE rule_state_usage (
    rule_id      TEXT PRIMARY KEY REFERENCES rules (id) ON DELETE CASCADE,
    bytes        BIGINT NOT NULL,
    last_version BIGINT NOT NULL -- so that no version is ever given twice
);

CREATE TABLE rule_state (
    rule_id    TEXT NOT NULL REFERENCES rule_state_usage (rule_id) ON DELETE CASCADE,
    key        BYTEA NOT NULL,
    value      BYTEA NOT NULL, -- JSON
    version    BIGINT NOT NULL,
    bytes      BIGINT NOT NULL, -- what the row counts against the quota
    expires_at BIGINT NOT NULL, -- the largest BIGINT for never
    PRIMARY KEY (rule_id, key)
);
CREATE INDEX rule_state_by_expiry ON rule_state (rule_id, expires_at);
