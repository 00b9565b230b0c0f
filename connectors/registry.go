package connectors

import (
	"context"
	"slices"

	"decant/problem"
	"decant/wording"
)

// Registry is the connectors that a server offers, in the order in which it offers them.
type Registry []Connector

// Lookup returns the connector of a kind, or an Invalid error at "kind".
func (r Registry) Lookup(kind string) (Connector, error) {
	if i := slices.IndexFunc(r, func(c Connector) bool { return c.Kind == kind }); i >= 0 {
		return r[i], nil
	}
	kinds := make([]string, len(r))
	for i, c := range r {
		kinds[i] = c.Kind
	}
	return Connector{}, problem.New(problem.Invalid,
		"There is no source of the kind %s. The kinds are %s.", wording.Value(kind), wording.List(kinds)).At("kind")
}

// Connect looks a connector up and connects with it.
func (r Registry) Connect(ctx context.Context, kind string, values Values, env Environment) (DataSourceExplorer, error) {
	connector, err := r.Lookup(kind)
	if err != nil {
		return nil, err
	}
	return connector.Connect(ctx, values, env)
}

// Connect validates the values and opens them. Saved values go through it too, since what the Environment allows
// may have changed.
func (c Connector) Connect(ctx context.Context, values Values, env Environment) (DataSourceExplorer, error) {
	valid, err := c.Validate(values, env)
	if err != nil {
		return nil, err
	}
	explorer, err := c.Open(ctx, valid, env)
	if err != nil {
		return nil, c.Scrubber(valid).Error(err)
	}
	return explorer, nil
}
