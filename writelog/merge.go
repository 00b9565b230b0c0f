package writelog

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"decant/ingest"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

const (
	// mergeRun is what merged segments record as their run, by which later merges know them.
	mergeRun = "write-api"
	// mergeEvery is how many new segments lead to a look at the table.
	mergeEvery = 8
	// crowded is how many small segments are merged even though a run must then plan again.
	crowded = 200
	// longLineage keeps the lineage, which is one ZooKeeper node, far below that node's limit of 1 MB.
	longLineage = 100
)

// merge replaces small segments of written rows with larger ones, through lineage. It gives way to every other change.
func (p Publisher) merge(ctx context.Context, client *pinot.Client, target store.WriteTarget) error {
	if err := p.settleLastMerge(ctx, client, target); err != nil {
		return err
	}
	table := target.Spec.Name
	names, err := p.chooseSegments(ctx, client, target)
	if err != nil || len(names) == 0 {
		return err
	}
	busy, err := p.Store.HasRunningRun(ctx, target.ID)
	if err != nil {
		return err
	} else if busy && len(names) < crowded {
		return errLater
	}
	_, err = ingest.Merge(ctx, client, table, names, ingest.Options{Run: mergeRun, TempDir: p.TempDir, Keeper: mergeRecord{p.Store, target.ID}, NoCopies: true})
	if errors.Is(err, publish.ErrMoved) {
		return errLater
	}
	if problem.CodeOf(err) == problem.Unverified {
		return problem.New(problem.Unverified, "Pinot did not confirm the last merge. No row is lost either way, and Decant tries again; check the cluster if this lasts.").Because(err)
	}
	return err
}

// settleLastMerge withdraws a merge that was cut short. Of one that happened it deletes the small segments, which
// Pinot would keep loaded for hours; by now, a turn later, no broker still sends queries to them.
func (p Publisher) settleLastMerge(ctx context.Context, client *pinot.Client, target store.WriteTarget) error {
	swap, err := p.Store.LastMerge(ctx, target.ID)
	if err != nil || swap == nil {
		return err
	}
	happened, err := ingest.Settle(ctx, client, *swap)
	if err == nil && happened {
		err = client.DeleteSegments(ctx, swap.Table, swap.Replaced)
	}
	if err != nil {
		return err
	}
	return p.Store.SetLastMerge(ctx, target.ID, nil)
}

func (p Publisher) chooseSegments(ctx context.Context, client *pinot.Client, target store.WriteTarget) ([]string, error) {
	table := target.Spec.Name
	holdings, err := publish.Holdings(ctx, client, table)
	if err != nil {
		return nil, err
	}
	// Asked after the holdings, so that every other segment among them is recorded and will not be uploaded again.
	underWay, err := p.Store.SegmentUnderWay(ctx, target.ID)
	if err != nil {
		return nil, err
	}
	resent, err := p.Store.ResentSegments(ctx, target.ID)
	if err != nil {
		return nil, err
	}
	lineage, err := client.Lineage(ctx, table)
	if err != nil {
		return nil, err
	}
	if len(lineage) > longLineage {
		p.warn(ctx, "a table's lineage was not tidied", client.StartRetention(ctx, table))
	}
	taken := map[string]bool{underWay: true}
	for _, entry := range lineage {
		for _, name := range entry.From {
			taken[name] = taken[name] || entry.State == pinot.InProgress
		}
	}
	return ingest.WorthMerging(slices.DeleteFunc(holdings, func(h publish.Holding) bool {
		isWritten := strings.HasPrefix(h.Name, publish.WrittenPrefix(table)) || h.Provenance != nil && h.Provenance.Run == mergeRun
		return !isWritten || taken[h.Name] || slices.Contains(resent, h.Name)
	}), target.Spec.Table), nil
}

// mergeRecord is the ingest.Keeper of a merge. A merge changes no row, so there is nothing to keep for an undo.
type mergeRecord struct {
	db        *store.Store
	datasetID string
}

func (mergeRecord) Keep(context.Context, string, io.Reader) error { return nil }

func (r mergeRecord) Intend(ctx context.Context, swap ingest.Swap) error {
	return r.db.SetLastMerge(ctx, r.datasetID, &swap)
}
