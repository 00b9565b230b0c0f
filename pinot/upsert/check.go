package upsert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/pinot"
	"decant/wording"
)

// MaxInFlight is the most requests that a check has under way, over all servers.
const MaxInFlight = 16

// DefaultCatchUp is how long a replica may take to reach the others, unless Options says otherwise.
const DefaultCatchUp = 20 * time.Second

const (
	defaultSettle = time.Second
	// keyComparisons is how many segments have their keys in memory at once.
	keyComparisons = 2
)

// Options adjust a check. The zero value holds the defaults.
type Options struct {
	// Addresses overrides, by instance name, where servers are reached.
	Addresses map[string]pinot.ServerAddress
	// Thorough also downloads snapshots that have the same fingerprint, and searches a large table for split keys.
	Thorough bool
	// KnownPartitions is how many the table had at an earlier check, or 0.
	KnownPartitions int
	// CatchUp is how long a replica may take to reach the others. Settle is the pause between two looks.
	CatchUp, Settle time.Duration
	// Progress is told each stage, as a sentence.
	Progress func(string)
}

func (o Options) withDefaults() Options {
	o.CatchUp, o.Settle = cmp.Or(o.CatchUp, DefaultCatchUp), cmp.Or(o.Settle, defaultSettle)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return o
}

// checker holds the state of one check. Its maps change only between the parallel stages.
type checker struct {
	client   *pinot.Client
	table    pinot.UpsertTable
	options  Options
	bitmaps  bool
	servers  map[string]*server
	behind   map[consumer]string
	keyTurns chan struct{}
}

// Check compares the replicas of each sealed segment, and changes nothing. A server's fault makes verdicts Unknown;
// only the controller's is an error.
func Check(ctx context.Context, client *pinot.Client, name string, options Options) (*Report, error) {
	table, err := client.UpsertTable(ctx, name)
	if err != nil {
		return nil, err
	}
	capabilities, err := client.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	placement, err := client.Placement(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	c := &checker{
		client: client, table: table, options: options.withDefaults(), bitmaps: capabilities.ValidDocBitmaps,
		servers: map[string]*server{}, behind: map[consumer]string{}, keyTurns: make(chan struct{}, keyComparisons),
	}
	defer func() {
		for _, s := range c.servers {
			s.close()
		}
	}()
	report := &Report{
		Table: table.Name, Evidence: "queries", PrimaryKey: table.PrimaryKey, Columns: append([]string{}, table.Columns[len(table.PrimaryKey):]...),
		Servers: []Server{}, Consuming: []string{}, SplitKeys: []SplitKey{}, Warnings: []string{},
	}
	if c.bitmaps {
		report.Evidence = "bitmaps"
	}
	all := layoutOf(placement)
	var sealed []placed
	for _, segment := range all {
		if segment.sealed {
			sealed = append(sealed, segment)
		} else {
			report.Consuming = append(report.Consuming, segment.name)
		}
	}
	if report.Segments, err = c.compare(ctx, sealed); err != nil {
		return nil, err
	}
	c.checkPartitions(ctx, report, all)
	c.sumUp(report)
	return report, ctx.Err()
}

func (c *checker) compare(ctx context.Context, sealed []placed) ([]Segment, error) {
	segments := make([]Segment, len(sealed))
	if len(sealed) == 0 {
		return segments, nil
	}
	c.options.Progress("Asking the servers about their segments.")
	if err := c.openServers(ctx, sealed); err != nil {
		return nil, err
	}
	live, err := c.compareLive(ctx, sealed, func() error {
		if c.bitmaps {
			c.options.Progress("Comparing snapshots.")
		}
		return c.each(ctx, len(sealed), func(i int) {
			for _, kind := range c.snapshotTypes() {
				segments[i].Snapshots = append(segments[i].Snapshots, c.compareSnapshots(ctx, sealed[i], kind))
			}
		})
	})
	if err != nil {
		return nil, err
	}
	for i, segment := range sealed {
		segments[i].Name, segments[i].Partition, segments[i].Comparison = segment.name, segment.partition, live[i]
	}
	if segments, err = c.withoutDeleted(ctx, segments); err != nil {
		return nil, err
	}
	if err := c.acquitEmpty(ctx, segments); err != nil {
		return nil, err
	}
	arrange(segments)
	return segments, c.explain(ctx, segments)
}

// withoutDeleted drops the segments that retention or compaction removed during the check.
func (c *checker) withoutDeleted(ctx context.Context, segments []Segment) ([]Segment, error) {
	if !slices.ContainsFunc(segments, func(s Segment) bool { return s.Verdict != Consistent }) {
		return segments, nil
	}
	placement, err := c.client.Placement(ctx, c.table.Name)
	return slices.DeleteFunc(segments, func(s Segment) bool { return placement.Wanted[s.Name] == nil }), err
}

func (c *checker) openServers(ctx context.Context, segments []placed) error {
	held := map[string][]string{}
	for _, segment := range segments {
		for _, id := range segment.servers {
			held[id] = append(held[id], segment.name)
		}
	}
	ids := slices.Collect(maps.Keys(held))
	for _, id := range ids {
		c.servers[id] = &server{id: id, table: c.table, bitmaps: c.bitmaps}
	}
	return c.each(ctx, len(ids), func(i int) { c.openServer(ctx, c.servers[ids[i]], held[ids[i]]) })
}

func (c *checker) liveTypes() []BitmapType {
	if c.bitmaps && c.table.DeleteColumn != "" {
		return []BitmapType{InMemory, InMemoryWithDelete}
	}
	return []BitmapType{InMemory}
}

func (c *checker) snapshotTypes() []BitmapType {
	switch {
	case !c.bitmaps:
		return nil
	case c.table.DeleteColumn != "":
		return []BitmapType{Snapshot, SnapshotWithDelete}
	default:
		return []BitmapType{Snapshot}
	}
}

// each runs count tasks, every one of which makes one request at a time.
func (c *checker) each(ctx context.Context, count int, task func(i int)) error {
	var group errgroup.Group
	group.SetLimit(MaxInFlight)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			task(i)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (c *checker) sumUp(report *Report) {
	for _, id := range slices.Sorted(maps.Keys(c.servers)) {
		entry := Server{ID: id, Fault: c.servers[id].fault()}
		if rest := c.servers[id].rest; rest != nil {
			entry.Admin, entry.Query = rest.Address.Admin, rest.Address.Query
		}
		report.Servers = append(report.Servers, entry)
	}
	for _, segment := range report.Segments {
		report.Live.add(segment.Comparison)
		if snapshot, ok := segment.WorstSnapshot(); ok {
			report.Snapshots.add(snapshot)
		}
	}
	total := wording.Count(len(report.Segments), "sealed segment", "sealed segments")
	switch live := report.Live; {
	case len(report.Segments) == 0:
		report.Verdict, report.Reason = Unknown, "The table has no sealed segment yet, and consuming ones are not judged. An exact check seals them."
	case live.Diverged > 0:
		report.Verdict, report.Reason = Diverged, fmt.Sprintf("The replicas disagree on %s of %s.", wording.Number(live.Diverged), total)
	case live.Unknown > 0:
		report.Verdict, report.Reason = Unknown, fmt.Sprintf("%s of %s could not be judged. %s", wording.Number(live.Unknown), total, report.Segments[0].Reason)
	default:
		report.Verdict, report.Reason = Consistent, fmt.Sprintf("The replicas agree on %s.", total)
	}
	if c.table.Compacted && report.Live.Diverged+report.Snapshots.Diverged > 0 {
		report.warn("Upsert compaction is set up for this table. Turn it off until the replicas agree, or it may delete rows that are still needed.")
	}
}
