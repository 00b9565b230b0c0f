package writes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// onlinePatience is short, since giving up only shows the problem: the segment is looked at again.
const onlinePatience = 20 * time.Second

// NewSegmentName returns a name that no segment has had. Its end is hexadecimal, because Pinot takes the folder of a segment
// whose name ends in "v3" for the v3 folder inside it, and then cannot load the segment.
func NewSegmentName(table string) string {
	return fmt.Sprintf("%s%s_%016x", publish.WrittenPrefix(table), time.Now().UTC().Format("20060102T150405"), rand.Uint64())
}

// Segment is packs that become queryable together. Its name must stand for these packs for ever.
type Segment struct {
	Name  string
	Spec  dataset.Spec
	Packs [][]byte
	// Retried says that an earlier Deliver may have got some way.
	Retried bool
}

// Deliver uploads the segment and returns once a server answers for it. It needs no lineage entry, so nothing that
// holds one can delay it. It is safe to repeat, also by two workers at once: the name makes it the same segment.
// resent says that this call sent it more than once, so that a copy may still be on its way.
func (s Segment) Deliver(ctx context.Context, client *pinot.Client, tempDir string) (resent bool, err error) {
	uploaded, err := s.wasUploaded(ctx, client)
	if err == nil && !uploaded {
		resent, err = s.upload(ctx, client, tempDir)
	}
	if err != nil {
		return resent, err
	}
	return resent, s.awaitServer(ctx, client)
}

// wasUploaded also finds a segment that a backfill has replaced and deleted, which an upload would bring back.
func (s Segment) wasUploaded(ctx context.Context, client *pinot.Client) (bool, error) {
	if !s.Retried {
		return false, nil
	}
	names, err := client.Segments(ctx, s.Spec.Name)
	if err != nil || slices.Contains(names, s.Name) {
		return err == nil, err
	}
	return s.wasReplaced(ctx, client)
}

// wasReplaced asks the lineage, which knows of any tool's work for some hours, and then the records of Decant's backfills.
func (s Segment) wasReplaced(ctx context.Context, client *pinot.Client) (bool, error) {
	lineage, err := client.Lineage(ctx, s.Spec.Name)
	if err != nil || slices.ContainsFunc(lineage, func(entry pinot.LineageEntry) bool {
		return entry.State == pinot.Completed && slices.Contains(entry.From, s.Name)
	}) {
		return err == nil, err
	}
	holdings, err := publish.Holdings(ctx, client, s.Spec.Name)
	return slices.ContainsFunc(holdings, func(h publish.Holding) bool { return h.Succeeds(s.Name) }), err
}

func (s Segment) upload(ctx context.Context, client *pinot.Client, tempDir string) (resent bool, err error) {
	file, err := os.CreateTemp(tempDir, "decant-written-")
	if err != nil {
		return false, problem.New(problem.Unavailable, "The worker cannot write to its data folder. Make room there.").Because(err)
	}
	defer os.Remove(file.Name())
	summary, err := s.write(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return false, err
	}
	var copies atomic.Int32
	err = client.UploadSegment(ctx, s.Spec.Name, file.Name(), func(sent int64) {
		if sent == summary.Bytes {
			copies.Add(1)
		}
	})
	return copies.Load() > 1, err
}

func (s Segment) write(file *os.File) (segment.Summary, error) {
	columns := s.Spec.Mapping.Stored()
	vectors := dataset.EmptyVectors(columns)
	for _, pack := range s.Packs {
		if err := unpack(pack, columns, vectors); err != nil {
			return segment.Summary{}, err
		}
	}
	var order []int32
	if i := slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Name == s.Spec.Table.SortedColumn }); i >= 0 {
		order = columns[i].Segment().SortOrder(&vectors[i])
	}
	var writer segment.Writer
	writer.Start(segment.Meta{Name: s.Name, Table: s.Spec.Name, TimeColumn: s.Spec.Table.Time()})
	var sorted batch.Vector
	for i, column := range s.Spec.SegmentColumns() {
		vector := &vectors[i]
		if order != nil {
			sorted.Reset(vector.Type, vector.MultiValue)
			sorted.Gather(vector, order)
			vector = &sorted
		}
		if err := writer.Add(column, vector); err != nil {
			return segment.Summary{}, err
		}
	}
	return writer.Finish(file)
}

// awaitServer asks for one replica only, so that writes go on while a server of several is down.
func (s Segment) awaitServer(ctx context.Context, client *pinot.Client) error {
	err := pinot.Poll(ctx, onlinePatience, func() (bool, error) {
		states, err := client.SegmentStates(ctx, s.Spec.Name)
		state := states[s.Name]
		if err == nil && state.Wanted == 0 {
			return s.wasReplaced(ctx, client) // if it was only deleted, the next Deliver uploads it again
		}
		if err != nil || state.Failed < state.Wanted {
			return state.Online > 0, err
		}
		reason, _ := client.SegmentFailure(ctx, s.Spec.Name, s.Name) // the failure counts even without its reason
		return false, problem.New(problem.Refused, "No Pinot server could load segment %s: %s. Mend that, then reset the segment in Pinot.",
			s.Name, cmp.Or(reason, "none gave a reason"))
	})
	if errors.Is(err, pinot.ErrGaveUp) {
		return problem.New(problem.Unavailable, "No Pinot server has loaded the newest segment. Check that the servers of table %s are running and have room.", s.Spec.Name)
	}
	return err
}
