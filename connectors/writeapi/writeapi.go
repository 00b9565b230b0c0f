// Package writeapi declares the source whose rows a program sends to Decant over HTTP.
package writeapi

import (
	"decant/connectors"
	"decant/connectors/upload"
)

// Kind names the connector.
const Kind = "write-api"

// Connector describes the Write API. All that can be explored of it is a draft's sample, which is an upload.
func Connector() connectors.Connector {
	connector := upload.Connector()
	connector.Kind, connector.Label, connector.PathExample = Kind, "Write API", ""
	connector.Help = "Rows that your own program sends over HTTP, as JSON, JSON Lines or CSV."
	return connector
}
