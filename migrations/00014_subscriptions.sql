-- +goose Up

-- One row for each dataset for which Decant consumes messages itself.
CREATE TABLE subscriptions (
    dataset_id    id PRIMARY KEY REFERENCES write_logs ON DELETE CASCADE,
    -- Two datasets on one subscription would each get only a part of its messages.
    name          text NOT NULL CONSTRAINT subscriptions_name UNIQUE,
    -- Decant made it, and so removes it with the dataset.
    made          boolean NOT NULL,
    -- Only the holder may store messages.
    holder        text NOT NULL DEFAULT '',
    busy_until    timestamptz NOT NULL DEFAULT now(),
    received      bigint NOT NULL DEFAULT 0,
    redelivered   bigint NOT NULL DEFAULT 0,
    -- How far the source's connector says that everything has been acknowledged.
    mark          bytea,
    -- What the holder last reported, and when.
    checked_at    timestamptz NOT NULL DEFAULT now(),
    backlog       bigint,
    delay_seconds double precision NOT NULL DEFAULT 0,
    behind_since  timestamptz,
    held_back     boolean NOT NULL DEFAULT false,
    problem       text NOT NULL DEFAULT '',
    failing_since timestamptz,
    -- The error budget was passed, and a person must resume.
    stopped       boolean NOT NULL DEFAULT false
);

-- The newest messages that have been stored, by which a redelivery is told. Each row is one batch.
CREATE TABLE seen_messages (
    id           bigint GENERATED ALWAYS AS IDENTITY,
    dataset_id   id NOT NULL REFERENCES subscriptions ON DELETE CASCADE,
    -- Sixteen bytes for each message.
    digests      bytea NOT NULL,
    acknowledged boolean NOT NULL DEFAULT false,
    stored_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
ALTER TABLE seen_messages ALTER COLUMN digests SET STORAGE EXTERNAL;
