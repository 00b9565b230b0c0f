-- +goose Up

-- Ids sort by the time they were made. Documents are json, not jsonb, which refuses a NUL in a user's text.
CREATE DOMAIN id AS text COLLATE "C";

CREATE TABLE teams (
    id         id PRIMARY KEY,
    name       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO teams (id, name) VALUES ('default', 'Default');

CREATE TABLE users (
    id            id PRIMARY KEY,
    email         text NOT NULL,
    name          text NOT NULL,
    password_hash text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX users_email ON users (lower(email));

CREATE TABLE memberships (
    user_id id NOT NULL REFERENCES users ON DELETE CASCADE,
    team_id id NOT NULL REFERENCES teams,
    role    text NOT NULL,
    PRIMARY KEY (user_id, team_id)
);

CREATE TABLE sessions (
    token_hash bytea PRIMARY KEY,
    user_id    id NOT NULL,
    team_id    id NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    FOREIGN KEY (user_id, team_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX sessions_user ON sessions (user_id);

CREATE TABLE setup_tokens (
    token_hash bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sign_in_attempts (
    subject_hash bytea PRIMARY KEY,
    attempts     integer NOT NULL,
    expires_at   timestamptz NOT NULL
);

CREATE TABLE clusters (
    id          id PRIMARY KEY,
    team_id     id NOT NULL REFERENCES teams,
    name        text NOT NULL,
    controller  text NOT NULL,
    broker      text NOT NULL,
    ca_cert     text NOT NULL,
    client_cert text NOT NULL,
    auth        text NOT NULL,
    username    text NOT NULL,
    secrets     text NOT NULL,
    managed     boolean NOT NULL,
    revision    integer NOT NULL DEFAULT 1,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX clusters_name ON clusters (team_id, lower(name));
CREATE UNIQUE INDEX clusters_managed ON clusters (team_id) WHERE managed;

CREATE TABLE uploads (
    id          id PRIMARY KEY,
    team_id     id NOT NULL REFERENCES teams,
    name        text NOT NULL,
    size        bigint NOT NULL,
    fingerprint text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE datasets (
    id           id PRIMARY KEY,
    team_id      id NOT NULL REFERENCES teams,
    cluster_id   id NOT NULL REFERENCES clusters,
    name         text NOT NULL,
    connector    text NOT NULL,
    state        text NOT NULL,
    loaded       boolean NOT NULL DEFAULT false,
    rows         bigint NOT NULL DEFAULT 0,
    spec_version integer NOT NULL DEFAULT 1,
    created_by   text NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX datasets_team ON datasets (team_id, id);
CREATE INDEX datasets_cluster ON datasets (cluster_id, lower(name));
-- A name is free again as soon as its deletion is asked for.
CREATE UNIQUE INDEX datasets_name ON datasets (cluster_id, lower(name)) WHERE state <> 'deleting';

CREATE TABLE spec_versions (
    dataset_id id NOT NULL REFERENCES datasets ON DELETE CASCADE,
    version    integer NOT NULL,
    spec       json NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, version)
);

CREATE TABLE runs (
    id               id PRIMARY KEY,
    team_id          id NOT NULL REFERENCES teams,
    dataset_id       id NOT NULL REFERENCES datasets ON DELETE CASCADE,
    number           integer NOT NULL,
    kind             text NOT NULL,
    state            text NOT NULL DEFAULT 'queued',
    spec_version     integer NOT NULL,
    previewed        json,
    again            boolean NOT NULL,
    keep_table       boolean NOT NULL,
    origin_id        id NOT NULL,
    mends_run_id     id REFERENCES runs ON DELETE CASCADE,
    retry_of_id      id UNIQUE REFERENCES runs ON DELETE CASCADE,
    cancel_requested boolean NOT NULL DEFAULT false,
    job_id           bigint NOT NULL,
    attempt          integer NOT NULL DEFAULT 0,
    crashes          integer NOT NULL DEFAULT 0,
    heartbeat_at     timestamptz NOT NULL DEFAULT now(),
    progress         json NOT NULL DEFAULT '{}',
    result           json,
    error            json,
    created_by       text NOT NULL,
    created_at       timestamptz NOT NULL DEFAULT now(),
    started_at       timestamptz,
    finished_at      timestamptz,
    UNIQUE (dataset_id, number),
    FOREIGN KEY (dataset_id, spec_version) REFERENCES spec_versions ON DELETE CASCADE
);
CREATE INDEX runs_team ON runs (team_id, id);
CREATE INDEX runs_dataset ON runs (dataset_id, id);
CREATE INDEX runs_unfinished ON runs (dataset_id, number) WHERE state IN ('queued', 'running');
CREATE INDEX runs_mends ON runs (mends_run_id) WHERE mends_run_id IS NOT NULL;
CREATE UNIQUE INDEX runs_one_running ON runs (dataset_id) WHERE state = 'running';
CREATE UNIQUE INDEX runs_one_mend ON runs (mends_run_id) WHERE state IN ('queued', 'running', 'succeeded');

CREATE TABLE run_uploads (
    run_id    id NOT NULL REFERENCES runs ON DELETE CASCADE,
    upload_id id NOT NULL REFERENCES uploads,
    PRIMARY KEY (run_id, upload_id)
);
CREATE INDEX run_uploads_upload ON run_uploads (upload_id);

CREATE TABLE drafts (
    id             id PRIMARY KEY,
    team_id        id NOT NULL REFERENCES teams,
    kind           text NOT NULL,
    spec           json NOT NULL,
    cluster_id     id REFERENCES clusters ON DELETE SET NULL,
    dataset_id     id REFERENCES datasets ON DELETE CASCADE,
    mends_run_id   id REFERENCES runs ON DELETE CASCADE,
    reopens_run_id id UNIQUE REFERENCES runs ON DELETE SET NULL,
    run_id         id UNIQUE REFERENCES runs ON DELETE CASCADE,
    revision       integer NOT NULL DEFAULT 1,
    created_by     text NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    updated_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX drafts_open ON drafts (team_id, id) WHERE run_id IS NULL;
CREATE INDEX drafts_dataset ON drafts (dataset_id);
CREATE INDEX drafts_mends ON drafts (mends_run_id) WHERE mends_run_id IS NOT NULL;

CREATE TABLE draft_uploads (
    draft_id  id NOT NULL REFERENCES drafts ON DELETE CASCADE,
    upload_id id NOT NULL REFERENCES uploads,
    PRIMARY KEY (draft_id, upload_id)
);
CREATE INDEX draft_uploads_upload ON draft_uploads (upload_id);

CREATE TABLE named_expressions (
    id          id PRIMARY KEY,
    team_id     id NOT NULL REFERENCES teams,
    name        text NOT NULL,
    expression  text NOT NULL,
    description text NOT NULL,
    created_by  text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX named_expressions_name ON named_expressions (team_id, lower(name));
