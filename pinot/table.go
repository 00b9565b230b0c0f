package pinot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"decant/problem"
)

// Table is an offline table as the cluster holds it.
type Table struct {
	Schema      Schema
	TableConfig TableConfig
	// Hybrid says that the table also has a real-time half.
	Hybrid bool
}

// Tables returns the names of the cluster's tables, without type suffixes.
func (c *Client) Tables(ctx context.Context) ([]string, error) {
	var reply struct{ Tables *[]string }
	if err := c.get(ctx, "list tables", "/tables", nil, &reply); err != nil {
		return nil, err
	}
	if reply.Tables == nil {
		return nil, notPinot(c.controller).Because(errNotJSON)
	}
	return *reply.Tables, nil
}

// Table returns the offline table of that name, or a NotFound error.
func (c *Client) Table(ctx context.Context, name string) (*Table, error) {
	halves, err := c.halves(ctx, name)
	if err != nil {
		return nil, err
	}
	if halves.Offline == nil {
		return nil, noSuchTable(name)
	}
	config := *halves.Offline
	config.Name = name
	var schema *Schema
	if err := c.readSchema(ctx, cmp.Or(config.Segments.SchemaName, name), &schema); err != nil {
		return nil, err
	}
	if schema == nil {
		return nil, problem.New(problem.Conflict, "Table %s has no schema in Pinot. Add its schema, or delete the table.", name)
	}
	return &Table{Schema: *schema, TableConfig: config, Hybrid: halves.Realtime != nil}, nil
}

func noSuchTable(name string) error {
	return problem.New(problem.NotFound, "Pinot has no offline table named %s. Check the name, or create the table first.", name)
}

// halves holds the configs stored under one name.
type halves struct {
	Offline  *TableConfig `json:"OFFLINE"`
	Realtime *TableConfig `json:"REALTIME"`
}

func (h halves) exist() bool { return h.Offline != nil || h.Realtime != nil }

func (c *Client) halves(ctx context.Context, name string) (halves, error) {
	// A 404 means a missing table only if it comes from a controller.
	if _, err := c.Capabilities(ctx); err != nil {
		return halves{}, err
	}
	var reply halves
	err := c.get(ctx, "read table "+name, route("tables", name), nil, &reply)
	return reply, unlessMissing(err)
}

// readSchema leaves reply as it is when there is no such schema.
func (c *Client) readSchema(ctx context.Context, name string, reply any) error {
	return unlessMissing(c.get(ctx, "read schema "+name, route("schemas", name), nil, reply))
}

func unlessMissing(err error) error {
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// Validate has the cluster check a schema and table config together, storing nothing. A setting that the release
// does not know is an error, although Pinot would only ignore it.
func (c *Client) Validate(ctx context.Context, schema Schema, config TableConfig) error {
	if err := cmp.Or(refuseVariables(config.withoutReferences()), c.checkTenants(ctx, config.Tenants)); err != nil {
		return err
	}
	pair := struct {
		TableName string       `json:"tableName"`
		Schema    Schema       `json:"schema"`
		Offline   *TableConfig `json:"offline,omitempty"`
		Realtime  *TableConfig `json:"realtime,omitempty"`
	}{config.Name, schema, &config, nil}
	if config.Type == Realtime {
		pair.Offline, pair.Realtime = nil, &config
	}
	var reply struct {
		UnrecognizedProperties map[string]json.RawMessage
		Offline, Realtime      json.RawMessage
	}
	err := c.do(ctx, call{purpose: "accept table " + config.Name, method: http.MethodPost, path: "/tableConfigs/validate", body: pair}, &reply)
	if err != nil {
		return c.explainMisfit(ctx, c.controller, err)
	}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(reply.UnrecognizedProperties)), defaultableSetting.MatchString)
	if unknown = append(unknown, droppedKeys(config, append(reply.Offline, reply.Realtime...))...); len(unknown) > 0 {
		return problem.New(problem.Refused, "This release of Pinot does not know the settings %s. Leave them out, or upgrade Pinot.",
			strings.Join(unknown, ", ")).At("table.overrides")
	}
	return nil
}

// Pinot also calls a column's setting unrecognized when its value is the default.
var defaultableSetting = regexp.MustCompile(`^/schema/\w+/\d+/(singleValueField|maxLength|defaultNullValue)$`)

var variable = regexp.MustCompile(`(?s)^\$\{.*\}$`)

// refuseVariables keeps text from being read as the name of one of the cluster's environment variables, which
// would make the table unreadable or show that variable's value.
func refuseVariables(config TableConfig) error {
	text, err := json.Marshal(config)
	if err != nil {
		return fmt.Errorf("encode the table config: %w", err)
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if value, ok := token.(string); ok && variable.MatchString(value) {
			return problem.New(problem.Invalid, "The config of table %s has a value of the form ${...}, which Pinot would replace with an environment variable. Spell it another way.", config.Name)
		}
	}
	return nil
}
