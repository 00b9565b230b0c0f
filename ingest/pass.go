package ingest

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/dataset"
	"decant/inference"
)

// pass is one reading of the inputs. It is the only path from bytes to rows, for previews and builds alike.
type pass struct {
	inputs []Input
	// spec is resolved if the pass maps rows; otherwise only its Reader and its reshaping matter.
	spec    dataset.Spec
	only    map[string][]int64
	tempDir string
	// bytesPerInput, when set, makes the pass a sample.
	bytesPerInput int
	profiles      bool
	// equip, when set, has the pass map rows, and tells each lane's outlet what to keep of them.
	equip    func(*outlet, dataset.Spec) error
	progress *reporter
	part     *passPart
	// While each core has a lane, a second porter there would only take turns with the first. So it waits for coreIsFree.
	coreIsFree chan struct{}
	freeCore   func()
}

// passPart makes a pass one lane of a larger one that workers share.
type passPart struct {
	// first is the number of its first input there.
	first int
	now   time.Time
}

// lane is consecutive inputs, and what has come of them. Several porters work on it at once.
type lane struct {
	*pass
	first, end int
	// offset is added to the numbers of its inputs.
	offset  int
	profile inference.Profile
	files   []fileOutcome
	receipt Receipt
	outlet  *outlet
}

// run returns the outcome even with an error, so that the caller can release it.
func (p *pass) run(ctx context.Context) (*outcome, error) {
	result := &outcome{lanes: p.divide()}
	// A sample is small, and someone is waiting for it.
	if p.bytesPerInput == 0 {
		var bytes int64
		for _, l := range result.lanes {
			bytes += int64(l.porters(len(result.lanes))+1) / 2 * bytesPerLane
		}
		release, err := memory().claim(ctx, bytes, p.progress)
		if err != nil {
			return result, err
		}
		defer release()
	}
	now := time.Now()
	if p.part != nil {
		now = p.part.now
	}
	p.coreIsFree = make(chan struct{})
	p.freeCore = sync.OnceFunc(func() { close(p.coreIsFree) })
	if len(result.lanes) < workers() || p.part != nil {
		p.freeCore()
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, l := range result.lanes {
		group.Go(func() error { return l.run(groupCtx, now, len(result.lanes)) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return result, ctx.Err() // a reader may have dressed it up as a damaged file
	}
	return result, err
}

// divide gives each lane about the same number of bytes.
func (p *pass) divide() []*lane {
	if p.part != nil {
		return []*lane{{pass: p, end: len(p.inputs), offset: p.part.first}}
	}
	count, total := min(memory().lanes(), len(p.inputs)), totalSize(p.inputs)
	var lanes []*lane
	var before int64
	for i, input := range p.inputs {
		if len(lanes) == 0 || (len(lanes) < count && (before+input.Size/2)*int64(count) >= total*int64(len(lanes))) {
			lanes = append(lanes, &lane{pass: p, first: i})
		}
		lanes[len(lanes)-1].end, before = i+1, before+input.Size
	}
	return lanes
}

func totalSize(inputs []Input) (total int64) {
	for _, input := range inputs {
		total += input.Size
	}
	return total
}

// run reads the lane, which is one of so many, to its end.
func (l *lane) run(ctx context.Context, now time.Time, lanes int) (err error) {
	porters := make([]*porter, l.porters(lanes))
	for i := range porters {
		if porters[i], err = newPorter(l, now); err != nil {
			return err
		}
	}
	if l.equip != nil {
		l.outlet = newOutlet(l.spec)
		if err := l.equip(l.outlet, l.spec); err != nil {
			return err
		}
	}
	source := newFeed(l)
	defer source.abandon()
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range porters {
		group.Go(func() error {
			defer l.freeCore()
			if i > 0 {
				<-l.coreIsFree
			}
			return p.work(ctx, source)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range porters {
		p.handIn()
	}
	if err := checkFieldCount(&l.profile, l.inputs[l.end-1].Name); err != nil || l.outlet == nil {
		return err
	}
	return l.outlet.finish()
}

// porters gives a lane one more than its share of the cores, so that none is idle while a porter waits for its turn.
func (l *lane) porters(lanes int) int {
	const bytesPerPorter = 1 << 20
	// Reshaping can make a batch hundreds of times its size.
	if l.bytesPerInput > 0 || (memory().isSet() && len(l.spec.Mapping.Unnest)+len(l.spec.Mapping.Flatten) > 0) {
		return 1
	}
	share := max(memory().lanes()/lanes, 1)
	if l.part != nil { // other parts have the other cores
		share = 1
	}
	return int(min(int64(share), totalSize(l.inputs[l.first:l.end])/bytesPerPorter)) + 1
}
