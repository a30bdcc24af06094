-- +goose Up

-- One row for each session that asked for a reply. It is written before the
-- session, in the same transaction, and goes when the session does.
CREATE TABLE replies (
    session_id  TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    -- Where to post, as JSON, fixed when the session is made.
    target      TEXT NOT NULL,
    -- The thread whose cap the session counts towards, if any.
    thread      TEXT,
    -- Keeps the markers from being guessed.
    nonce       TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    -- Raised by each change of the session; a job for an older one is stale.
    revision    BIGINT NOT NULL DEFAULT 0,
    attempts    BIGINT NOT NULL DEFAULT 0,
    -- While a job posts, no other may.
    busy_until  BIGINT NOT NULL DEFAULT 0,
    -- What is known to be posted, as JSON.
    progress    TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX replies_by_thread ON replies (thread, created_at) WHERE thread IS NOT NULL;

-- +goose Down
DROP TABLE replies;
