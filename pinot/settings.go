package pinot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"

	"decant/problem"
)

// Settings are the schema and the config of one half of a table, with every key that Pinot has, known to Decant or not.
// They may hold secrets.
type Settings struct{ schema, config jsonObject }

type jsonObject map[string]any

// UnmarshalJSON keeps every digit of a number.
func (o *jsonObject) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(o))
}

func (o jsonObject) child(key string) jsonObject {
	object, _ := o[key].(map[string]any)
	return object
}

func (o jsonObject) text(key string) string {
	text, _ := o[key].(string)
	return text
}

// with returns a copy that has another value at a path of keys.
func (o jsonObject) with(value any, keys ...string) map[string]any {
	object := map[string]any{}
	maps.Copy(object, o)
	if len(keys) > 1 {
		value = o.child(keys[0]).with(value, keys[1:]...)
	}
	object[keys[0]] = value
	return object
}

// Settings returns those of a table's Offline or Realtime half, or a NotFound error.
func (c *Client) Settings(ctx context.Context, table, tableType string) (Settings, error) {
	var stored map[string]jsonObject
	if err := unlessMissing(c.get(ctx, "read table "+table, route("tables", table), nil, &stored)); err != nil {
		return Settings{}, err
	}
	s := Settings{config: stored[tableType]}
	if s.config == nil {
		return s, problem.New(problem.NotFound, "Pinot has no table named %s. It may have been deleted there.", table)
	}
	return s, c.readSchema(ctx, cmp.Or(s.config.child("segmentsConfig").text("schemaName"), table), &s.schema)
}

// Spell returns a schema and a config as the cluster would keep them, with its defaults. It stores nothing.
func (c *Client) Spell(ctx context.Context, schema Schema, config TableConfig) (Settings, error) {
	var s Settings
	if err := cmp.Or(recode(schema, &s.schema), recode(config, &s.config)); err != nil {
		return s, err
	}
	s, err := c.CheckSettings(ctx, config.Name, s)
	if err != nil {
		return s, err
	}
	// Only this route spells a schema as it is stored.
	spelt, err := c.spell(ctx, schema)
	s.schema = nil
	return s, cmp.Or(err, json.Unmarshal([]byte(spelt), &s.schema))
}

func recode[From, To any](from From, to *To) error {
	text, err := json.Marshal(from)
	return cmp.Or(err, json.Unmarshal(text, to))
}

// CheckSettings has the cluster validate settings under a table's name, and returns its own spelling of them.
func (c *Client) CheckSettings(ctx context.Context, table string, s Settings) (Settings, error) {
	s, half := s.named(table), "offline"
	if s.config.text("tableType") == Realtime {
		half = "realtime"
	}
	var reply struct{ Schema, Offline, Realtime jsonObject }
	body := jsonObject{"tableName": table, "schema": s.schema, half: s.config}
	if err := c.do(ctx, call{purpose: "accept table " + table, method: http.MethodPost, path: "/tableConfigs/validate", body: body}, &reply); err != nil {
		return Settings{}, err
	}
	if reply.Offline == nil {
		reply.Offline = reply.Realtime
	}
	return Settings{schema: reply.Schema, config: reply.Offline}, nil
}

func (s Settings) named(table string) Settings {
	s.schema, s.config = s.schema.with(table, "schemaName"), s.config.with(table, "tableName")
	if s.config.child("segmentsConfig").text("schemaName") != "" {
		s.config = s.config.with(table, "segmentsConfig", "schemaName")
	}
	return s
}

// Changed returns s with what differs between base and next, and no other change. It also lists where s differs from base.
func (s Settings) Changed(base, next Settings) (Settings, []Difference) {
	var m merger
	merge := func(path string, base, next, actual map[string]any) jsonObject {
		merged, _ := m.merge(path, base, next, actual).(map[string]any)
		return merged
	}
	changed := Settings{schema: merge("schema", base.schema, next.schema, s.schema), config: merge("config", base.config, next.config, s.config)}
	return changed, m.differences
}

// Custom returns a value of the config's Metadata.
func (s Settings) Custom(key string) string {
	return s.config.child("metadata").child("customConfigs").text(key)
}

// WithCustom returns a copy with that value set.
func (s Settings) WithCustom(key, value string) Settings {
	s.config = s.config.with(value, "metadata", "customConfigs", key)
	return s
}

// UpdateTable stores settings that came from the table. The schema goes first, since the config may name its new columns.
func (c *Client) UpdateTable(ctx context.Context, table string, s Settings) error {
	if err := c.putSchema(ctx, s); err != nil {
		return err
	}
	return c.do(ctx, call{purpose: "change table " + table, method: http.MethodPut, path: route("tables", table+"_"+s.config.text("tableType")), body: s.config}, nil)
}

func (c *Client) putSchema(ctx context.Context, s Settings) error {
	name := s.schema.text("schemaName")
	return c.do(ctx, call{purpose: "change schema " + name, method: http.MethodPut, path: route("schemas", name), body: s.schema}, nil)
}

// SetCustom sets one value of an offline table's Metadata, and keeps all else.
func (c *Client) SetCustom(ctx context.Context, table, key, value string) error {
	return c.setCustomConfigs(ctx, table, map[string]string{key: value})
}

// CreateTableLike is CreateTable with the settings of another offline table.
func (c *Client) CreateTableLike(ctx context.Context, table string, s Settings, waiting func(note string)) error {
	s = s.named(table).WithCustom(creationKey, "")
	delete(s.config.child("metadata").child("customConfigs"), creationKey) // from the copy, since the new table gets its own
	var schema Schema
	var config TableConfig
	whole, err := json.Marshal(s.config)
	if err := cmp.Or(err, recode(s.schema, &schema), recode(s.config, &config)); err != nil {
		return err
	}
	config.Overrides = Patch(whole)
	if err := c.CreateTable(ctx, schema, config, waiting); err != nil {
		return err
	}
	return c.putSchema(ctx, s) // for the keys that a Schema lacks
}
