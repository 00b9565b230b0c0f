package debezium

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"
)

// lookPatience is short, since a person waits, and a server that is being left has often gone already.
const lookPatience = 10 * time.Second

// Made implements connectors.ChangeSource.
func (e *explorer) Made(ctx context.Context, owners []string) (made []string, _ error) {
	if e.connect == nil {
		return nil, nil
	}
	look := func(noun string, list func(context.Context) ([]string, error)) error {
		ctx, cancel := context.WithTimeout(ctx, lookPatience)
		defer cancel()
		names, err := list(ctx)
		for _, owner := range owners {
			if name := (&capture{owner: owner}).name(); slices.Contains(names, name) {
				made = append(made, noun+" "+name)
			}
		}
		return err
	}
	err := cmp.Or(
		look("the replication slot", func(ctx context.Context) ([]string, error) {
			names, err := e.dialect.slots(ctx, e.db)
			return names, e.fault(ctx, err)
		}),
		look("the connector", func(ctx context.Context) (names []string, _ error) {
			err := e.connect.call(ctx, http.MethodGet, "/connectors", nil, &names)
			return names, err
		}))
	return made, err
}
