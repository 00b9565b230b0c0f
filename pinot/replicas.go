package pinot

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/problem"
)

// UpsertTable is what a comparison of replicas needs to know about a table.
type UpsertTable struct {
	Name       string   `json:"name"`
	Mode       string   `json:"mode"`
	PrimaryKey []string `json:"primary_key"`
	// Columns has every column, the primary key's first.
	Columns      []string `json:"-"`
	DeleteColumn string   `json:"delete_column,omitempty"`
	// Compacted is true if a minion task removes the rows that are no longer valid.
	Compacted bool `json:"compacted"`
	// Hybrid is true if the table also has an offline half, in which keys are not unique.
	Hybrid bool `json:"hybrid"`
}

// UpsertTable returns the upsert table of that name, which may have its type suffix.
func (c *Client) UpsertTable(ctx context.Context, name string) (UpsertTable, error) {
	name = strings.TrimSuffix(name, "_"+Realtime)
	halves, err := c.halves(ctx, name)
	switch config := halves.Realtime; {
	case err != nil:
		return UpsertTable{}, err
	case !halves.exist():
		return UpsertTable{}, problem.New(problem.NotFound, "Pinot has no table named %s. Check the name.", name)
	case config == nil || config.Upsert == nil || config.Upsert.Mode == "NONE":
		return UpsertTable{}, problem.New(problem.Invalid,
			"Table %s is not a real-time upsert table, so every row is valid on every replica. Choose a table that keeps one row per key.", name).Because(errNotUpsert)
	}
	config := halves.Realtime
	var schema Schema
	if err := c.readSchema(ctx, cmp.Or(config.Segments.SchemaName, name), &schema); err != nil {
		return UpsertTable{}, err
	}
	table := UpsertTable{
		Name: name, Mode: config.Upsert.Mode, PrimaryKey: append([]string{}, schema.PrimaryKey...), Columns: slices.Clone(schema.PrimaryKey),
		DeleteColumn: config.Upsert.DeleteColumn, Hybrid: halves.Offline != nil,
	}
	for _, field := range schema.Fields() {
		if !slices.Contains(schema.PrimaryKey, field.Name) {
			table.Columns = append(table.Columns, field.Name)
		}
	}
	if config.Task != nil {
		for task := range config.Task.Types {
			table.Compacted = table.Compacted || strings.HasPrefix(task, "UpsertCompact")
		}
	}
	return table, nil
}

var errNotUpsert = errors.New("not an upsert table")

// UpsertTables returns the cluster's upsert tables, by name.
func (c *Client) UpsertTables(ctx context.Context) ([]UpsertTable, error) {
	var reply struct{ Tables []string }
	if err := c.get(ctx, "list tables", "/tables", map[string][]string{"type": {"realtime"}}, &reply); err != nil {
		return nil, err
	}
	slices.Sort(reply.Tables)
	tables := make([]UpsertTable, len(reply.Tables))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, name := range reply.Tables {
		group.Go(func() (err error) {
			if tables[i], err = c.UpsertTable(ctx, name); errors.Is(err, errNotUpsert) || problem.CodeOf(err) == problem.NotFound {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(tables, func(t UpsertTable) bool { return t.Name == "" }), err
}

// Placement maps each segment of a real-time table, uploaded ones too, to servers and those to its state there.
type Placement struct{ Wanted, Actual map[string]map[string]string }

// Placement returns where a real-time table's segments should be and where they are.
func (c *Client) Placement(ctx context.Context, table string) (p Placement, err error) {
	if p.Wanted, err = c.viewOf(ctx, table, Realtime, idealState); err == nil {
		p.Actual, err = c.viewOf(ctx, table, Realtime, externalView)
	}
	return p, err
}

var reloadJobID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// ReloadStreamSegment has every replica load a sealed segment of a real-time table again, and waits until all have.
func (c *Client) ReloadStreamSegment(ctx context.Context, table, segment string, patience time.Duration) error {
	var started struct{ Status string }
	request := call{purpose: "reload segment " + segment, method: http.MethodPost, path: route("segments", RealtimeName(table), segment, "reload")}
	if err := c.do(ctx, request, &started); err != nil {
		return err
	}
	job := reloadJobID.FindString(started.Status)
	if job == "" {
		return problem.New(problem.Refused, "Pinot did not say how to follow the reload of segment %s. Check the table again in a minute.", segment)
	}
	var status struct{ TotalSegmentCount, SuccessCount int }
	err := Poll(ctx, patience, func() (bool, error) {
		err := c.get(ctx, "report on the reload of segment "+segment, route("segments", "segmentReloadStatus", job), nil, &status)
		return status.SuccessCount >= status.TotalSegmentCount, err
	})
	if errors.Is(err, ErrGaveUp) {
		return problem.New(problem.Unavailable, "Only %d of %d replicas reloaded segment %s within %s. Look at the servers' logs, then check the table again.",
			status.SuccessCount, status.TotalSegmentCount, segment, patience)
	}
	return err
}
