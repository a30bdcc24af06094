-- +goose Up

-- The living processes. Work owned by any other id is free to take.
CREATE TABLE nodes (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);
