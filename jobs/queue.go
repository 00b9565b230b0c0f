// Package jobs does the work that outlasts a request. Its jobs hold ids, never data or credentials.
package jobs

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"decant/filestore"
	"decant/ingest"
	"decant/secrets"
	"decant/store"
)

// Chores have their own queue, so that long loads do not hold them up.
const (
	runsQueue   = "runs"
	choresQueue = "chores"
)

// Resources are what the server and its workers share.
type Resources struct {
	Store  *store.Store
	Files  *filestore.Store
	Keys   *secrets.Keyring
	Logger *slog.Logger
}

// Inputs presents uploads to package ingest.
func (r Resources) Inputs(uploads []store.Upload) []ingest.Input {
	inputs := make([]ingest.Input, len(uploads))
	for i, upload := range uploads {
		inputs[i] = ingest.Input{
			Name: upload.Name, Size: upload.Size, Fingerprint: upload.Fingerprint,
			Open: func(context.Context) (ingest.File, error) {
				file, err := r.Files.Open(filestore.UploadKey(upload.ID))
				if err != nil {
					return nil, err
				}
				return file, nil
			},
		}
	}
	return inputs
}

// Queue enqueues jobs, each in the transaction that records the request for it.
type Queue struct{ client *river.Client[pgx.Tx] }

// NewQueue returns a queue that works no jobs itself.
func NewQueue(db *store.Store) (*Queue, error) {
	client, err := river.NewClient(riverpgxv5.New(db.Pool), &river.Config{Logger: slog.New(slog.DiscardHandler)})
	return &Queue{client}, err
}

// Run enqueues the job that carries out a run, and returns the id to store as the run's JobID.
func (q *Queue) Run(ctx context.Context, tx store.Tx, run store.Run) (int64, error) {
	// One attempt is enough: recovery gives a new job to any run whose job has ended without finishing it.
	inserted, err := q.client.InsertTx(ctx, tx.Pgx, runArgs{TeamID: run.TeamID, RunID: run.ID}, &river.InsertOpts{Queue: runsQueue, MaxAttempts: 1})
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// RemoveFiles enqueues the removal of these uploads' contents and these runs' rejects.
func (q *Queue) RemoveFiles(ctx context.Context, tx store.Tx, uploadIDs, runIDs []string) error {
	if len(uploadIDs)+len(runIDs) == 0 {
		return nil
	}
	_, err := q.client.InsertTx(ctx, tx.Pgx, removeFilesArgs{UploadIDs: uploadIDs, RunIDs: runIDs}, &river.InsertOpts{Queue: choresQueue})
	return err
}
