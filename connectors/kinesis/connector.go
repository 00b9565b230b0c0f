// Package kinesis is the source for Amazon Kinesis Data Streams.
package kinesis

import (
	"context"
	"slices"

	"decant/connectors"
	"decant/connectors/internal/amazon"
)

// Kind names the connector.
const Kind = "kinesis"

const keyPinotEndpoint = "pinot_endpoint"

// Connector describes Kinesis.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind:        Kind,
		Label:       "Amazon Kinesis",
		Help:        "Data streams in Amazon Kinesis.",
		Settings:    slices.Concat(amazon.SignInSettings(), placeSettings(), amazon.EndpointSettings()),
		Stream:      true,
		PathExample: "orders",
		Open:        open,
		Guide:       guide,
	}
}

func placeSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: amazon.KeyRegion, Label: "Region", Type: connectors.Line, Required: true,
		Help:    "The region that holds the streams.",
		Example: "eu-west-1",
		Check:   amazon.CheckRegion,
	}, {
		Key: amazon.KeyEndpoint, Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true,
		Help:    "An address other than Amazon's usual one, such as a VPC endpoint or an emulator.",
		Example: "https://kinesis.example.com",
		Check:   connectors.CheckURL,
	}, {
		Key: keyPinotEndpoint, Label: "Endpoint for Pinot", Type: connectors.Line, Advanced: true, Address: true,
		Help:  "Only if Pinot reaches Kinesis at another address than Decant does.",
		Check: connectors.CheckURL,
	}}
}

func guide(ctx context.Context, values connectors.Values, env connectors.Environment) []connectors.Snippet {
	values = Connector().WithDefaults(values)
	region := values[amazon.KeyRegion]
	if !amazon.RegionName.MatchString(region) {
		region = "*"
	}
	allowed := []amazon.Statement{{Effect: "Allow", Action: "kinesis:ListStreams", Resource: "*"}}
	for _, action := range []string{"DescribeStreamSummary", "ListShards", "GetShardIterator", "GetRecords"} {
		allowed = append(allowed, amazon.Statement{
			Effect: "Allow", Action: "kinesis:" + action, Resource: "arn:" + amazon.Partition(region) + ":kinesis:" + region + ":*:stream/YOUR_STREAM",
		})
	}
	note := "Replace YOUR_STREAM with a stream's name, or with *. A stream encrypted with your own KMS key also needs kms:Decrypt on it."
	if values[amazon.KeyAuth] == amazon.ByRole || values[amazon.KeyAuth] == amazon.ByAmbient {
		note += " Pinot reads with the identity of its own machines, so give that the same access."
	}
	return amazon.Guide(ctx, values, env, allowed, note)
}
