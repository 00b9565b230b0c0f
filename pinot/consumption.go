package pinot

import (
	"context"
	"net/http"
	"net/url"
)

// Where consumption starts or resumes, when not where it left off.
const (
	Smallest = "smallest"
	Largest  = "largest"
)

// PauseConsumption asks the servers to commit their consuming segments and start no new ones. That is done when
// PauseStatus lists none.
func (c *Client) PauseConsumption(ctx context.Context, table string) error {
	return c.do(ctx, call{purpose: "pause table " + table, method: http.MethodPost, path: route("tables", table, "pauseConsumption")}, nil)
}

// ResumeConsumption goes on where each partition left off, or at its oldest message if that place is gone. It also
// restarts partitions whose consumers have given up.
func (c *Client) ResumeConsumption(ctx context.Context, table string) error {
	return c.resume(ctx, table, nil)
}

// ResumeConsumptionFrom restarts every partition that has no consuming segment at its Smallest or Largest offset.
func (c *Client) ResumeConsumptionFrom(ctx context.Context, table, offset string) error {
	return c.resume(ctx, table, url.Values{"consumeFrom": {offset}})
}

func (c *Client) resume(ctx context.Context, table string, query url.Values) error {
	return c.do(ctx, call{purpose: "resume table " + table, method: http.MethodPost, path: route("tables", table, "resumeConsumption"), query: query}, nil)
}

// ForceCommit asks the servers to seal their consuming segments and start new ones. It returns before they have.
func (c *Client) ForceCommit(ctx context.Context, table string) error {
	return c.do(ctx, call{purpose: "commit table " + table, method: http.MethodPost, path: route("tables", table, "forceCommit"), once: true}, nil)
}

// PauseStatus says whether a table has been asked to pause, and which segments still consume.
type PauseStatus struct {
	Paused    bool     `json:"pauseFlag"`
	Consuming []string `json:"consumingSegments"`
}

// PauseStatus returns that of a real-time table.
func (c *Client) PauseStatus(ctx context.Context, table string) (status PauseStatus, err error) {
	err = c.get(ctx, "report whether table "+table+" is paused", route("tables", table, "pauseStatus"), nil, &status)
	return status, err
}

// Consumer is one server's replica of a consuming segment.
type Consumer struct {
	Server string `json:"serverName"`
	// State is CONSUMING or NOT_CONSUMING.
	State string `json:"consumerState"`
	// Offsets has, by partition, the place of the next message to read, as the stream's plugin spells it.
	Offsets map[string]string `json:"partitionToOffsetMap"`
}

// ConsumingSegments returns the consumers by segment. A server that does not answer is left out.
func (c *Client) ConsumingSegments(ctx context.Context, table string) (map[string][]Consumer, error) {
	var reply struct {
		Segments map[string][]Consumer `json:"_segmentToConsumingInfoMap"`
	}
	err := c.get(ctx, "report the consumers of table "+table, route("tables", table, "consumingSegmentsInfo"), nil, &reply)
	return reply.Segments, err
}
