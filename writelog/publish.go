package writelog

import (
	"context"

	"decant/ingest/writes"
	"decant/pinot"
	"decant/store"
)

// The bounds of one segment, which is built in memory.
const (
	segmentBatches = 20_000
	segmentBytes   = 64 << 20
)

// resentKept is how many segments stay out of merges for having been sent more than once. A copy that arrives late
// changes nothing while the table has its name, but would double the rows once a merge had deleted it.
const resentKept = 100

// publish takes one segment to Pinot. Its name and batches are committed first, so a repeat makes the same segment.
func (p Publisher) publish(ctx context.Context, client *pinot.Client, target store.WriteTarget) error {
	fresh, segment := writes.NewSegmentName(target.Spec.Name), writes.Segment{Spec: target.Spec}
	err := p.Store.InTx(ctx, func(tx store.Tx) (err error) {
		if err := tx.InsistOnDurability(ctx); err != nil {
			return err
		}
		segment.Name, err = tx.SealWrites(ctx, target.ID, fresh, segmentBatches, segmentBytes)
		if segment.Retried = segment.Name != fresh; err != nil || !segment.Retried {
			return err
		}
		return tx.NoteResentSegment(ctx, target.ID, segment.Name, resentKept)
	})
	if err != nil {
		return err
	}
	batches, err := p.Store.SealedWrites(ctx, target.ID, segment.Name)
	if err != nil {
		return err
	}
	var newFields []string
	for _, batch := range batches {
		if newFields = writes.AddFields(newFields, batch.NewFields); batch.Rows > 0 {
			segment.Packs = append(segment.Packs, batch.Data)
		}
	}
	var resent bool
	if len(segment.Packs) > 0 {
		if resent, err = segment.Deliver(ctx, client, p.TempDir); err != nil {
			return err
		}
	}
	return p.Store.InTx(ctx, func(tx store.Tx) error {
		// A merge may delete the segment once this is committed, and a repeat would then bring it back.
		if err := tx.InsistOnDurability(ctx); err != nil {
			return err
		}
		if err := tx.RecordPublishedWrites(ctx, target.ID, segment.Name, newFields); err != nil || !resent {
			return err
		}
		return tx.NoteResentSegment(ctx, target.ID, segment.Name, resentKept)
	})
}
