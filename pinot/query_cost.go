package pinot

import (
	"context"
)

// QueryCost is what a broker reports of the work behind an answer.
type QueryCost struct {
	// Rows passed the filter. With a star-tree, they are its records.
	Rows int64 `json:"numDocsScanned"`
	// FilterValues were read to find those rows, and ResultValues to make the answer from them.
	FilterValues int64 `json:"numEntriesScannedInFilter"`
	ResultValues int64 `json:"numEntriesScannedPostFilter"`
	TableRows    int64 `json:"totalDocs"`
	Millis       int64 `json:"timeUsedMs"`
}

// Scanned counts the values that were read, and at least one for each row that passed.
func (c QueryCost) Scanned() int64 { return c.FilterValues + max(c.ResultValues, c.Rows) }

// TableBytes returns the size of all copies of a table on its servers' disks, with the indexes that they built.
func (c *Client) TableBytes(ctx context.Context, table string) (int64, error) {
	var reply struct{ ReportedSizeInBytes int64 }
	err := c.get(ctx, "read the size of table "+table, route("tables", table, "size"), nil, &reply)
	return reply.ReportedSizeInBytes, err
}
