-- +goose Up

-- What a manifest last said of a dataset, which tells a setting that was taken out of it from one that it never had.
CREATE TABLE applied_specs (
    dataset_id id PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    spec       json NOT NULL,
    -- spec counts once this run, if there is one, has succeeded. Until then, earlier does.
    run_id     id REFERENCES runs ON DELETE SET NULL,
    earlier    json NOT NULL
);

CREATE INDEX applied_specs_run ON applied_specs (run_id);
