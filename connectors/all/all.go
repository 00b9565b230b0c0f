// Package all lists the connectors that Decant ships.
package all

import (
	"decant/connectors"
	"decant/connectors/azureblob"
	"decant/connectors/bigquery"
	"decant/connectors/debezium"
	"decant/connectors/delta"
	"decant/connectors/eventhubs"
	"decant/connectors/gcs"
	"decant/connectors/hudi"
	"decant/connectors/iceberg"
	"decant/connectors/kafka"
	"decant/connectors/kinesis"
	"decant/connectors/pubsub"
	"decant/connectors/pulsar"
	"decant/connectors/s3"
	"decant/connectors/snowflake"
	"decant/connectors/upload"
	"decant/connectors/writeapi"
)

//go:generate go run ./internal/reference ../../docs/connectors.md

// Registry returns every connector, in the order in which they are offered.
func Registry() connectors.Registry {
	return connectors.Registry{
		upload.Connector(),
		writeapi.Connector(),
		s3.Connector(),
		gcs.Connector(),
		azureblob.Connector(),
		delta.Connector(),
		iceberg.Connector(),
		hudi.Connector(),
		bigquery.Connector(),
		snowflake.Connector(),
		kafka.Connector(),
		kinesis.Connector(),
		eventhubs.Connector(),
		pulsar.Connector(),
		pubsub.Connector(),
		debezium.Postgres(),
		debezium.MySQL(),
	}
}
