// Package eventhubs is the source for Azure Event Hubs, which it reads through the namespace's Kafka endpoint.
package eventhubs

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"decant/connectors"
	"decant/connectors/kafka"
	"decant/problem"
)

// Kind names the connector.
const Kind = "event-hubs"

const (
	keyConnectionString = "connection_string"
	keyEndpoint         = "kafka_endpoint"
	keyAuthority        = "ca_certificate"

	kafkaPort = "9093"
	// kafkaUser says that the password is a connection string.
	kafkaUser = "$ConnectionString"
)

// Connector describes Event Hubs.
func Connector() connectors.Connector {
	brokers, _ := kafka.Connector().Setting("brokers")
	authority, _ := kafka.Connector().Setting(keyAuthority)
	return connectors.Connector{
		Kind: Kind, Label: "Azure Event Hubs", Help: "Event hubs in a namespace of the Standard tier or above.",
		Stream: true, PathExample: "orders", Open: open, Guide: guide,
		Settings: []connectors.Setting{{
			Key: keyConnectionString, Label: "Connection string", Type: connectors.Line, Required: true, Secret: true,
			Help: "That of a shared access policy with the Listen claim, on the namespace or on one event hub.",
			Check: func(value string) string {
				_, fault := parse(value)
				return fault
			},
		}, {
			Key: keyEndpoint, Label: "Kafka endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: brokers.Check,
			Help: "Only if Decant and Pinot reach the namespace at another address than its own name and port 9093.", Example: "gateway.example.com:9093",
		}, {
			Key: keyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true, Check: authority.Check,
			Help: "The authority that issued that endpoint's certificate, in PEM form, if it is a private one.",
		}},
	}
}

func open(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	text := values[keyConnectionString]
	parsed, _ := parse(text)
	inner, err := kafka.Connector().Connect(ctx, connectors.Values{
		"brokers": cmp.Or(values[keyEndpoint], net.JoinHostPort(parsed.host, kafkaPort)), "encryption": "tls", keyAuthority: values[keyAuthority],
		"auth": "plain", "username": kafkaUser, "password": text,
	}, env)
	if err != nil {
		// The other settings have passed Kafka's own checks.
		return nil, problem.New(problem.Invalid, "Its Endpoint is not a host's name. Copy the connection string again.").At(connectors.Field(keyConnectionString))
	}
	return &explorer{kafkaSource: inner.(kafkaSource), connectionString: parsed, scrubber: connectors.NewScrubber(text, parsed.credential)}, nil
}

func guide(context.Context, connectors.Values, connectors.Environment) []connectors.Snippet {
	const policy = "--resource-group GROUP --namespace-name NAMESPACE --name decant"
	return []connectors.Snippet{{
		Title: "Make a policy that can only listen",
		Help:  "The second command prints its connection string.",
		Text: fmt.Sprintf("az eventhubs namespace authorization-rule create \\\n  %[1]s --rights Listen\n"+
			"az eventhubs namespace authorization-rule keys list \\\n  %[1]s \\\n  --query primaryConnectionString --output tsv", policy),
	}}
}
