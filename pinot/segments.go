package pinot

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Segments returns the names of all of an offline table's segments, those that lineage hides included.
func (c *Client) Segments(ctx context.Context, table string) ([]string, error) {
	// The controller's own list of segments keeps deleted ones for some seconds on 0.11.
	ideal, err := c.view(ctx, table, idealState)
	if err == nil && ideal == nil {
		err = noSuchTable(table)
	}
	return slices.Sorted(maps.Keys(ideal)), err
}

// DeleteSegments removes segments, ignoring unknown names. Their files go seconds later, and take with them any
// segment uploaded under the same name meanwhile.
func (c *Client) DeleteSegments(ctx context.Context, table string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	// Not DELETE with a segments parameter: 0.11 ignores the parameter and empties the table.
	return c.do(ctx, call{
		purpose: "delete segments of table " + table, method: http.MethodPost, path: route("segments", OfflineName(table), "delete"), body: names,
	}, nil)
}

// SegmentMetadata is what the controller records about a segment.
type SegmentMetadata struct {
	// Bytes is the size of the archive.
	Rows, Bytes int64
	// StartTime and EndTime are inclusive, in epoch milliseconds; both are 0 without a time range.
	StartTime, EndTime int64
	CRC                string
	Custom             map[string]string
}

type storedMetadata struct {
	Rows   string `json:"segment.total.docs"`
	Bytes  string `json:"segment.size.in.bytes"`
	Start  string `json:"segment.start.time"`
	End    string `json:"segment.end.time"`
	Unit   string `json:"segment.time.unit"`
	CRC    string `json:"segment.crc"`
	Custom string `json:"custom.map"`
}

func (m storedMetadata) parse() SegmentMetadata {
	// Other tools write these records too, so what cannot be read counts as absent.
	parsed := SegmentMetadata{CRC: m.CRC}
	parsed.Rows, _ = strconv.ParseInt(m.Rows, 10, 64)
	parsed.Bytes, _ = strconv.ParseInt(m.Bytes, 10, 64)
	parsed.StartTime, parsed.EndTime = millisOf(m.Start, m.Unit), millisOf(m.End, m.Unit)
	_ = json.Unmarshal([]byte(m.Custom), &parsed.Custom)
	return parsed
}

func millisOf(count, unit string) int64 {
	n, _ := strconv.ParseInt(count, 10, 64)
	return (time.Duration(max(n, 0)) * TimeUnit(unit)).Milliseconds()
}

const parallelReads = 16

// SegmentMetadata returns the records of the named segments, leaving out those that no longer exist.
func (c *Client) SegmentMetadata(ctx context.Context, table string, names []string) (map[string]SegmentMetadata, error) {
	capabilities, err := c.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	read := c.metadataOneByOne
	if capabilities.BulkSegmentMetadata && len(names) > parallelReads {
		read = c.metadataInBulk
	}
	return read(ctx, table, names)
}

func (c *Client) metadataInBulk(ctx context.Context, table string, names []string) (map[string]SegmentMetadata, error) {
	var all map[string]storedMetadata
	if err := c.get(ctx, "describe the segments of table "+table, route("segments", table, "zkmetadata"), offlineOnly(), &all); err != nil {
		return nil, err
	}
	found := make(map[string]SegmentMetadata, len(names))
	for _, name := range names {
		if stored, ok := all[name]; ok {
			found[name] = stored.parse()
		}
	}
	return found, nil
}

func (c *Client) metadataOneByOne(ctx context.Context, table string, names []string) (map[string]SegmentMetadata, error) {
	var mutex sync.Mutex
	found := make(map[string]SegmentMetadata, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, name := range names {
		group.Go(func() error {
			var stored storedMetadata
			if err := c.get(ctx, "describe segment "+name, route("segments", OfflineName(table), name, "metadata"), nil, &stored); err != nil {
				return unlessMissing(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			found[name] = stored.parse()
			return nil
		})
	}
	return found, group.Wait()
}
