package jobs

import (
	"context"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/syncs"
	"decant/pinot"
)

// minionAccess returns how Pinot reaches the files of a dataset's source. The keys go from the connection straight to Pinot.
func (w *Worker) minionAccess(a *attempt, spec dataset.Spec) func(context.Context) (pinot.S3Access, error) {
	return func(ctx context.Context) (pinot.S3Access, error) {
		source, err := w.Connections().Open(ctx, a.dataset.TeamID, a.dataset.ConnectionID)
		if err != nil {
			return pinot.S3Access{}, err
		}
		defer source.Close()
		if _, err := ingest.MinionAccess(source, spec.Source.Path); err != nil {
			return pinot.S3Access{}, err
		}
		// Only a request tells in which region the bucket is.
		if _, err := source.Sample(ctx, syncs.SelectionOf(spec)); err != nil {
			return pinot.S3Access{}, err
		}
		return ingest.MinionAccess(source, spec.Source.Path)
	}
}
