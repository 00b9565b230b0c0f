-- +goose Up

ALTER TABLE runs
    ADD COLUMN outages       integer NOT NULL DEFAULT 0,
    ADD COLUMN accept_expiry boolean NOT NULL DEFAULT false,
    ADD COLUMN undo_until    timestamptz,
    ADD COLUMN undoes_run_id id REFERENCES runs ON DELETE CASCADE,
    ADD COLUMN undone_by_id  id;
CREATE INDEX runs_origin ON runs (origin_id);
CREATE INDEX runs_undoes ON runs (undoes_run_id) WHERE undoes_run_id IS NOT NULL;

-- What a run and its retries keep for an undo. The row outlives the run, until the stored copies are gone.
CREATE TABLE undo_points (
    origin_id id PRIMARY KEY
);

-- happened is null until Pinot has been asked.
CREATE TABLE swaps (
    id        id PRIMARY KEY,
    origin_id id NOT NULL REFERENCES undo_points ON DELETE CASCADE,
    run_id    id NOT NULL REFERENCES runs ON DELETE CASCADE,
    attempt   integer NOT NULL,
    swap      json NOT NULL,
    happened  boolean
);
CREATE INDEX swaps_origin ON swaps (origin_id);
CREATE INDEX swaps_run ON swaps (run_id);
CREATE INDEX swaps_unsettled ON swaps (run_id) WHERE happened IS NULL;

-- What synced_files or sync_bookmarks held before a sync changed it. before is null where they held nothing.
CREATE TABLE sync_journal (
    origin_id   id NOT NULL REFERENCES undo_points ON DELETE CASCADE,
    is_bookmark boolean NOT NULL,
    name        bytea NOT NULL,
    before      bytea,
    PRIMARY KEY (origin_id, is_bookmark, name)
);

CREATE TABLE backfills (
    id             id PRIMARY KEY,
    team_id        id NOT NULL REFERENCES teams,
    cluster_id     id REFERENCES clusters ON DELETE SET NULL,
    table_name     text NOT NULL,
    settings       json NOT NULL,
    state          text NOT NULL,
    revision       integer NOT NULL DEFAULT 1,
    job_id         bigint NOT NULL DEFAULT 0,
    attempt        integer NOT NULL DEFAULT 0,
    heartbeat_at   timestamptz NOT NULL DEFAULT now(),
    progress       json NOT NULL DEFAULT '{}',
    plan           json,
    error          json,
    move_boundary  boolean NOT NULL DEFAULT false,
    run_id         id UNIQUE REFERENCES runs ON DELETE CASCADE,
    follows_run_id id UNIQUE REFERENCES runs ON DELETE SET NULL,
    replanned      boolean NOT NULL DEFAULT false,
    created_by     text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    updated_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX backfills_open ON backfills (team_id, id) WHERE run_id IS NULL;

-- fetched marks the rows that a plan read from a warehouse, as opposed to a person's file.
CREATE TABLE backfill_uploads (
    backfill_id id NOT NULL REFERENCES backfills ON DELETE CASCADE,
    upload_id   id NOT NULL REFERENCES uploads,
    fetched     boolean NOT NULL,
    PRIMARY KEY (backfill_id, upload_id)
);
CREATE INDEX backfill_uploads_upload ON backfill_uploads (upload_id);
