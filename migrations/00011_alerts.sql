-- +goose Up

CREATE TABLE alert_destinations (
    id         id PRIMARY KEY,
    team_id    id NOT NULL REFERENCES teams ON DELETE CASCADE,
    name       text NOT NULL,
    settings   json NOT NULL,
    kinds      text[] NOT NULL,
    secrets    text NOT NULL,
    revision   integer NOT NULL DEFAULT 1,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX alert_destinations_name ON alert_destinations (team_id, lower(name));

-- An alert outlives its subject, so that its end can be told. It is not raised until the trouble has lasted.
CREATE TABLE alerts (
    id           id PRIMARY KEY,
    team_id      id NOT NULL REFERENCES teams ON DELETE CASCADE,
    kind         text NOT NULL,
    subject      text NOT NULL,
    table_name   text NOT NULL,
    cluster_name text NOT NULL,
    path         text NOT NULL,
    message      text NOT NULL,
    resolution   text NOT NULL DEFAULT '',
    raised       boolean NOT NULL,
    started_at   timestamptz NOT NULL,
    well_since   timestamptz,
    resolved_at  timestamptz
);
CREATE UNIQUE INDEX alerts_open ON alerts (kind, subject) WHERE resolved_at IS NULL;
CREATE INDEX alerts_team ON alerts (team_id, id);

CREATE TABLE alert_deliveries (
    alert_id       id NOT NULL REFERENCES alerts ON DELETE CASCADE,
    destination_id id NOT NULL REFERENCES alert_destinations ON DELETE CASCADE,
    status         text NOT NULL,
    state          text NOT NULL DEFAULT 'waiting',
    tries          integer NOT NULL DEFAULT 0,
    problem        text NOT NULL DEFAULT '',
    due_at         timestamptz NOT NULL DEFAULT now(),
    tried_at       timestamptz,
    PRIMARY KEY (alert_id, destination_id, status)
);
CREATE INDEX alert_deliveries_due ON alert_deliveries (due_at) WHERE state = 'waiting';
CREATE INDEX alert_deliveries_destination ON alert_deliveries (destination_id, tried_at);

CREATE TABLE config_drifts (
    dataset_id id PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    summary    text NOT NULL
);

-- Failures from before there were alerts raise none, and files from before there was pruning are kept as if they were new.
ALTER TABLE runs
    ADD COLUMN failure_noticed boolean NOT NULL DEFAULT false,
    ADD COLUMN files_since     timestamptz NOT NULL DEFAULT now(),
    ADD COLUMN files_pruned    boolean NOT NULL DEFAULT false;
UPDATE runs SET failure_noticed = true WHERE state = 'failed';
CREATE INDEX runs_unnoticed ON runs (id) WHERE state = 'failed' AND NOT failure_noticed;
CREATE INDEX runs_unpruned ON runs (finished_at) WHERE NOT files_pruned;

SELECT audit_table('alert_destinations', 'destination', 'id', 'name', 'settings', 'kinds');
