package pinot

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// HasMinion reports whether a minion has joined the cluster.
func (c *Client) HasMinion(ctx context.Context) (bool, error) {
	var reply struct{ Instances []string }
	err := c.get(ctx, "list its instances", "/instances", nil, &reply)
	return slices.ContainsFunc(reply.Instances, func(name string) bool { return strings.HasPrefix(name, "Minion_") }), err
}

// ScheduleTask has the controller plan a task that a table's config lists, if there is work for one. The table's name
// has its type.
func (c *Client) ScheduleTask(ctx context.Context, table, taskType string) error {
	query := url.Values{"taskType": {taskType}, "tableName": {table}}
	return c.do(ctx, call{purpose: "schedule a task for table " + table, method: http.MethodPost, path: "/tasks/schedule", query: query, once: true}, nil)
}

// RestartSegment has the servers drop a real-time segment and take it up again, which ends an ERROR.
func (c *Client) RestartSegment(ctx context.Context, table, segment string) error {
	return c.do(ctx, call{purpose: "restart segment " + segment, method: http.MethodPost, path: route("segments", RealtimeName(table), segment, "reset"), once: true}, nil)
}
