// Package publish puts built segments into a table so that queries see all of them or none, and each input once.
// All it knows is in Pinot: the lineage, and the names and records of segments. docs/pinot.md draws the states.
package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"decant/pinot"
)

// ErrAlreadyHeld is the cause of Publish's error when the table turns out to hold one of the attempt's inputs,
// though perhaps not all of them. Nothing was published; Held tells what is left to load.
var ErrAlreadyHeld = errors.New("the table already holds this input")

// Segment is a built segment's archive.
type Segment struct {
	// Name comes from the Attempt's SegmentName.
	Name, Path  string
	Bytes, Rows int64
	// Fetch, if set, stands in for Path: it brings the archive to this machine until release is called.
	Fetch func(ctx context.Context) (path string, release func(), err error)
}

// Step is a stage of publishing.
type Step string

// The steps, in order.
const (
	Uploading Step = "uploading" // counts bytes
	Loading   Step = "loading"   // counts segments whose every replica is online
	Verifying Step = "verifying" // counts segments; queries can see the load
)

// Request is one load.
type Request struct {
	Attempt  Attempt
	Segments []Segment
	// NextBuilt is set if the Segments are still being built, and so have only a Name and Rows. It waits for one more
	// to have its archive, which is then uploaded while the others are built.
	NextBuilt func(ctx context.Context) (Segment, error)
	// Replaces names segments that leave the table as Segments, which may be none, enter it. What they hold does not
	// count as held.
	Replaces []string
	// Again publishes inputs that the table holds already, unless the same run put them there.
	Again bool
	// Nulls has, for each column to check, its null rows in all the segments.
	Nulls map[string]int64
	// Deliver, if set, puts those Segments into Pinot that have no archive here, and returns all with their Rows. It
	// stops when stillOpen fails, and must not return while a segment may still arrive.
	Deliver func(ctx context.Context, stillOpen func(context.Context) error) ([]Segment, error)
	// Guard, if set, has the last word before the entry is completed.
	Guard func(ctx context.Context) error
	// Yield fails with a Conflict where the load would otherwise revert another entry on the segments to replace.
	Yield bool
	// Progress may be nil. It is called by one goroutine at a time, and never after Publish returns.
	Progress func(step Step, done, total int64)
}

// patience holds the time limits.
type patience struct {
	load    time.Duration // for one more segment to come online
	grace   time.Duration // for the reply to a request that has been sent, once the run is canceled
	cleanup time.Duration // to keep trying to take back a load, or to learn whether it completed
	lastTry time.Duration // for a busy controller to answer the try that is under way by then
	rival   time.Duration // for a rival to act on a lineage that it read before this load completed
	verify  time.Duration // for queries to see the load
}

func usualPatience() patience {
	return patience{
		load: 10 * time.Minute, grace: 10 * time.Second, cleanup: 20 * time.Second, lastTry: time.Minute,
		rival: 10 * time.Second, verify: time.Minute,
	}
}

// Publish adds the segments through a lineage entry, and returns nil once every replica is online and queries
// have confirmed their rows and nulls, and no longer find those of the replaced segments.
//
// On an error nothing is published and the uploads are removed, unless the error's code is Unverified: then the
// rows are, or may be, in the table. Canceling ctx stops the load only until its entry is completed.
func Publish(ctx context.Context, client *pinot.Client, request Request) error {
	return newPublication(client, request).run(ctx)
}

type publication struct {
	Request
	client   *pinot.Client
	table    string
	names    []string
	replaced map[string]bool
	surveyor *surveyor
	patience patience
	// endSent is set once the entry may have been completed.
	endSent bool
}

func newPublication(client *pinot.Client, request Request) *publication {
	p := &publication{Request: request, client: client, table: request.Attempt.Table, patience: usualPatience()}
	p.surveyor = newSurveyor(client, p.table)
	p.surveyor.skip = func(name string) bool { return isForeign(name) || p.Attempt.named(name) }
	p.replaced = make(map[string]bool, len(request.Replaces))
	for _, name := range request.Replaces {
		p.replaced[name] = true
	}
	for _, segment := range request.Segments {
		p.names = append(p.names, segment.Name)
	}
	return p
}

func (p *publication) run(ctx context.Context) error {
	for _, name := range p.names {
		if !p.Attempt.named(name) {
			return fmt.Errorf("segment %s was not named by this attempt", name)
		}
	}
	switch {
	case len(p.names) > 0:
		return p.publish(ctx)
	case len(p.Replaces) > 0:
		return p.removeOnly(ctx)
	default:
		return nil
	}
}

func (p *publication) publish(ctx context.Context) error {
	if err := p.refuseUsedNames(ctx); err != nil {
		return err
	}
	if failure := p.complete(ctx); failure != nil {
		if err := p.abandon(ctx, failure); err != nil {
			return err
		}
	}
	return p.verify(context.WithoutCancel(ctx))
}

// complete takes the entry from nothing to COMPLETED.
func (p *publication) complete(ctx context.Context) error {
	id, err := p.claim(ctx)
	if err != nil {
		return err
	}
	if err := p.deliver(ctx); err != nil {
		return err
	}
	if err := p.awaitOnline(ctx); err != nil {
		return err
	}
	// A rival with only some of the same inputs can be recognised only by its uploads, so look again.
	if err := p.settleRivals(ctx); err != nil {
		return err
	}
	if p.Guard != nil {
		if err := p.Guard(ctx); err != nil {
			return err
		}
	}
	return p.end(ctx, id)
}

func (p *publication) report(step Step, done, total int64) {
	if p.Progress != nil {
		p.Progress(step, done, total)
	}
}

// outlive returns a context that ends only some time after ctx does. Pinot carries out a request whether or not
// its sender waits, and the clean-up must come after it.
func outlive(ctx context.Context, by func() time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by(), cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

func (p *publication) grace() time.Duration { return p.patience.grace }
