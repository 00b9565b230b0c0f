package pinot

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// StreamSegment is a segment that Pinot made from one partition of a stream.
type StreamSegment struct {
	Name                string
	Partition, Sequence int
	// Wanted and Actual map servers to CONSUMING, ONLINE, OFFLINE or, in Actual, ERROR.
	Wanted, Actual map[string]string
}

// StreamSegments returns a real-time table's segments by partition, then oldest first. Uploaded ones are left out.
func (c *Client) StreamSegments(ctx context.Context, table string) ([]StreamSegment, error) {
	ideal, err := c.viewOf(ctx, table, Realtime, idealState)
	if err != nil {
		return nil, err
	}
	external, err := c.viewOf(ctx, table, Realtime, externalView)
	var segments []StreamSegment
	for name, servers := range ideal {
		// table__partition__sequence__created
		parts := strings.Split(name, "__")
		if len(parts) != 4 {
			continue
		}
		partition, partitionErr := strconv.Atoi(parts[1])
		sequence, sequenceErr := strconv.Atoi(parts[2])
		if partitionErr == nil && sequenceErr == nil {
			segments = append(segments, StreamSegment{Name: name, Partition: partition, Sequence: sequence, Wanted: servers, Actual: external[name]})
		}
	}
	slices.SortFunc(segments, func(a, b StreamSegment) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Sequence, b.Sequence))
	})
	return segments, err
}

// SegmentSpan is the stretch of its partition that a StreamSegment holds.
type SegmentSpan struct {
	// Start is the place of its first message. End is that after its last, and empty until the segment is sealed.
	Start, End string
	// Rows is known once it is sealed.
	Rows    int64
	Created time.Time
}

// SegmentSpan reads what the controller has recorded of a StreamSegment.
func (c *Client) SegmentSpan(ctx context.Context, table, segment string) (SegmentSpan, error) {
	var reply struct {
		Start   string `json:"segment.realtime.startOffset"`
		End     string `json:"segment.realtime.endOffset"`
		Rows    int64  `json:"segment.total.docs,string"`
		Created int64  `json:"segment.creation.time,string"`
	}
	err := c.get(ctx, "describe segment "+segment, route("segments", RealtimeName(table), segment, "metadata"), nil, &reply)
	return SegmentSpan{Start: reply.Start, End: reply.End, Rows: max(reply.Rows, 0), Created: time.UnixMilli(reply.Created).UTC()}, err
}

// ConsumerError is the last error that a server met in a segment.
type ConsumerError struct {
	Segment, Server string
	// Chain has Pinot's own message and then each exception of the stack trace, the innermost last.
	Chain []string
}

// ConsumerErrors returns the errors that servers remember for a real-time table, in the order of the segments' names.
func (c *Client) ConsumerErrors(ctx context.Context, table string) ([]ConsumerError, error) {
	var reply []struct {
		SegmentDebugInfos []struct {
			SegmentName string
			ServerState map[string]struct {
				ErrorInfo struct{ ErrorMessage, StackTrace string }
			}
		}
	}
	query := url.Values{"type": {Realtime}, "verbosity": {"1"}}
	if err := c.get(ctx, "explain the state of table "+table, route("debug", "tables", table), query, &reply); err != nil {
		return nil, err
	}
	var found []ConsumerError
	for _, half := range reply {
		for _, info := range half.SegmentDebugInfos {
			for server, state := range info.ServerState {
				if chain := c.exceptionChain(state.ErrorInfo.ErrorMessage, state.ErrorInfo.StackTrace); len(chain) > 0 {
					found = append(found, ConsumerError{Segment: info.SegmentName, Server: server, Chain: chain})
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b ConsumerError) int {
		return cmp.Or(cmp.Compare(a.Segment, b.Segment), cmp.Compare(a.Server, b.Server))
	})
	return found, nil
}

func (c *Client) exceptionChain(message, trace string) (chain []string) {
	for _, part := range append([]string{message}, strings.Split(trace, "\nCaused by: ")...) {
		line, _, _ := strings.Cut(part, "\n")
		if line = c.redact(line); line != "" {
			chain = append(chain, line)
		}
	}
	return chain
}
