package pinot

import (
	"cmp"
	"context"
	"strings"
)

// SegmentState counts a segment's replicas.
type SegmentState struct {
	// Wanted is 0 for a segment that the table does not have.
	Wanted, Online, Failed int
}

// Ready reports whether every replica is online.
func (s SegmentState) Ready() bool { return s.Wanted > 0 && s.Online == s.Wanted }

// SegmentStates compares, for each of a table's segments, where it should be served with where it is.
func (c *Client) SegmentStates(ctx context.Context, table string) (map[string]SegmentState, error) {
	ideal, err := c.view(ctx, table, idealState)
	if err != nil {
		return nil, err
	}
	external, err := c.view(ctx, table, externalView)
	if err != nil {
		return nil, err
	}
	states := make(map[string]SegmentState, len(ideal))
	for segment, servers := range ideal {
		state := SegmentState{Wanted: len(servers)}
		for server := range servers {
			switch external[segment][server] {
			case "ONLINE":
				state.Online++
			case "ERROR":
				state.Failed++
			}
		}
		states[segment] = state
	}
	return states, nil
}

// Helix's two views of a table: what the controller wants, and what servers report.
const (
	idealState   = "idealstate"
	externalView = "externalview"
)

// view maps segments to servers to states. It is nil when the offline table has no such view.
func (c *Client) view(ctx context.Context, table, kind string) (map[string]map[string]string, error) {
	return c.viewOf(ctx, table, Offline, kind)
}

// SegmentFailure returns why a server could not load a segment, or "" when none says.
func (c *Client) SegmentFailure(ctx context.Context, table, segment string) (string, error) {
	var reply []struct {
		SegmentDebugInfos []struct {
			SegmentName string
			ServerState map[string]struct {
				ErrorInfo struct{ ErrorMessage, StackTrace string }
			}
		}
	}
	if err := c.get(ctx, "explain the state of table "+table, route("debug", "tables", table), offlineOnly(), &reply); err != nil {
		return "", err
	}
	for _, half := range reply {
		for _, info := range half.SegmentDebugInfos {
			for _, server := range info.ServerState {
				if reason := cmp.Or(rootCause(server.ErrorInfo.StackTrace), server.ErrorInfo.ErrorMessage); info.SegmentName == segment && reason != "" {
					return c.redact(reason), nil
				}
			}
		}
	}
	return "", nil
}

// rootCause returns the innermost exception of a Java stack trace.
func rootCause(trace string) string {
	const marker = "\nCaused by: "
	if at := strings.LastIndex(trace, marker); at >= 0 {
		trace = trace[at+len(marker):]
	}
	line, _, _ := strings.Cut(trace, "\n")
	return line
}
