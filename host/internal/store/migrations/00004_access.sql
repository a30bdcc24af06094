-- +goose Up

-- A time of 0 means never.
CREATE TABLE tokens (
    seq          {{serial}},
    id           TEXT NOT NULL UNIQUE,
    digest       BYTEA NOT NULL UNIQUE,
    name         TEXT NOT NULL,
    scopes       TEXT NOT NULL,
    created_by   TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    last_used_at BIGINT NOT NULL DEFAULT 0,
    revoked_at   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX tokens_by_name ON tokens (name);

CREATE TABLE audit_log (
    id         {{serial}},
    at         BIGINT NOT NULL,
    actor      TEXT NOT NULL,
    token_id   TEXT NOT NULL,
    operation  TEXT NOT NULL,
    target     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    surface    TEXT NOT NULL,
    input      BYTEA,
    request_id TEXT NOT NULL
);
CREATE INDEX audit_log_by_time ON audit_log (at, id);
CREATE INDEX audit_log_by_actor ON audit_log (actor, at, id);
CREATE INDEX audit_log_by_operation ON audit_log (operation, at, id);
CREATE INDEX audit_log_by_target ON audit_log (target, at, id);

-- expires_at ends the lease of a running call, then the retention of its result.
CREATE TABLE idempotency_keys (
    id           BYTEA PRIMARY KEY,
    input_digest BYTEA NOT NULL,
    holder       TEXT NOT NULL,
    state        TEXT NOT NULL,
    result       BYTEA,
    expires_at   BIGINT NOT NULL
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
