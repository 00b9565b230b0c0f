// Package jobs does the work that outlasts a request. Its jobs hold ids, never data or credentials.
package jobs

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"decant/connections"
	"decant/connectors"
	"decant/dataset"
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
	// Connectors are the kinds of source.
	Connectors connectors.Registry
	// AllowAmbient lets connections use the server's own cloud identity.
	AllowAmbient bool
}

// Connections returns the way into the teams' sources.
func (r Resources) Connections() connections.Opener {
	return connections.Opener{Store: r.Store, Keys: r.Keys, Registry: r.Connectors, AllowAmbient: r.AllowAmbient}
}

// Inputs presents uploads to package ingest.
func (r Resources) Inputs(uploads []store.Upload) []ingest.Input {
	inputs := make([]ingest.Input, len(uploads))
	for i, upload := range uploads {
		inputs[i] = ingest.Input{
			Name: upload.Name, Size: upload.Size, Fingerprint: upload.Fingerprint, Stored: filestore.UploadKey(upload.ID),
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

// StartRun records a run of a locked dataset, behind its others, together with the job that will carry it out.
// previewed is the Spec that a preview resolved, or nil.
func (q *Queue) StartRun(ctx context.Context, tx store.Tx, owner store.Dataset, run store.Run, previewed *dataset.Spec) (_ store.Run, err error) {
	run.ID, run.TeamID, run.DatasetID = store.NewID(), owner.TeamID, owner.ID
	run.OriginID, run.Number = cmp.Or(run.OriginID, run.ID), 1
	if owner.LastRun != nil {
		run.Number = owner.LastRun.Number + 1
	}
	if run.Progress.Note, err = waitingFor(ctx, tx.Queries, run, owner); err != nil {
		return store.Run{}, err
	}
	if run.JobID, err = q.insertRunJob(ctx, tx, run, 0); err != nil {
		return store.Run{}, err
	}
	if err := tx.InsertRun(ctx, run, previewed); err != nil {
		return store.Run{}, err
	}
	return tx.Run(ctx, run.TeamID, run.ID)
}

func (q *Queue) insertRunJob(ctx context.Context, tx store.Tx, run store.Run, delay time.Duration) (int64, error) {
	// One attempt is enough: recovery gives a new job to any run whose job has ended without finishing it.
	options := &river.InsertOpts{Queue: runsQueue, MaxAttempts: 1}
	if delay > 0 {
		options.ScheduledAt = time.Now().Add(delay)
	}
	inserted, err := q.client.InsertTx(ctx, tx.Pgx, runArgs{TeamID: run.TeamID, RunID: run.ID}, options)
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
