-- +goose Up

CREATE TABLE server_addresses (
    cluster_id id PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    addresses  json NOT NULL
);

-- An upsert table that has been checked or scheduled. It need not be a dataset's.
CREATE TABLE checked_tables (
    cluster_id    id NOT NULL REFERENCES clusters ON DELETE CASCADE,
    table_name    text NOT NULL,
    team_id       id NOT NULL REFERENCES teams,
    schedule      text NOT NULL DEFAULT '',
    next_check_at timestamptz,
    partitions    integer NOT NULL DEFAULT 0,
    onsets        json NOT NULL DEFAULT '{}',
    PRIMARY KEY (cluster_id, table_name)
);
CREATE INDEX checked_tables_due ON checked_tables (next_check_at) WHERE next_check_at IS NOT NULL;

CREATE TABLE replica_checks (
    id             id PRIMARY KEY,
    team_id        id NOT NULL REFERENCES teams,
    cluster_id     id NOT NULL,
    table_name     text NOT NULL,
    exact          boolean NOT NULL,
    thorough       boolean NOT NULL,
    reload_segment text NOT NULL,
    state          text NOT NULL DEFAULT 'queued',
    note           text NOT NULL DEFAULT '',
    error          json,
    verdict        text NOT NULL DEFAULT '',
    summary        json,
    report         json,
    began          integer NOT NULL DEFAULT 0,
    resume_owed    boolean NOT NULL DEFAULT false,
    job_id         bigint NOT NULL,
    heartbeat_at   timestamptz NOT NULL DEFAULT now(),
    created_by     text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    finished_at    timestamptz,
    FOREIGN KEY (cluster_id, table_name) REFERENCES checked_tables ON DELETE CASCADE
);
CREATE INDEX replica_checks_history ON replica_checks (cluster_id, table_name, id);
CREATE UNIQUE INDEX replica_checks_open ON replica_checks (cluster_id, table_name) WHERE finished_at IS NULL OR resume_owed;
