package pinot

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

// OfflineTables returns the names of the tables that have an offline half, in order.
func (c *Client) OfflineTables(ctx context.Context) ([]string, error) {
	var reply struct{ Tables []string }
	if err := c.get(ctx, "list tables", "/tables", url.Values{"type": {"offline"}}, &reply); err != nil {
		return nil, err
	}
	names := make([]string, len(reply.Tables))
	for i, name := range reply.Tables {
		names[i] = strings.TrimSuffix(name, OfflineName(""))
	}
	slices.Sort(names)
	return names, nil
}
