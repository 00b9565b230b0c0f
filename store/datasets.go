package store

import (
	"context"

	"decant/dataset"
	"decant/problem"
)

const selectDataset = `SELECT d.id, d.team_id, d.name, d.cluster_id, c.name AS cluster_name, d.connector, d.state, d.loaded, d.rows,
	d.spec_version, v.spec, d.created_by, d.created_at, d.paused, d.new_fields, d.next_sync_at,
	coalesce(d.connection_id, '') AS connection_id, coalesce((SELECT name FROM connections WHERE id = d.connection_id), '') AS connection_name
	FROM datasets d JOIN clusters c ON c.id = d.cluster_id JOIN spec_versions v ON v.dataset_id = d.id AND v.version = d.spec_version `

// Dataset returns one dataset.
func (q Queries) Dataset(ctx context.Context, team, id string) (Dataset, error) {
	found, err := one[Dataset](ctx, q, "dataset", selectDataset+`WHERE d.team_id = $1 AND d.id = $2`, team, id)
	if err != nil {
		return Dataset{}, err
	}
	list := []Dataset{found}
	err = q.addLastRuns(ctx, list)
	return list[0], err
}

// LockDataset returns one dataset and keeps other transactions from changing it or starting its runs.
func (tx Tx) LockDataset(ctx context.Context, team, id string) (Dataset, error) {
	// The lock is a statement of its own, so that the joins see what its last holder committed.
	if _, err := value[string](ctx, tx.Queries, `SELECT id FROM datasets WHERE team_id = $1 AND id = $2 FOR UPDATE`, team, id); err != nil {
		return Dataset{}, orNotFound(err, "dataset")
	}
	return tx.Dataset(ctx, team, id)
}

// Datasets lists a team's datasets.
func (q Queries) Datasets(ctx context.Context, team string, window Window) ([]Dataset, error) {
	return q.datasets(ctx, `WHERE d.team_id = $1 AND d.id < $2 ORDER BY d.id DESC LIMIT $3`, team, window.before(), window.Limit)
}

// DatasetsNamed returns the datasets with this table name on a cluster: at most one active, and any being deleted.
func (q Queries) DatasetsNamed(ctx context.Context, clusterID, name string) ([]Dataset, error) {
	return q.datasets(ctx, `WHERE d.cluster_id = $1 AND lower(d.name) = lower($2) ORDER BY d.id`, clusterID, name)
}

func (q Queries) datasets(ctx context.Context, where string, args ...any) ([]Dataset, error) {
	list, err := many[Dataset](ctx, q, selectDataset+where, args...)
	if err != nil {
		return nil, err
	}
	return list, q.addLastRuns(ctx, list)
}

func (q Queries) addLastRuns(ctx context.Context, list []Dataset) error {
	ids, byID := make([]string, len(list)), make(map[string]*Dataset, len(list))
	for i := range list {
		ids[i], byID[list[i].ID] = list[i].ID, &list[i]
	}
	runs, err := many[Run](ctx, q, selectRun+`WHERE r.id IN (
		SELECT (SELECT id FROM runs WHERE dataset_id = wanted ORDER BY number DESC LIMIT 1) FROM unnest($1::text[]) wanted)`, ids)
	for i := range runs {
		byID[runs[i].DatasetID].LastRun = &runs[i]
	}
	return err
}

// InsertDataset adds a dataset whose Spec is version 1, and returns its id.
func (tx Tx) InsertDataset(ctx context.Context, d Dataset) (string, error) {
	id := NewID()
	err := tx.exec(ctx, `INSERT INTO datasets (id, team_id, cluster_id, name, connector, state, created_by, connection_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''))`,
		id, d.TeamID, d.ClusterID, d.Name, d.Connector, Active, d.CreatedBy, d.ConnectionID)
	if violates(err, "datasets_name") {
		return "", NameTaken(d.Name)
	}
	if err != nil {
		return "", err
	}
	_, err = tx.EnsureSpecVersion(ctx, id, d.Spec, d.CreatedBy)
	return id, err
}

// NameTaken is the error for a second dataset of one name on a cluster.
func NameTaken(name string) *problem.Error {
	return problem.New(problem.Conflict, "A dataset on this cluster is already named %s. Choose another name, or add the files to that dataset.", name).At("name")
}

// MarkDeleting frees the dataset's name and closes it to new runs.
func (tx Tx) MarkDeleting(ctx context.Context, id string) error {
	return tx.exec(ctx, `UPDATE datasets SET state = $2, next_sync_at = NULL WHERE id = $1`, id, Deleting)
}

// RecordLoad adds a successful run's rows, and sets the Spec version that later loads follow.
func (tx Tx) RecordLoad(ctx context.Context, id string, specVersion int, rows int64) error {
	return tx.exec(ctx, `UPDATE datasets SET loaded = true, rows = greatest(rows + $3, 0), spec_version = $2 WHERE id = $1`,
		id, specVersion, rows)
}

// DeleteDataset removes a dataset with its versions, runs and drafts. It returns the ids of those runs, and of the
// uploads that nothing holds any more.
func (tx Tx) DeleteDataset(ctx context.Context, id string) (runIDs, uploadIDs []string, err error) {
	if err := tx.exec(ctx, `SELECT FROM drafts WHERE dataset_id = $1 FOR UPDATE`, id); err != nil {
		return nil, nil, err
	}
	if runIDs, err = values[string](ctx, tx.Queries, `SELECT id FROM runs WHERE dataset_id = $1`, id); err != nil {
		return nil, nil, err
	}
	held, err := values[string](ctx, tx.Queries, `SELECT upload_id FROM run_uploads JOIN runs ON id = run_id WHERE dataset_id = $1
		UNION SELECT upload_id FROM draft_uploads JOIN drafts ON id = draft_id WHERE dataset_id = $1`, id)
	if err != nil {
		return nil, nil, err
	}
	if err := tx.exec(ctx, `DELETE FROM datasets WHERE id = $1`, id); err != nil {
		return nil, nil, err
	}
	uploadIDs, err = tx.DeleteUnusedUploads(ctx, held)
	return runIDs, uploadIDs, err
}

const selectSpecVersion = `SELECT version, spec, created_by, created_at FROM spec_versions `

// SpecVersion returns one version of a dataset's Spec.
func (q Queries) SpecVersion(ctx context.Context, datasetID string, version int) (SpecVersion, error) {
	return one[SpecVersion](ctx, q, "Spec version", selectSpecVersion+`WHERE dataset_id = $1 AND version = $2`, datasetID, version)
}

// SpecVersions lists up to limit versions below before, newest first.
func (q Queries) SpecVersions(ctx context.Context, datasetID string, before int64, limit int) ([]SpecVersion, error) {
	return many[SpecVersion](ctx, q, selectSpecVersion+`WHERE dataset_id = $1 AND version < $2::bigint ORDER BY version DESC LIMIT $3`,
		datasetID, before, limit)
}

// EnsureSpecVersion returns the number of the locked dataset's version that equals spec, adding it if there is none.
func (tx Tx) EnsureSpecVersion(ctx context.Context, datasetID string, spec dataset.Spec, createdBy string) (int, error) {
	version, err := value[int](ctx, tx.Queries, `SELECT coalesce(max(version), 0) FROM spec_versions
		WHERE dataset_id = $1 AND spec::text = $2::json::text`, datasetID, spec)
	if err != nil || version > 0 {
		return version, err
	}
	return value[int](ctx, tx.Queries, `INSERT INTO spec_versions (dataset_id, version, spec, created_by)
		SELECT $1::text, coalesce(max(version), 0) + 1, $2, $3 FROM spec_versions WHERE dataset_id = $1::text
		RETURNING version`, datasetID, spec, createdBy)
}

// BeingDeleted reports whether the dataset's deletion is queued or running, as opposed to not asked for or failed.
func (d Dataset) BeingDeleted() bool {
	return d.State == Deleting && d.LastRun != nil && !d.LastRun.State.Finished()
}
