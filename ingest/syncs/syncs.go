// Package syncs makes a table follow a source: it finds what is new, changed or gone, and has ingest publish the
// difference in one step.
package syncs

import (
	"context"
	"strings"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
)

// Ledger is one dataset's memory of its syncs. Pinot alone would not do: retention deletes segments, and their files
// must not then come back. Each method is atomic and durable when it returns.
type Ledger interface {
	// Files returns the version of each file, by name. An empty version marks one whose load was begun.
	Files(ctx context.Context) (map[string]string, error)
	// SetFiles stores these versions and forgets the removed names.
	SetFiles(ctx context.Context, versions map[string]string, removed []string) error
	// Bookmark returns what SetBookmark last stored, or nil. It is opaque, and takes 8 bytes for each row that has
	// the greatest cursor value.
	Bookmark(ctx context.Context) ([]byte, error)
	SetBookmark(ctx context.Context, bookmark []byte) error
}

// Request is one sync.
type Request struct {
	Client *pinot.Client
	Source connectors.DataSourceExplorer
	// Spec is a draft until the first sync has succeeded, and then the resolved one.
	Spec   dataset.Spec
	Ledger Ledger
	// Options.Owner must be the same for all of a dataset's syncs.
	Options ingest.Options
	// Postpone, if set, takes the last write to the Ledger in place of its being made. The caller makes it together with
	// its own record of the Result, so that a crash between the two cannot leave a sync done and its receipt lost.
	Postpone func(Conclusion)
}

// Conclusion tells a Ledger that a sync is done.
type Conclusion func(context.Context, Ledger) error

func (r *Request) conclude(ctx context.Context, conclusion Conclusion) error {
	if r.Postpone == nil {
		return conclusion(context.WithoutCancel(ctx), r.Ledger)
	}
	r.Postpone(conclusion)
	return nil
}

// Result is the outcome of a sync.
type Result struct {
	*ingest.Result
	// UpToDate says that there was nothing to do. The Spec is then the Request's.
	UpToDate bool `json:"up_to_date"`
	// The counts of files, if the source has files.
	NewFiles     int `json:"new_files"`
	ChangedFiles int `json:"changed_files"`
	DeletedFiles int `json:"deleted_files"`
	// Cursor is the greatest value that has been loaded, if the dataset has a cursor.
	Cursor string `json:"cursor,omitempty"`
	// Version is the one that the table now equals, if the source has versions.
	Version string `json:"version,omitempty"`
}

// Run carries out one sync. It is safe to repeat after any failure, but two must not run at once for one dataset. As
// with ingest.Load, a Result may come with an error: one over the error budget, or one of Drift.
func Run(ctx context.Context, request Request) (*Result, error) {
	if err := request.Spec.Validate(); err != nil {
		return nil, err
	}
	request.report(ingest.Progress{Stage: ingest.Checking})
	switch source := request.Source.(type) {
	case connectors.FileSource:
		return request.syncFiles(ctx, source)
	case connectors.RowSource:
		if request.Spec.Sync.Cursor != "" {
			return request.syncByCursor(ctx, source)
		}
		return request.refresh(ctx, source)
	default:
		return nil, problem.New(problem.Invalid, "This kind of source cannot be synced.").At("source.connection")
	}
}

// SelectionOf returns the part of its connection that a Spec reads.
func SelectionOf(spec dataset.Spec) connectors.Selection {
	return connectors.Selection{Path: spec.Source.Path, Query: spec.Source.Query}
}

func (r *Request) report(progress ingest.Progress) {
	if r.Options.Progress != nil {
		r.Options.Progress(progress)
	}
}

func (r *Request) load(ctx context.Context, inputs []ingest.Input, follow ingest.Follow) (*Result, error) {
	options := r.Options
	options.Follow = &follow
	loaded, err := ingest.Load(ctx, r.Client, inputs, r.Spec, options)
	if problem.CodeOf(err) == problem.Question {
		question, _, _ := strings.Cut(err.Error(), " Answer with ")
		return nil, problem.New(problem.Question, "%s Answer in the dataset's sync settings.", question)
	}
	if loaded == nil {
		return nil, err
	}
	return &Result{Result: loaded}, err
}

// upToDate makes sure that the table is still there, since a sync must not report all well over a dropped one.
func (r *Request) upToDate(ctx context.Context) (*Result, error) {
	if err := r.requireTable(ctx); err != nil {
		return nil, err
	}
	return &Result{Result: ingest.NewResult(r.Spec), UpToDate: true}, nil
}

// requireTable is for a sync that follows an earlier one: a new table would silently lack the earlier rows.
func (r *Request) requireTable(ctx context.Context) error {
	_, err := r.Client.Table(ctx, r.Spec.Name)
	if problem.CodeOf(err) == problem.NotFound {
		return problem.New(problem.Conflict, "Table %s was deleted outside Decant, with the rows of earlier syncs; delete the dataset and create it again.", r.Spec.Name)
	}
	return err
}

func fingerprintOf(parts ...string) string {
	fingerprint := ingest.NewFingerprint()
	for _, part := range parts {
		_, _ = fingerprint.Write([]byte(part + "\x00")) // a hash takes everything
	}
	return fingerprint.String()
}
