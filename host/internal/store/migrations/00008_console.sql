-- +goose Up

-- Unused links and signed-in browsers. A row is of no use without its secret,
-- which only the link or the cookie holds.
CREATE TABLE sign_ins (
    id         BYTEA PRIMARY KEY,
    sealed     BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at);
