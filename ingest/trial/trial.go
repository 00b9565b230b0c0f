// Package trial tries a table's indexes before the table exists. It loads the same rows into two scratch tables, with
// and without them, and compares the work and the answers of the queries.
package trial

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/batch"
	"decant/dataset"
	"decant/inference/workload"
	"decant/pinot"
	"decant/problem"
)

const (
	// Longest is how long a trial may take, before it removes its tables.
	Longest        = 4 * time.Minute
	removePatience = 2 * time.Minute
)

// ID names a trial's scratch tables. Record it before Run, so that Remove can be called after a crash.
type ID string

// NewID returns one that no other trial has.
func NewID() ID { return ID(strings.ToLower(rand.Text()[:12])) }

// Tables returns the names of the table without indexes and the one with them.
func (id ID) Tables() [2]string {
	return [2]string{"decant_trial_" + string(id) + "_plain", "decant_trial_" + string(id) + "_indexed"}
}

// Result compares the two tables.
type Result struct {
	// Rows is the size of the sample.
	Rows int64 `json:"rows"`
	// PlainBytes and IndexedBytes are the tables' sizes on disk.
	PlainBytes   int64        `json:"plain_bytes"`
	IndexedBytes int64        `json:"indexed_bytes"`
	Queries      []Comparison `json:"queries"`
}

// Run tries the resolved Spec's table on a sample, which has a vector for each stored column, with the Spec's queries.
// Its working files go in tempDir. It removes its tables however it ends.
func Run(ctx context.Context, client *pinot.Client, id ID, spec dataset.Spec, sample []batch.Vector, tempDir string) (_ *Result, err error) {
	queries, err := workload.ParseAll(spec.Table.Advice.Queries)
	switch {
	case err != nil:
		return nil, err
	case len(queries) == 0:
		return nil, problem.New(problem.Invalid, "There is no query to try; add one.").At("table.advice.queries")
	case len(sample) == 0 || sample[0].Rows() == 0:
		return nil, problem.New(problem.BadInput, "There are no rows to try the queries on; check that the preview shows some.")
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removePatience)
		defer cancel()
		err = cmp.Or(err, Remove(ctx, client, id))
	}()
	ctx, cancel := context.WithTimeout(ctx, Longest)
	defer cancel()
	result, err := compare(ctx, client, id, spec, queries, sample, tempDir)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, problem.New(problem.Unavailable, "The trial did not finish within %.0f minutes. Check the cluster's servers, or try fewer queries or smaller star-trees.", Longest.Minutes())
	}
	return result, err
}

func compare(ctx context.Context, client *pinot.Client, id ID, spec dataset.Spec, queries []workload.Query, sample []batch.Vector, tempDir string) (*Result, error) {
	result, tables := &Result{Rows: int64(sample[0].Rows())}, id.Tables()
	plain := spec.WithoutIndexes()
	plain.Table.Overrides = ""
	// One failure does not cancel the other: Pinot might then create its table after it had been looked for.
	var group errgroup.Group
	group.Go(func() (err error) {
		result.PlainBytes, err = loadScratch(ctx, client, scratchSpec(plain, tables[0]), sample, tempDir)
		return err
	})
	group.Go(func() (err error) {
		result.IndexedBytes, err = loadScratch(ctx, client, scratchSpec(spec, tables[1]), sample, tempDir)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, query := range queries {
		comparison, err := Compare(ctx, client, query, spec.Name, tables)
		if err != nil {
			return nil, err
		}
		result.Queries = append(result.Queries, comparison)
	}
	return result, nil
}

// Remove deletes a trial's tables. It succeeds when there are none.
func Remove(ctx context.Context, client *pinot.Client, id ID) error {
	var group errgroup.Group
	for _, table := range id.Tables() {
		group.Go(func() error { return client.DeleteTable(ctx, table, nil) })
	}
	return group.Wait()
}
