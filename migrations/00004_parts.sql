-- +goose Up

-- The workers that are alive, so that a run knows whether sharing it would help.
CREATE TABLE part_workers (
    name    text PRIMARY KEY,
    slots   integer NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);

-- Runs that have working files in the file store. The row outlives its run until those are removed.
CREATE TABLE shared_runs (
    run_id id PRIMARY KEY
);

-- A part's id is a hash of its work, so a later attempt at the run finds the parts that are done.
CREATE TABLE run_parts (
    run_id       id NOT NULL REFERENCES shared_runs ON DELETE CASCADE,
    id           text NOT NULL,
    state        text NOT NULL DEFAULT 'due' CHECK (state IN ('due', 'queued', 'running', 'done', 'failed')),
    job_id       bigint NOT NULL DEFAULT 0,
    try          integer NOT NULL DEFAULT 0,
    setbacks     integer NOT NULL DEFAULT 0,
    worker       text NOT NULL DEFAULT '',
    heartbeat_at timestamptz NOT NULL DEFAULT now(),
    done         bigint NOT NULL DEFAULT 0,
    rows         bigint NOT NULL DEFAULT 0,
    faults       json,
    PRIMARY KEY (run_id, id)
);
