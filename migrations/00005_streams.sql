-- +goose Up

-- One row for each stream table that workers watch. level and summary repeat the status, for lists.
CREATE TABLE stream_watches (
    dataset_id   id PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    status       json,
    level        text NOT NULL DEFAULT '',
    summary      text NOT NULL DEFAULT '',
    checked_at   timestamptz,
    dismissed_at timestamptz NOT NULL DEFAULT 'epoch',
    -- A look is due an interval after looked_at; sooner until eager_until, which follows a person's action.
    looked_at    timestamptz NOT NULL DEFAULT 'epoch',
    eager_until  timestamptz NOT NULL DEFAULT 'epoch',
    busy_until   timestamptz NOT NULL DEFAULT 'epoch'
);

CREATE TABLE stream_points (
    dataset_id id NOT NULL REFERENCES stream_watches ON DELETE CASCADE,
    at         timestamptz NOT NULL,
    point      json NOT NULL,
    PRIMARY KEY (dataset_id, at)
);
