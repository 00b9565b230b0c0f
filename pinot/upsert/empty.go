package upsert

import (
	"context"
	"slices"
	"strings"
)

// acquitEmpty gives a verdict to the segments without rows, which a pause leaves in a quiet partition. A server refuses
// their bitmaps in the same words as those of a consuming segment, so the controller's record decides.
func (c *checker) acquitEmpty(ctx context.Context, segments []Segment) error {
	refused := func(r Replica) bool { return strings.Contains(r.Fault, "is not a immutable segment") }
	return c.each(ctx, len(segments), func(i int) {
		segment := &segments[i]
		if segment.Verdict != Unknown || !slices.ContainsFunc(segment.Replicas, refused) {
			return
		}
		if span, err := c.client.SegmentSpan(ctx, c.table.Name, segment.Name); err != nil || span.End == "" || span.Rows > 0 {
			return
		}
		segment.Verdict, segment.Reason, segment.Remedy, segment.Snapshots = Consistent, "The segment has no rows.", "", nil
		for j, replica := range segment.Replicas {
			if refused(replica) {
				segment.Replicas[j].Fault = ""
			}
		}
	})
}
