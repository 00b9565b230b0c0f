-- +goose Up

-- The latest segments that may have been sent to Pinot more than once, newest first. Merges leave them alone.
ALTER TABLE write_logs ADD COLUMN resent text[] NOT NULL DEFAULT '{}';
