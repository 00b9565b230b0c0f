package dataset

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"decant/pinot"
	"decant/stream"
)

const consumerPackage = "org.apache.pinot.plugin.stream."

func (b *streamSettings) addConsumer(access stream.Access) {
	var kind string
	switch {
	case access.Kafka != nil:
		kind, b.prefix = "kafka", "stream.kafka."
		b.addKafka(access.Kafka)
	case access.Kinesis != nil:
		kind, b.prefix = "kinesis", "stream.kinesis."
		b.addKinesis(access.Kinesis)
	}
	b.values["streamType"], b.values[b.prefix+"topic.name"], b.values[b.prefix+"consumer.type"] = kind, access.Name, "lowlevel"

	start := pinot.Smallest
	if at, isTime := b.spec.Stream.StartTime(); isTime {
		if start = at.UTC().Format("2006-01-02T15:04:05.000Z"); !b.cluster.Kafka3Plugin {
			b.faults.Add("stream.start", "Starting at a time needs Pinot 1.3 or later, and this is %s. Start at the earliest message, and filter by the time column.", b.cluster.Version)
		}
	} else if b.spec.Stream.Start == Latest {
		start = pinot.Largest
	}
	b.values[b.prefix+"consumer.prop.auto.offset.reset"] = start
}

func (b *streamSettings) needPlugin(plugin, field, purpose, otherwise string) {
	if b.cluster.lacks(plugin) {
		b.faults.Add(field, "This cluster lacks the plugin %s, which Pinot needs to %s. Install it on the controllers and servers%s.", plugin, purpose, otherwise)
	}
}

// kafkaClient returns the major version of the Kafka client whose plugin suits the cluster best.
func (c StreamCluster) kafkaClient() string {
	for _, version := range []string{"3", "4", "2"} {
		if c.has("pinot-kafka-" + version + ".0") {
			return version
		}
	}
	if c.Kafka3Plugin {
		return "3"
	}
	return "2"
}

func (b *streamSettings) addKafka(kafka *stream.Kafka) {
	client := b.cluster.kafkaClient()
	b.needPlugin("pinot-kafka-"+client+".0", "cluster_id", "read Kafka", "")
	b.values[b.prefix+"consumer.factory.class.name"] = consumerPackage + "kafka" + client + "0.KafkaConsumerFactory"
	b.values[b.prefix+"broker.list"] = strings.Join(kafka.Brokers, ",")
	b.values[b.prefix+"isolation.level"] = "read_committed"
	if kafka.Uncommitted {
		b.values[b.prefix+"isolation.level"] = "read_uncommitted"
	}
	// The client's own default would skip to the end when the next message has been deleted, and so lose the rest too.
	b.values["auto.offset.reset"] = "earliest"

	if kafka.IdleSeconds > 0 {
		millis := strconv.Itoa(kafka.IdleSeconds * 1000)
		b.values["connections.max.idle.ms"], b.values["metadata.max.age.ms"] = millis, millis
	}

	protocol := "PLAINTEXT"
	if tls := kafka.TLS; tls != nil {
		protocol = "SSL"
		b.trust("", tls.Authorities)
		if tls.Key != "" {
			b.values["ssl.keystore.type"], b.values["ssl.keystore.certificate.chain"] = "PEM", tls.Certificate
			b.setSecret("ssl.keystore.key", tls.Key, Variable{"SSL_KEYSTORE_KEY", "the client's private key, as unencrypted PKCS #8 in PEM form"})
		}
	}
	if kafka.SASL != nil {
		protocol = "SASL_" + protocol
		b.addSASL(kafka.SASL, client)
	}
	b.values["security.protocol"] = protocol
}

// trust puts certificates in the config itself, so that no file has to be copied to Pinot's machines.
func (b *streamSettings) trust(prefix, authorities string) {
	if authorities != "" {
		b.values[prefix+"ssl.truststore.type"], b.values[prefix+"ssl.truststore.certificates"] = "PEM", authorities
	}
}

func (b *streamSettings) addSASL(sasl *stream.SASL, client string) {
	const security = "org.apache.kafka.common.security."
	module, user, password, options := "scram.ScramLoginModule", "username", "password", ""
	switch sasl.Mechanism {
	case stream.Plain:
		module = "plain.PlainLoginModule"
	case stream.OAuthBearer:
		module, user, password = "oauthbearer.OAuthBearerLoginModule", "clientId", "clientSecret"
		b.values["sasl.oauthbearer.token.endpoint.url"] = sasl.TokenURL
		b.values["sasl.login.callback.handler.class"] = security + "oauthbearer.OAuthBearerLoginCallbackHandler"
		if sasl.Scope != "" {
			options = jaasOption("scope", sasl.Scope)
		}
		for _, name := range slices.Sorted(maps.Keys(sasl.Extensions)) {
			options += jaasOption(jaasText("extension_"+name), sasl.Extensions[name])
		}
		if client == "2" {
			b.faults.Add("source.connection", "The Kafka client in Pinot %s cannot fetch OAuth tokens. Use SCRAM, PLAIN or mutual TLS, or Pinot 1.3 or later.", b.cluster.Version)
		}
	}
	line := func(secret string) string {
		return security + module + " required" + jaasOption(user, sasl.User) + jaasOption(password, secret) + options + ";"
	}
	b.values["sasl.mechanism"] = string(sasl.Mechanism)
	b.setSecret("sasl.jaas.config", line(sasl.Password), Variable{"SASL_JAAS_CONFIG", line("…")}, sasl.Password)
}

func jaasOption(name, value string) string { return " " + name + "=" + jaasText(value) }

// jaasText quotes text for Java's StreamTokenizer, which Kafka reads a JAAS line with.
func jaasText(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + `"`
}

func (b *streamSettings) addKinesis(kinesis *stream.Kinesis) {
	b.needPlugin("pinot-kinesis", "cluster_id", "read Kinesis", "")
	b.values[b.prefix+"consumer.factory.class.name"] = consumerPackage + "kinesis.KinesisConsumerFactory"
	b.values["region"], b.values["shardIteratorType"] = kinesis.Region, "TRIM_HORIZON"
	// A shard answers five reads a second, so the 20 records of Pinot 0.11 would cap it at 100 a second.
	b.values["maxRecordsToFetch"] = "10000"
	if kinesis.Endpoint != "" {
		b.values["endpoint"] = kinesis.Endpoint
	}
	if kinesis.AccessKeyID != "" {
		b.setSecret("accessKey", kinesis.AccessKeyID, Variable{"ACCESS_KEY", "the access key's ID"})
		b.setSecret("secretKey", kinesis.SecretAccessKey, Variable{"SECRET_KEY", "the secret access key"})
	}
	if kinesis.RoleARN != "" {
		b.values["iamRoleBasedAccessEnabled"], b.values["roleArn"], b.values["externalId"] = "true", kinesis.RoleARN, kinesis.ExternalID
	}
	if kinesis.SessionToken != "" {
		b.faults.Add("source.connection", "Pinot cannot use temporary keys, which would expire anyway. Give the connection lasting keys or a role.")
	}
	if cmp.Or(b.spec.Stream.Start, Earliest) != Earliest {
		b.faults.Add("stream.start", "Pinot reads a Kinesis stream from its oldest record only. Start at the earliest, and filter by the time column.")
	}
}
