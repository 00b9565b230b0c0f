package dataset

import (
	"cmp"
	"encoding/csv"
	"strings"
	"unicode/utf8"

	"decant/stream"
)

// decoders has, for bare and for framed messages of each encoding, the plugin and its class.
var decoders = map[stream.Encoding]map[bool]struct{ plugin, class string }{
	stream.JSON: {
		false: {"pinot-json", "json.JSONMessageDecoder"},
		true:  {"pinot-confluent-json", "json.confluent.KafkaConfluentSchemaRegistryJsonMessageDecoder"},
	},
	stream.CSV: {false: {"pinot-csv", "csv.CSVMessageDecoder"}},
	stream.Avro: {
		false: {"pinot-avro", "avro.SimpleAvroMessageDecoder"},
		true:  {"pinot-confluent-avro", "avro.confluent.KafkaConfluentSchemaRegistryAvroMessageDecoder"},
	},
	stream.Protobuf: {
		false: {"pinot-protobuf", "protobuf.ProtoBufMessageDecoder"},
		true:  {"pinot-protobuf", "protobuf.KafkaConfluentSchemaRegistryProtoBufMessageDecoder"},
	},
}

// addDecoder also refuses a cluster that lacks the decoder, which Pinot would only notice after making the table.
func (b *streamSettings) addDecoder(registry *stream.Registry) {
	format, prop := b.spec.Stream.Format, b.prefix+"decoder.prop."
	decoder, known := decoders[format.Encoding][format.Framed]
	if !known {
		b.faults.Add("stream.format.encoding", "Pinot has no decoder for these messages. Choose JSON, Avro, Protobuf, or CSV without a Schema Registry.")
		return
	}
	if format.Framed && format.Encoding == stream.Protobuf && b.cluster.ConfluentProtobufPlugin {
		decoder.plugin = "pinot-confluent-protobuf"
	}
	b.values[b.prefix+"decoder.class.name"] = "org.apache.pinot.plugin.inputformat." + decoder.class
	b.needPlugin(decoder.plugin, "stream.format.encoding", "decode these messages", ", or write the messages as plain JSON")
	switch {
	case format.Framed:
		if !b.cluster.has("pinot-json") {
			b.table.UnseenPlugin = decoder.plugin
		}
		b.addRegistry(prop, registry)
	case format.Encoding == stream.CSV:
		delimiter := cmp.Or(format.Delimiter, ",")
		b.values[prop+"delimiter"], b.values[prop+"header"] = delimiter, csvLine(format.Header, delimiter)
	case format.Encoding == stream.Avro:
		b.values[prop+"schema"] = format.Schema
	case format.Encoding == stream.Protobuf:
		b.values[prop+"descriptorFile"] = b.spec.Stream.DescriptorFile
		if format.MessageType != "" {
			b.values[prop+"protoClassName"] = format.MessageType
		}
		if b.spec.Stream.DescriptorFile == "" {
			b.faults.Add("stream.descriptor_file", "Pinot reads bare Protobuf by a descriptor file. Download the one that Decant compiles from the .proto text, in the draft's Reader step, "+
				"put it where every server can read it, and give its address, such as s3://bucket/events.desc or file:///etc/pinot/events.desc.")
		}
	}
}

func (b *streamSettings) addRegistry(prefix string, registry *stream.Registry) {
	if registry == nil {
		b.faults.Add("source.connection", "These messages name their schemas by id. Add the Schema Registry's address to the connection.")
		return
	}
	b.values[prefix+"schema.registry.rest.url"] = registry.URL
	if b.trust(prefix+"schema.registry.", registry.Authorities); registry.Authorities != "" {
		b.values[prefix+"schema.registry.ssl.protocol"] = "TLS" // Pinot fills in no default here
	}
	if registry.User != "" {
		b.values[prefix+"basic.auth.credentials.source"] = "USER_INFO"
		b.setSecret(prefix+"basic.auth.user.info", registry.User+":"+registry.Password,
			Variable{"REGISTRY_USER_INFO", "the Schema Registry's user and password, as " + registry.User + ":…"}, registry.Password)
	}
}

func csvLine(fields []string, delimiter string) string {
	var line strings.Builder
	writer := csv.NewWriter(&line)
	writer.Comma, _ = utf8.DecodeRuneInString(delimiter)
	_ = writer.WriteAll([][]string{fields}) // the sample was decoded with this delimiter
	return strings.TrimSuffix(line.String(), "\n")
}
