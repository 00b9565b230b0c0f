-- +goose Up

ALTER TABLE teams ADD COLUMN external_id text NOT NULL DEFAULT 'decant-' || gen_random_uuid();

CREATE TABLE connections (
    id          id PRIMARY KEY,
    team_id     id NOT NULL REFERENCES teams,
    kind        text NOT NULL,
    name        text NOT NULL,
    settings    json NOT NULL,
    secret_keys text[] NOT NULL,
    secrets     text NOT NULL,
    revision    integer NOT NULL DEFAULT 1,
    created_by  text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX connections_name ON connections (team_id, lower(name));

ALTER TABLE datasets
    ADD COLUMN connection_id id REFERENCES connections,
    ADD COLUMN paused        boolean NOT NULL DEFAULT false,
    ADD COLUMN new_fields    json,
    ADD COLUMN next_sync_at  timestamptz;
CREATE INDEX datasets_connection ON datasets (connection_id, id);
CREATE INDEX datasets_due ON datasets (next_sync_at) WHERE next_sync_at IS NOT NULL;

ALTER TABLE runs
    ADD COLUMN scheduled boolean NOT NULL DEFAULT false,
    ADD COLUMN idle      boolean NOT NULL DEFAULT false,
    ADD COLUMN faults    integer NOT NULL DEFAULT 0;

-- A source's names need not be text.
CREATE TABLE synced_files (
    dataset_id id NOT NULL REFERENCES datasets ON DELETE CASCADE,
    name       bytea NOT NULL,
    version    bytea NOT NULL,
    PRIMARY KEY (dataset_id, name)
);

CREATE TABLE sync_bookmarks (
    dataset_id id PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    bookmark   bytea NOT NULL
);
