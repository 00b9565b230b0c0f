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

// publish takes one segment to Pinot. Its name and batches are committed first, so a repeat makes the same segment.
func (p Publisher) publish(ctx context.Context, client *pinot.Client, target store.WriteTarget) error {
	fresh, segment := writes.NewSegmentName(target.Spec.Name), writes.Segment{Spec: target.Spec}
	err := p.Store.InTx(ctx, func(tx store.Tx) (err error) {
		if err := tx.InsistOnDurability(ctx); err != nil {
			return err
		}
		segment.Name, err = tx.SealWrites(ctx, target.ID, fresh, segmentBatches, segmentBytes)
		return err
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
	if segment.Retried = segment.Name != fresh; len(segment.Packs) > 0 {
		if err := segment.Deliver(ctx, client, p.TempDir); err != nil {
			return err
		}
	}
	return p.Store.InTx(ctx, func(tx store.Tx) error {
		// A merge may delete the segment once this is committed, and a repeat would then bring it back.
		if err := tx.InsistOnDurability(ctx); err != nil {
			return err
		}
		return tx.RecordPublishedWrites(ctx, target.ID, segment.Name, newFields)
	})
}
