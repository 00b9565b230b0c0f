-- +goose Up

CREATE UNIQUE INDEX teams_name ON teams (lower(name));

-- external marks what single sign-on gave, and takes away again.
ALTER TABLE memberships ADD COLUMN external boolean NOT NULL DEFAULT false;
CREATE INDEX memberships_team ON memberships (team_id);

-- A session's team is only the one last chosen. Whether the person may act there is asked at each request.
ALTER TABLE sessions
    DROP CONSTRAINT sessions_user_id_team_id_fkey,
    ADD FOREIGN KEY (user_id) REFERENCES users ON DELETE CASCADE;

-- Who may act in which team. The first team's administrators administer all.
CREATE VIEW seats AS
    SELECT m.user_id, m.team_id, m.role, false AS installation FROM memberships m
    WHERE NOT EXISTS (SELECT FROM memberships WHERE user_id = m.user_id AND team_id = 'default' AND role = 'administrator')
    UNION ALL
    SELECT m.user_id, t.id, m.role, true FROM memberships m CROSS JOIN teams t WHERE m.team_id = 'default' AND m.role = 'administrator';

CREATE TABLE identities (
    issuer  text NOT NULL,
    subject text NOT NULL,
    user_id id NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject),
    UNIQUE (user_id, issuer)
);

CREATE TABLE invitations (
    id         id PRIMARY KEY,
    team_id    id NOT NULL REFERENCES teams ON DELETE CASCADE,
    email      text NOT NULL,
    role       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    inviter_id id NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX invitations_email ON invitations (team_id, lower(email));

CREATE TABLE password_resets (
    user_id    id PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    token_hash bytea NOT NULL UNIQUE,
    issuer_id  id NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE api_tokens (
    id         id PRIMARY KEY,
    team_id    id NOT NULL REFERENCES teams ON DELETE CASCADE,
    user_id    id NOT NULL REFERENCES users ON DELETE CASCADE,
    name       text NOT NULL,
    role       text NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    used_at    timestamptz
);
CREATE INDEX api_tokens_team ON api_tokens (team_id, id);

-- team_id is the team that receives the share.
CREATE TABLE shares (
    id            id PRIMARY KEY,
    team_id       id NOT NULL REFERENCES teams ON DELETE CASCADE,
    dataset_id    id REFERENCES datasets ON DELETE CASCADE,
    connection_id id REFERENCES connections ON DELETE CASCADE,
    cluster_id    id REFERENCES clusters ON DELETE CASCADE,
    object_id     id GENERATED ALWAYS AS (coalesce(dataset_id, connection_id, cluster_id)) STORED,
    created_by    text NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(dataset_id, connection_id, cluster_id) = 1),
    UNIQUE (team_id, object_id)
);

-- An entry refers to nothing, so that it outlives what it tells of.
CREATE TABLE audit_log (
    id          id PRIMARY KEY,
    at          timestamptz NOT NULL DEFAULT clock_timestamp(),
    team_id     id NOT NULL,
    team_name   text NOT NULL,
    user_id     id NOT NULL,
    actor       text NOT NULL,
    email       text NOT NULL,
    token       text NOT NULL,
    address     text NOT NULL,
    request     text NOT NULL,
    action      text NOT NULL,
    outcome     text NOT NULL,
    note        text NOT NULL,
    object_kind text NOT NULL,
    object_id   id NOT NULL,
    object_name text NOT NULL,
    related_ids text[] NOT NULL,
    changes     json NOT NULL
);
CREATE INDEX audit_log_team ON audit_log (team_id, id);

-- +goose StatementBegin
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only';
END $$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change();
ALTER TABLE audit_log ENABLE ALWAYS TRIGGER append_only;

-- The rows that an audited transaction has touched. It takes them out before it commits, so it sees only its own.
CREATE UNLOGGED TABLE touched_rows (
    position bigint GENERATED ALWAYS AS IDENTITY,
    kind     text NOT NULL,
    id       text NOT NULL,
    name     text NOT NULL,
    before   jsonb,
    after    jsonb
);

-- Only the columns that are named reach the log. Each is taken as text, since jsonb refuses some json.
-- +goose StatementBegin
CREATE FUNCTION note_touched_row() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    pairs  text := (SELECT string_agg(format('%L, ($1).%I::text', c, c), ', ') FROM unnest(TG_ARGV[1:]) c);
    before jsonb;
    after  jsonb;
BEGIN
    IF TG_OP <> 'INSERT' THEN
        EXECUTE 'SELECT jsonb_build_object(' || pairs || ')' INTO before USING OLD;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        EXECUTE 'SELECT jsonb_build_object(' || pairs || ')' INTO after USING NEW;
    END IF;
    INSERT INTO touched_rows (kind, id, name, before, after) VALUES (TG_ARGV[0], coalesce(after, before) ->> TG_ARGV[1],
        CASE WHEN TG_ARGV[1] = TG_ARGV[2] THEN '' ELSE coalesce(coalesce(after, before) ->> TG_ARGV[2], '') END,
        before - TG_ARGV[1], after - TG_ARGV[1]);
    RETURN NULL;
END $$;

-- audit_table('table', 'noun', 'id column', 'name column, or the id column again', 'further columns without secrets', ...)
CREATE FUNCTION audit_table(name regclass, VARIADIC arguments text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER audited AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW
        WHEN (current_setting(''decant.audited'', true) = ''on'') EXECUTE FUNCTION note_touched_row(%s)',
        name, (SELECT string_agg(quote_literal(a), ', ') FROM unnest(arguments) a));
END $$;

-- A new Spec version is a change to the one that the dataset has.
CREATE FUNCTION note_spec_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO touched_rows (kind, id, name, before, after)
    SELECT 'dataset', d.id, d.name,
        jsonb_build_object('spec', (SELECT spec::text FROM spec_versions WHERE dataset_id = d.id AND version = d.spec_version AND version <> NEW.version)),
        jsonb_build_object('spec', NEW.spec::text)
    FROM datasets d WHERE d.id = NEW.dataset_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER audited AFTER INSERT ON spec_versions FOR EACH ROW
    WHEN (current_setting('decant.audited', true) = 'on') EXECUTE FUNCTION note_spec_version();

SELECT audit_table('teams', 'team', 'id', 'name');
SELECT audit_table('users', 'user', 'id', 'email', 'name');
SELECT audit_table('memberships', 'member', 'user_id', 'user_id', 'team_id', 'role', 'external');
SELECT audit_table('identities', 'identity', 'user_id', 'user_id', 'issuer', 'subject');
SELECT audit_table('invitations', 'invitation', 'id', 'email', 'role', 'expires_at');
SELECT audit_table('password_resets', 'password reset', 'user_id', 'user_id', 'expires_at');
SELECT audit_table('api_tokens', 'API token', 'id', 'name', 'role', 'expires_at');
SELECT audit_table('shares', 'share', 'object_id', 'object_id', 'team_id');
SELECT audit_table('clusters', 'cluster', 'id', 'name', 'controller', 'broker', 'ca_cert', 'client_cert', 'auth', 'username');
SELECT audit_table('server_addresses', 'cluster', 'cluster_id', 'cluster_id', 'addresses');
SELECT audit_table('connections', 'connection', 'id', 'name', 'kind', 'settings');
SELECT audit_table('datasets', 'dataset', 'id', 'name', 'cluster_id', 'connection_id', 'state', 'spec_version', 'paused', 'new_fields');
SELECT audit_table('drafts', 'draft', 'id', 'id', 'kind', 'spec', 'cluster_id', 'dataset_id', 'run_id');
SELECT audit_table('uploads', 'file', 'id', 'name', 'size');
SELECT audit_table('runs', 'run', 'id', 'id', 'dataset_id', 'number', 'kind', 'state', 'keep_table', 'cancel_requested', 'undoes_run_id');
SELECT audit_table('changes', 'change', 'origin_id', 'origin_id', 'dataset_id', 'from_version', 'plan', 'adopts');
SELECT audit_table('backfills', 'backfill', 'id', 'table_name', 'cluster_id', 'settings', 'state', 'move_boundary', 'run_id');
SELECT audit_table('named_expressions', 'expression', 'id', 'name', 'expression');
SELECT audit_table('saved_queries', 'saved query', 'id', 'id', 'dataset_id', 'sql');
SELECT audit_table('write_tokens', 'write token', 'id', 'name', 'dataset_id');
SELECT audit_table('checked_tables', 'table', 'cluster_id', 'table_name', 'schedule');
SELECT audit_table('replica_checks', 'replica check', 'id', 'table_name', 'cluster_id', 'exact', 'thorough', 'reload_segment');
