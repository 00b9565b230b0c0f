// Package all lists the connectors that Decant ships.
package all

import (
	"decant/connectors"
	"decant/connectors/upload"
)

//go:generate go run ./internal/reference ../../docs/connectors.md

// Registry returns every connector, in the order in which they are offered.
func Registry() connectors.Registry {
	return connectors.Registry{
		upload.Connector(),
	}
}
