-- +goose Up

-- The living processes. Work owned by any other id is free to take.
CREATE TABLE nodes (
    id      TEXT PRIMARY KEY,
    name    TEXT NOT NULL,
    seen_at BIGINT NOT NULL
);

-- One row, which every journal transaction updates first. Delivery ids
-- therefore commit in order on every node, and a feed can resume from one.
CREATE TABLE journal_head (
    last_id BIGINT NOT NULL,
    bytes   BIGINT NOT NULL -- what the stored deliveries take, roughly
);
INSERT INTO journal_head (last_id, bytes) VALUES (0, 0);

-- The payloads of consecutive deliveries, joined and compressed as one S2 stream.
CREATE TABLE packs (
    id        {{key}}, -- of the first delivery
    count     INTEGER NOT NULL,
    stored_at BIGINT NOT NULL,
    size      BIGINT NOT NULL, -- before compression
    data      BYTEA NOT NULL
);
CREATE INDEX packs_by_time ON packs (stored_at, id);

-- The rules a delivery was offered to. A member with no row in outcomes or
-- pending_calls was filtered out or answered null.
CREATE TABLE rulesets (
    id      {{key}}, -- a hash of members
    members TEXT NOT NULL,
    used_at BIGINT NOT NULL
);

CREATE TABLE deliveries (
    id          {{key}},
    kind        TEXT NOT NULL,
    source      TEXT NOT NULL,
    delivery_id TEXT NOT NULL,
    event       TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    ruleset     BIGINT NOT NULL, -- 0 until a node that runs rules takes it
    pack        BIGINT NOT NULL,
    start       INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    replay_of   BIGINT NOT NULL,
    forced      BOOLEAN NOT NULL
);
-- Delivery ids are random. Indexed by era, a commit touches few pages however
-- large the journal is, and a lookup probes once for each era.
CREATE INDEX deliveries_by_delivery_id ON deliveries ((id / 32768), delivery_id);
CREATE INDEX deliveries_by_source ON deliveries (source, id);
CREATE INDEX deliveries_by_event ON deliveries (event, id);

-- A delivery is pending while it has a row here. An empty rule_id stands for
-- every member of its ruleset that has no row of its own, here or in outcomes.
CREATE TABLE pending_calls (
    rule_id  TEXT NOT NULL,
    delivery BIGINT NOT NULL,
    version  INTEGER NOT NULL,
    owner    TEXT NOT NULL,
    PRIMARY KEY (rule_id, delivery)
) {{clustered}};
CREATE INDEX pending_calls_by_delivery ON pending_calls (delivery);

CREATE TABLE outcomes (
    delivery BIGINT NOT NULL,
    rule_id  TEXT NOT NULL,
    status   TEXT NOT NULL,
    outcome  TEXT NOT NULL, -- JSON
    PRIMARY KEY (delivery, rule_id)
);
CREATE INDEX outcomes_by_status ON outcomes (status, delivery);
CREATE INDEX outcomes_by_rule ON outcomes (rule_id, delivery);
CREATE INDEX outcomes_by_rule_and_status ON outcomes (rule_id, status, delivery);

CREATE TABLE activity (
    hour       {{key}}, -- its start
    deliveries BIGINT NOT NULL,
    matches    BIGINT NOT NULL,
    failures   BIGINT NOT NULL
);
