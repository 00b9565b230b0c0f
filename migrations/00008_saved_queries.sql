-- +goose Up

CREATE TABLE saved_queries (
    id         id PRIMARY KEY,
    dataset_id id NOT NULL REFERENCES datasets ON DELETE CASCADE,
    sql        text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX saved_queries_dataset ON saved_queries (dataset_id);
