-- +goose Up

-- What a run that changes a live dataset, and each retry of it, was approved to do. switching is set from the moment
-- that a rebuild's new table is verified until the dataset has moved to it; no other run may start meanwhile.
CREATE TABLE changes (
    origin_id    id PRIMARY KEY,
    dataset_id   id NOT NULL REFERENCES datasets ON DELETE CASCADE,
    from_version integer NOT NULL,
    plan         json NOT NULL,
    adopts       boolean NOT NULL,
    switching    boolean NOT NULL DEFAULT false
);
CREATE INDEX changes_dataset ON changes (dataset_id);
