package pinot

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// TimeUnit returns the length of one of Java's TimeUnits, such as DAYS, or 0.
func TimeUnit(name string) time.Duration {
	return map[string]time.Duration{
		"NANOSECONDS": time.Nanosecond, "MICROSECONDS": time.Microsecond, "MILLISECONDS": time.Millisecond,
		"SECONDS": time.Second, "MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": 24 * time.Hour,
	}[name]
}

// Pushes returns the table's SegmentIngestionType and SegmentIngestionFrequency, wherever it sets them.
func (c TableConfig) Pushes() (kind, frequency string) {
	var batch BatchIngestionConfig
	if c.Ingestion != nil && c.Ingestion.Batch != nil {
		batch = *c.Ingestion.Batch
	}
	return strings.ToUpper(cmp.Or(batch.SegmentIngestionType, c.Segments.PushType)), strings.ToUpper(cmp.Or(batch.SegmentIngestionFrequency, c.Segments.PushFrequency))
}

// Retention returns how old a segment's newest row may get before Pinot deletes the segment, or 0 for no limit.
func (c TableConfig) Retention() time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	unit := TimeUnit(strings.ToUpper(c.Segments.RetentionTimeUnit))
	count, _ := strconv.ParseInt(c.Segments.RetentionTimeValue, 10, 64)
	if kind, _ := c.Pushes(); kind == Refresh || unit == 0 || count <= 0 || count > int64(century/unit) {
		return 0
	}
	return time.Duration(count) * unit
}

// MoveTimeBoundary has a hybrid table's offline half answer up to its newest row. The boundary then stays there,
// whatever segments follow, until it is moved again. It needs Capabilities.MovableTimeBoundary.
func (c *Client) MoveTimeBoundary(ctx context.Context, table string) error {
	return c.do(ctx, call{purpose: "move the time boundary of table " + table, method: http.MethodPost, path: route("tables", table, "timeBoundary")}, nil)
}
