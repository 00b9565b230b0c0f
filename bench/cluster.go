package main

import (
	"context"
	"os"

	"decant/pinot"
	"decant/problem"
	"decant/sandbox"
)

// cluster is the Pinot that both sides load into.
type cluster struct {
	*pinot.Client
	controller, broker string
}

func (s *session) startCluster(ctx context.Context) (_ *cluster, err error) {
	c := &cluster{controller: s.controller, broker: s.broker}
	if c.controller == "" {
		started, err := sandbox.StartPinot(ctx, sandbox.PinotOptions{Progress: os.Stderr})
		if err != nil {
			return nil, err
		}
		s.onClose(started.Stop)
		c.controller, c.broker = started.Controller, started.Broker
	}
	c.Client, err = pinot.New(pinot.Config{Controller: c.controller, Broker: c.broker})
	return c, err
}

// newTable returns a free name. A table of that name does not outlast the session.
func (s *session) newTable(ctx context.Context, c *cluster) string {
	table := s.newName()
	s.onClose(func() error { return c.drop(context.WithoutCancel(ctx), table) })
	return table
}

func (c *cluster) drop(ctx context.Context, table string) error {
	if _, err := c.Table(ctx, table); problem.CodeOf(err) == problem.NotFound {
		return nil
	}
	return c.DeleteTable(ctx, table, func(string) {})
}

func (c *cluster) count(ctx context.Context, table string) (int, error) {
	result, err := c.Query(ctx, "SELECT count(*) FROM "+table)
	if err != nil || len(result.Rows) == 0 {
		return 0, err
	}
	rows, err := result.Rows[0][0].Int()
	return int(rows), err
}
