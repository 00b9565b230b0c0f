-- +goose Up

-- One row for each dataset that takes writes. The counts cover the batches that have left write_batches.
CREATE TABLE write_logs (
    dataset_id   id PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    example      text NOT NULL,
    published    bigint NOT NULL DEFAULT 0,
    filtered     bigint NOT NULL DEFAULT 0,
    rejected     bigint NOT NULL DEFAULT 0,
    segments     bigint NOT NULL DEFAULT 0,
    new_fields   json,
    written_at   timestamptz,
    -- The segment that is on its way to Pinot.
    segment      text NOT NULL DEFAULT '',
    -- The last merge, until it is known whether it happened and what it replaced is deleted.
    merge        json
);

CREATE TABLE write_batches (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    dataset_id  id NOT NULL REFERENCES write_logs ON DELETE CASCADE,
    segment     text NOT NULL DEFAULT '',
    rows        bigint NOT NULL,
    filtered    bigint NOT NULL,
    rejected    bigint NOT NULL,
    bytes       bigint NOT NULL,
    new_fields  json,
    data        bytea,
    accepted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);
-- The data is compressed already.
ALTER TABLE write_batches ALTER COLUMN data SET STORAGE EXTERNAL;

CREATE TABLE write_keys (
    dataset_id id NOT NULL REFERENCES write_logs ON DELETE CASCADE,
    key        text NOT NULL,
    digest     bytea NOT NULL,
    reply      json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, key)
);
CREATE INDEX write_keys_age ON write_keys (created_at);

CREATE TABLE write_rejects (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    dataset_id  id NOT NULL REFERENCES write_logs ON DELETE CASCADE,
    reject      json NOT NULL,
    rejected_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, id)
);

CREATE TABLE write_tasks (
    dataset_id id NOT NULL REFERENCES write_logs ON DELETE CASCADE,
    kind       text NOT NULL,
    holder     text NOT NULL DEFAULT '',
    busy_until timestamptz NOT NULL DEFAULT now(),
    -- write_logs.segments when the task last began a turn that it completed.
    segments   bigint NOT NULL DEFAULT 0,
    problem    text NOT NULL DEFAULT '',
    PRIMARY KEY (dataset_id, kind)
);

CREATE TABLE write_tokens (
    id         id PRIMARY KEY,
    dataset_id id NOT NULL REFERENCES write_logs ON DELETE CASCADE,
    name       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    used_at    timestamptz
);
CREATE INDEX write_tokens_dataset ON write_tokens (dataset_id, id);

-- Unlogged, so that requests do not queue for the disk while they hold this row.
CREATE UNLOGGED TABLE write_rates (
    dataset_id id PRIMARY KEY REFERENCES write_logs ON DELETE CASCADE,
    paid_until timestamptz NOT NULL
);
