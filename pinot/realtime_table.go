package pinot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"decant/problem"
)

// Hiding returns a client on the same connections whose errors also leave out these secrets.
func (c *Client) Hiding(secrets ...string) *Client {
	hidden := slices.DeleteFunc(slices.Concat(secrets, c.secrets), func(secret string) bool { return secret == "" })
	// Longest first, since one secret may hold another.
	slices.SortStableFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	other := &Client{controller: c.controller, broker: c.broker, http: c.http, authorization: c.authorization, secrets: hidden, patience: c.patience}
	other.capabilities.Store(c.capabilities.Load())
	return other
}

// RealtimeTable returns the real-time table of that name, without its secrets, or a NotFound error.
func (c *Client) RealtimeTable(ctx context.Context, name string) (*Table, error) {
	halves, err := c.halves(ctx, name)
	if err != nil {
		return nil, err
	}
	if halves.Realtime == nil {
		return nil, problem.New(problem.NotFound, "Pinot has no real-time table named %s. It may have been deleted there.", name)
	}
	table := Table{TableConfig: *halves.Realtime}
	table.TableConfig.Name = name
	return &table, c.readSchema(ctx, cmp.Or(table.TableConfig.Segments.SchemaName, name), &table.Schema)
}

func (h halves) of(tableType string) *TableConfig {
	if tableType == Realtime {
		return h.Realtime
	}
	return h.Offline
}

// viewOf maps the segments of one half to servers to states. It is nil when that half has no such view.
func (c *Client) viewOf(ctx context.Context, table, tableType, kind string) (map[string]map[string]string, error) {
	var reply map[string]map[string]map[string]string
	err := c.get(ctx, "report the state of table "+table, route("tables", table, kind), nil, &reply)
	return reply[tableType], unlessMissing(err)
}

// awaitRealtimeGone waits until no consumer of a deleted table is left, since one would block its successor's. An
// offline half is no obstacle.
func (c *Client) awaitRealtimeGone(ctx context.Context, name string, waiting func(string)) error {
	announced := false
	err := Poll(ctx, c.patience.deletion, func() (bool, error) {
		halves, err := c.halves(ctx, name)
		if err != nil {
			return false, err
		}
		ideal, idealErr := c.viewOf(ctx, name, Realtime, idealState)
		external, externalErr := c.viewOf(ctx, name, Realtime, externalView)
		if err := cmp.Or(idealErr, externalErr); err != nil {
			return false, err
		}
		if halves.Realtime != nil && ideal != nil {
			return false, nameTaken(name)
		}
		remains := halves.Realtime != nil || ideal != nil || external != nil
		if remains && !announced {
			announced = true
			waiting("Waiting for Pinot to stop the consumers of the deleted table " + name + ".")
		}
		return !remains, nil
	})
	if errors.Is(err, ErrGaveUp) {
		return deletionStuck(name)
	}
	return err
}

// DeleteRealtimeTable removes the real-time table and, unless an offline half shares it, its schema. It returns once
// the name can be used again, and succeeds when there is nothing to remove. A wait is announced to waiting.
func (c *Client) DeleteRealtimeTable(ctx context.Context, name string, waiting func(note string)) error {
	halves, err := c.halves(ctx, name)
	if err != nil {
		return err
	}
	query := url.Values{"type": {strings.ToLower(Realtime)}, "ignoreActiveTasks": {"true"}}
	capabilities, err := c.Capabilities(ctx)
	if err == nil && (halves.Realtime != nil || !capabilities.LosesBrokerUpdates) {
		err = c.askToDelete(ctx, name, query)
	}
	if err != nil {
		return err
	}
	if err := c.awaitRealtimeGone(ctx, name, waiting); err != nil || halves.Offline != nil {
		return err
	}
	return c.deleteSchema(ctx, name)
}

// Plugins returns the names of the jars that the controller has loaded, such as pinot-avro.
func (c *Client) Plugins(ctx context.Context) ([]string, error) {
	var jars map[string]string
	if err := c.get(ctx, "read its version", "/version", nil, &jars); err != nil {
		return nil, err
	}
	names := make([]string, 0, len(jars))
	for jar := range jars {
		names = append(names, jar)
	}
	slices.Sort(names)
	return names, nil
}

// UpdateStream gives a real-time table the stream's addresses and credentials from config, and
// leaves the rest of it as it is. Only consumers that start afterwards use them.
func (c *Client) UpdateStream(ctx context.Context, config TableConfig) error {
	if err := refuseVariables(config.withoutReferences()); err != nil {
		return err
	}
	type object map[string]json.RawMessage
	// A StreamIngestionConfig would hide the secrets as it is read.
	var wanted struct {
		IngestionConfig struct {
			StreamIngestionConfig struct {
				Streams []map[string]string `json:"streamConfigMaps"`
			}
		}
	}
	var stored struct{ Realtime object }
	text, err := json.Marshal(config)
	if err := cmp.Or(err, json.Unmarshal(text, &wanted), c.get(ctx, "read table "+config.Name, route("tables", config.Name), nil, &stored)); err != nil {
		return err
	}
	var ingestion, stream object
	var streams []map[string]string
	unreadable := cmp.Or(json.Unmarshal(stored.Realtime["ingestionConfig"], &ingestion), json.Unmarshal(ingestion["streamIngestionConfig"], &stream),
		json.Unmarshal(stream["streamConfigMaps"], &streams))
	if unreadable != nil || len(wanted.IngestionConfig.StreamIngestionConfig.Streams) == 0 || len(streams) == 0 || streams[0] == nil {
		return problem.New(problem.Conflict, "Pinot's table %s no longer has the stream settings that Decant gave it. Change them in Pinot.", config.Name)
	}
	reconnect(streams[0], wanted.IngestionConfig.StreamIngestionConfig.Streams[0])
	if stream["streamConfigMaps"], err = json.Marshal(streams); err != nil {
		return err
	}
	if ingestion["streamIngestionConfig"], err = json.Marshal(stream); err != nil {
		return err
	}
	if stored.Realtime["ingestionConfig"], err = json.Marshal(ingestion); err != nil {
		return err
	}
	return c.do(ctx, call{purpose: "update table " + config.Name, method: http.MethodPut, path: route("tables", RealtimeName(config.Name)), body: stored.Realtime}, nil)
}
