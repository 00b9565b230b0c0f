package pinot

import (
	"cmp"
	"context"
	"net/http"
	"slices"
)

// LineageState is the state of a LineageEntry.
type LineageState string

// The states. Queries see an entry's To only while it is Completed, and its From only while it is not.
const (
	InProgress LineageState = "IN_PROGRESS"
	Completed  LineageState = "COMPLETED"
	Reverted   LineageState = "REVERTED"
)

// LineageEntry is one all-or-nothing exchange of segments.
type LineageEntry struct {
	ID    string       `json:"-"`
	State LineageState `json:"state"`
	// Timestamp is the controller's clock, in epoch milliseconds, at the last change of State.
	Timestamp int64    `json:"timestamp"`
	From      []string `json:"segmentsFrom"`
	To        []string `json:"segmentsTo"`
}

// Lineage returns a table's entries, oldest first. Pinot drops finished ones every few hours.
func (c *Client) Lineage(ctx context.Context, table string) ([]LineageEntry, error) {
	var reply struct{ LineageEntries map[string]LineageEntry }
	if err := c.get(ctx, "read the lineage of table "+table, route("segments", table, "lineage"), offlineOnly(), &reply); err != nil {
		return nil, err
	}
	entries := make([]LineageEntry, 0, len(reply.LineageEntries))
	for id, entry := range reply.LineageEntries {
		entry.ID = id
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b LineageEntry) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.ID, b.ID))
	})
	return entries, nil
}

// StartReplace opens an entry that will show to in place of from, and returns its id. It never asks Pinot to clean
// up overlapping entries, which may be anyone's.
//
// It is sent once, as are EndReplace and RevertReplace. Their refusals give no reason and a reply can be lost, so
// after any error read the Lineage and act on the entry's state.
func (c *Client) StartReplace(ctx context.Context, table string, from, to []string) (string, error) {
	lists := struct {
		From []string `json:"segmentsFrom"`
		To   []string `json:"segmentsTo"`
	}{append([]string{}, from...), to}
	var reply struct{ SegmentLineageEntryID string }
	err := c.do(ctx, call{
		purpose: "begin a load into table " + table, method: http.MethodPost,
		path: route("segments", table, "startReplaceSegments"), query: offlineOnly(), body: lists, once: true,
	}, &reply)
	return reply.SegmentLineageEntryID, err
}

// EndReplace completes an entry whose new segments are online. Queries see the change a moment later.
func (c *Client) EndReplace(ctx context.Context, table, id string) error {
	query := offlineOnly()
	query.Set("segmentLineageEntryId", id)
	return c.do(ctx, call{
		purpose: "complete a load into table " + table, method: http.MethodPost,
		path: route("segments", table, "endReplaceSegments"), query: query, once: true,
	}, nil)
}

// RevertReplace takes an entry back, even a completed one, and deletes its new segments. Their names must never
// be used again.
func (c *Client) RevertReplace(ctx context.Context, table, id string) error {
	query := offlineOnly()
	query.Set("segmentLineageEntryId", id)
	query.Set("forceRevert", "true")
	return c.do(ctx, call{
		purpose: "take back a load into table " + table, method: http.MethodPost,
		path: route("segments", table, "revertReplaceSegments"), query: query, once: true,
	}, nil)
}
