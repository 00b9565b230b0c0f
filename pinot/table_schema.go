package pinot

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"decant/problem"
)

// spelling is a schema as the cluster itself writes it, in compact JSON. Releases fill in, leave out and respell
// settings each in their own way, so this is the only form in which two schemas can be compared.
type spelling string

func (s *spelling) UnmarshalJSON(data []byte) error {
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(data, &settings); err != nil {
		return err
	}
	delete(settings, "unrecognizedProperties")
	compact, err := json.Marshal(settings)
	*s = spelling(compact)
	return err
}

func (c *Client) spell(ctx context.Context, schema Schema) (spelt spelling, err error) {
	err = c.do(ctx, call{purpose: "accept schema " + schema.Name, method: http.MethodPost, path: "/schemas/validate", body: schema}, &spelt)
	return spelt, err
}

// storedSchema returns "" when there is none.
func (c *Client) storedSchema(ctx context.Context, name string) (stored spelling, err error) {
	err = c.readSchema(ctx, name, &stored)
	return stored, err
}

// claimSchema leaves schema stored under its name, unless a table uses the name or a rival is about to.
func (c *Client) claimSchema(ctx context.Context, schema Schema, wanted, stored spelling, waiting func(string)) (err error) {
	if stored == "" {
		if err = c.postSchema(ctx, schema, url.Values{"override": {"false"}}); statusOf(err) == http.StatusConflict {
			stored, err = c.storedSchema(ctx, schema.Name)
		}
	}
	if err != nil || stored == "" || stored == wanted {
		return err
	}

	waiting("Pinot has another schema named " + schema.Name + ". Checking that no table uses it.")
	if err := c.refuseBorrowedSchema(ctx, schema.Name); err != nil {
		return err
	}
	err = Poll(ctx, c.patience.rival, func() (bool, error) {
		halves, err := c.halves(ctx, schema.Name)
		if halves.exist() {
			return false, nameTaken(schema.Name)
		}
		return false, err
	})
	if !errors.Is(err, ErrGaveUp) {
		return err
	}
	if now, err := c.storedSchema(ctx, schema.Name); err != nil {
		return err
	} else if now != "" && now != stored && now != wanted {
		return nameTaken(schema.Name) // A rival has just replaced the leftover.
	}
	return c.replaceSchema(ctx, schema)
}

// refuseBorrowedSchema looks for a table of another name that uses the schema, as releases before 1.0 allow.
func (c *Client) refuseBorrowedSchema(ctx context.Context, name string) error {
	tables, err := c.Tables(ctx)
	if err != nil {
		return err
	}
	for _, table := range tables {
		halves, err := c.halves(ctx, table)
		if err != nil && problem.CodeOf(err) != problem.Forbidden {
			return err
		}
		for _, config := range []*TableConfig{halves.Offline, halves.Realtime} {
			if config != nil && table != name && config.Segments.SchemaName == name {
				return problem.New(problem.Conflict, "Table %s uses a schema named %s. Choose another name.", table, name).At("name")
			}
		}
	}
	return nil
}

// dropUnusedSchema tidies up after a refused table. If it cannot, the next creator replaces the schema.
func (c *Client) dropUnusedSchema(ctx context.Context, name string) {
	if halves, err := c.halves(ctx, name); err == nil && !halves.exist() {
		_ = c.deleteSchema(ctx, name)
	}
}

func (c *Client) postSchema(ctx context.Context, schema Schema, query url.Values) error {
	return c.do(ctx, call{purpose: "store schema " + schema.Name, method: http.MethodPost, path: "/schemas", query: query, body: schema}, nil)
}

func (c *Client) replaceSchema(ctx context.Context, schema Schema) error {
	force := url.Values{"override": {"true"}, "force": {"true"}}
	if err := c.postSchema(ctx, schema, force); statusOf(err) != http.StatusBadRequest {
		return err
	}
	// 0.11 ignores force, and takes an incompatible schema only once the old one is gone.
	if err := c.deleteSchema(ctx, schema.Name); err != nil {
		return err
	}
	return c.postSchema(ctx, schema, force)
}
