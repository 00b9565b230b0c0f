package pinot

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"decant/problem"
)

// DeleteTable removes the offline table, its segments and, unless a realtime table shares it, its schema. It returns
// once the name can be used again, and succeeds when there is nothing to remove. A wait is announced to waiting,
// which may be nil.
func (c *Client) DeleteTable(ctx context.Context, name string, waiting func(note string)) error {
	before, err := c.traces(ctx, name)
	if err != nil {
		return err
	}
	if before.remain() {
		if err := c.askToDelete(ctx, name, url.Values{"type": {"offline"}}); err != nil {
			return err
		}
	}
	if !before.realtime {
		if err := c.deleteSchema(ctx, name); err != nil {
			return err
		}
	}
	err = Poll(ctx, c.patience.deletion, func() (bool, error) {
		traces, err := c.traces(ctx, name)
		if traces.remain() && waiting != nil {
			waiting("Waiting for Pinot to finish deleting table " + name + ".")
			waiting = nil
		}
		return !traces.remain(), err
	})
	if errors.Is(err, ErrGaveUp) {
		return deletionStuck(name)
	}
	return err
}

// askToDelete repeats a refusal that Pinot 1.5 gives when tables are created or deleted side by side.
func (c *Client) askToDelete(ctx context.Context, name string, query url.Values) error {
	const tries = 4
	for try := 1; ; try++ {
		err := unlessMissing(c.do(ctx, call{purpose: "delete table " + name, method: http.MethodDelete, path: route("tables", name), query: query}, nil))
		if err == nil || try == tries || !strings.Contains(err.Error(), "brokerResource") {
			return err
		}
	}
}

func (c *Client) deleteSchema(ctx context.Context, name string) error {
	return unlessMissing(c.do(ctx, call{purpose: "delete schema " + name, method: http.MethodDelete, path: route("schemas", name)}, nil))
}

func deletionStuck(name string) error {
	return problem.New(problem.Unavailable, "Pinot has not finished deleting table %s. Check that its servers are running, then try again.", name)
}

// traces says which parts of an offline table exist. Pinot removes the ideal state, then segments and lineage,
// then the config; the external view goes once every server has dropped its segments.
type traces struct{ config, idealState, externalView, realtime bool }

func (t traces) remain() bool { return t.config || t.idealState || t.externalView }

func (c *Client) traces(ctx context.Context, name string) (traces, error) {
	halves, err := c.halves(ctx, name)
	if err != nil {
		return traces{}, err
	}
	ideal, err := c.view(ctx, name, idealState)
	if err != nil {
		return traces{}, err
	}
	external, err := c.view(ctx, name, externalView)
	return traces{config: halves.Offline != nil, idealState: ideal != nil, externalView: external != nil, realtime: halves.Realtime != nil}, err
}
