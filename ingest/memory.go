package ingest

import (
	"context"
	"math"
	"runtime/debug"

	"golang.org/x/sync/semaphore"
)

// memoryBudget is the bytes that all the runs of this process may take together. Like the number of cores it is the
// runtime's to know, so that the collector keeps to the same limit that the work is sized by.
type memoryBudget int64

func memory() memoryBudget { return memoryBudget(debug.SetMemoryLimit(-1)) }

func (b memoryBudget) isSet() bool { return b != math.MaxInt64 }

// bytesPerLane covers two porters and the rows that wait to be staged.
const bytesPerLane = 48 << 20

// forBuffers leaves a quarter for garbage and for all that is small.
func (b memoryBudget) forBuffers() int64 { return int64(b) / 4 * 3 }

// fit returns how many of the wanted workers, of so many bytes each, there is room for. There always is for one.
func (b memoryBudget) fit(wanted int, each int64) int {
	return int(max(min(int64(wanted), b.forBuffers()/max(each, 1)), 1))
}

func (b memoryBudget) lanes() int { return b.fit(workers(), bytesPerLane) }

// segment returns the default bounds of a segment, which a small budget lowers until one can be built.
func (b memoryBudget) segment() (rows, bytes int64) {
	return min(defaultSegmentRows, int64(b)/192), min(defaultSegmentMB<<20, int64(b)/4)
}

// memoryShares divides the budget among the runs and parts of this process.
var memoryShares = semaphore.NewWeighted(allShares)

const allShares = 1000

// claim waits until other work leaves so many bytes. Whoever holds a claim must not wait for another.
func (b memoryBudget) claim(ctx context.Context, bytes int64, progress *reporter) (release func(), err error) {
	if !b.isSet() {
		return func() {}, nil
	}
	shares := min(bytes*allShares/max(b.forBuffers(), 1), allShares)
	if !memoryShares.TryAcquire(shares) {
		var note string
		progress.update(func(p *Progress) { note, p.Note = p.Note, "Waiting for memory that other runs hold." })
		defer progress.note(note)
		if err := memoryShares.Acquire(ctx, shares); err != nil {
			return nil, err
		}
	}
	return func() { memoryShares.Release(shares) }, nil
}
