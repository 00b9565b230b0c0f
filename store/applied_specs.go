package store

import (
	"context"

	"decant/dataset"
	"decant/problem"
)

// Applied is what manifests have said of a dataset.
type Applied struct {
	// Spec is the last that was carried out, and Latest the last that was accepted.
	Spec, Latest dataset.Spec
	// RunID is the run that carries out Latest, until it has finished.
	RunID string
}

// Applied returns the zero Applied for a dataset that no manifest has named.
func (q Queries) Applied(ctx context.Context, datasetID string) (Applied, error) {
	applied, err := one[Applied](ctx, q, "applied Spec", `SELECT a.spec AS latest,
		CASE WHEN r.state <> 'succeeded' THEN a.earlier ELSE a.spec END AS spec,
		CASE WHEN r.state IN ('queued', 'running') THEN r.id::text ELSE '' END AS run_id
		FROM applied_specs a LEFT JOIN runs r ON r.id = a.run_id WHERE a.dataset_id = $1`, datasetID)
	if problem.CodeOf(err) == problem.NotFound {
		return Applied{}, nil
	}
	return applied, err
}

// SaveApplied records what a manifest says of a dataset.
func (q Queries) SaveApplied(ctx context.Context, datasetID string, applied Applied) error {
	return q.exec(ctx, `INSERT INTO applied_specs (dataset_id, spec, run_id, earlier) VALUES ($1, $2, nullif($3, ''), $4)
		ON CONFLICT (dataset_id) DO UPDATE SET spec = $2, run_id = excluded.run_id, earlier = $4`, datasetID, applied.Latest, applied.RunID, applied.Spec)
}
