package pinot

import (
	"context"
	"net/url"
)

// StartRetention has the controller do now, for one offline table, what it otherwise does every six hours: delete
// replaced and expired segments, and drop finished lineage entries. It returns before that is done.
func (c *Client) StartRetention(ctx context.Context, table string) error {
	query := url.Values{"taskname": {"RetentionManager"}, "tableName": {table}, "type": {Offline}}
	return c.get(ctx, "tidy the lineage of table "+table, route("periodictask", "run"), query, nil)
}
