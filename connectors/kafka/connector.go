// Package kafka is the source for Apache Kafka, Confluent and the services that speak Kafka's protocol.
package kafka

import (
	"slices"

	"decant/connectors"
)

// Kind names the connector.
const Kind = "kafka"

// The keys of the settings.
const (
	keyService           = "service"
	keyBrokers           = "brokers"
	keyAPIKey            = "api_key"
	keyAPISecret         = "api_secret"
	keyEncryption        = "encryption"
	keyAuthority         = "ca_certificate"
	keyCertificate       = "client_certificate"
	keyKey               = "client_key"
	keyKeyPassword       = "client_key_password"
	keyAuth              = "auth"
	keyUser              = "username"
	keyPassword          = "password"
	keyTokenURL          = "token_url"
	keyClientID          = "client_id"
	keyClientSecret      = "client_secret"
	keyScope             = "scope"
	keyExtensions        = "extensions"
	keyRegistry          = "registry_url"
	keyRegistryUser      = "registry_username"
	keyRegistryPassword  = "registry_password"
	keyRegistryAuthority = "registry_ca_certificate"
	keyPinotBrokers      = "pinot_brokers"
	keyPinotRegistry     = "pinot_registry_url"
	keyIsolation         = "isolation"
)

// The choices. Those of keyAuth are otherwise the mechanisms' names in lower case.
const (
	anyKafka       = "kafka"
	confluentCloud = "confluent_cloud"

	none      = "none"
	serverTLS = "tls"
	mutualTLS = "mutual_tls"

	byPlain    = "plain"
	bySCRAM256 = "scram-sha-256"
	bySCRAM512 = "scram-sha-512"
	byOAuth    = "oauthbearer"

	readCommitted   = "read_committed"
	readUncommitted = "read_uncommitted"
)

// Connector describes Kafka.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind:        Kind,
		Label:       "Kafka and Confluent",
		Help:        "Topics in Apache Kafka, Confluent Cloud, or a service that speaks Kafka's protocol.",
		Settings:    slices.Concat(placeSettings(), encryptionSettings(), signInSettings(), registrySettings(), pinotSettings()),
		Stream:      true,
		PathExample: "orders",
		Open:        open,
		Paste: &connectors.Paste{
			Label: "Paste a client properties file",
			Help:  "A client.properties for Java or librdkafka, such as Confluent Cloud gives you. Leave it here until you save: its secrets are read then, and the text is not kept.",
			Read:  readProperties,
		},
	}
}

func when(key string, values ...string) *connectors.Condition {
	return &connectors.Condition{Key: key, Values: values}
}

func placeSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyService, Label: "Service", Type: connectors.OneOf, Required: true, Default: anyKafka, Address: true,
		Help:    "Confluent Cloud stands for TLS with SASL PLAIN. To sign in there by OAuth, choose the other.",
		Choices: []connectors.Choice{{Value: anyKafka, Label: "Any Kafka"}, {Value: confluentCloud, Label: "Confluent Cloud"}},
	}, {
		Key: keyBrokers, Label: "Bootstrap servers", Type: connectors.Line, Required: true, Address: true,
		Help:    "One or more brokers as host:port, with commas between them.",
		Example: "kafka-1.example.com:9092,kafka-2.example.com:9092",
		Check:   checkBrokers,
	}, {
		Key: keyAPIKey, Label: "API key", Type: connectors.Line, Required: true, When: when(keyService, confluentCloud),
		Help: "A key of the Kafka cluster itself, not a Cloud API key.",
	}, {
		Key: keyAPISecret, Label: "API secret", Type: connectors.Line, Required: true, Secret: true, When: when(keyService, confluentCloud),
		Help: "The secret that came with the key.",
	}}
}

func encryptionSettings() []connectors.Setting {
	mutual := when(keyEncryption, mutualTLS)
	return []connectors.Setting{{
		Key: keyEncryption, Label: "Encryption", Type: connectors.OneOf, Required: true, Default: none, Address: true, When: when(keyService, anyKafka),
		Help: "TLS is for a listener whose protocol is SSL or SASL_SSL.",
		Choices: []connectors.Choice{
			{Value: none, Label: "None"}, {Value: serverTLS, Label: "TLS"}, {Value: mutualTLS, Label: "Mutual TLS, with a client certificate"},
		},
	}, {
		Key: keyAuthority, Label: "CA certificate", Type: connectors.Paragraph, Address: true, When: when(keyEncryption, serverTLS, mutualTLS),
		Help:  "The authority that issued the brokers' certificates, in PEM form, if it is a private one.",
		Check: checkCertificates,
	}, {
		Key: keyCertificate, Label: "Client certificate", Type: connectors.Paragraph, Required: true, When: mutual,
		Help:  "In PEM form, followed by any intermediate certificates.",
		Check: checkCertificates,
	}, {
		Key: keyKey, Label: "Client key", Type: connectors.Paragraph, Required: true, Secret: true, When: mutual,
		Help: "The certificate's private key, in PEM form.",
	}, {
		Key: keyKeyPassword, Label: "Password of the client key", Type: connectors.Line, Secret: true, Verbatim: true, When: mutual,
		Help: "Only if the key is encrypted.",
	}}
}

func signInSettings() []connectors.Setting {
	withPassword, withToken := when(keyAuth, byPlain, bySCRAM256, bySCRAM512), when(keyAuth, byOAuth)
	return []connectors.Setting{{
		Key: keyAuth, Label: "Sign in with", Type: connectors.OneOf, Required: true, Default: none, When: when(keyService, anyKafka),
		Help: "The SASL mechanism, for a listener whose protocol is SASL_PLAINTEXT or SASL_SSL.",
		Choices: []connectors.Choice{
			{Value: none, Label: "Nothing"}, {Value: byPlain, Label: "PLAIN"}, {Value: bySCRAM256, Label: "SCRAM-SHA-256"},
			{Value: bySCRAM512, Label: "SCRAM-SHA-512"}, {Value: byOAuth, Label: "OAUTHBEARER"},
		},
	}, {
		Key: keyUser, Label: "User name", Type: connectors.Line, Required: true, When: withPassword,
		Help: "It needs the rights to describe and to read the topic, and none on any consumer group.",
	}, {
		Key: keyPassword, Label: "Password", Type: connectors.Line, Required: true, Secret: true, Verbatim: true, When: withPassword,
		Help: "The user's password.",
	}, {
		Key: keyTokenURL, Label: "Token endpoint", Type: connectors.Line, Required: true, Address: true, When: withToken,
		Help:    "Where the client ID and secret are traded for a token. Pinot must reach it too.",
		Example: "https://login.example.com/oauth2/token",
		Check:   checkTokenURL,
	}, {
		Key: keyClientID, Label: "Client ID", Type: connectors.Line, Required: true, When: withToken,
		Help: "That of a client with the client credentials grant.",
	}, {
		Key: keyClientSecret, Label: "Client secret", Type: connectors.Line, Required: true, Secret: true, When: withToken,
		Help: "The client's secret.",
	}, {
		Key: keyScope, Label: "Scope", Type: connectors.Line, When: withToken,
		Help: "The scope to ask for, if the identity provider needs one.",
	}, {
		Key: keyExtensions, Label: "SASL extensions", Type: connectors.Line, When: withToken,
		Help:    "Pairs that go with the token, with commas between them.",
		Example: "logicalCluster=lkc-abc123,identityPoolId=pool-4x5y",
		Check: func(value string) string {
			if _, ok := parseExtensions(value); !ok {
				return "Enter pairs such as logicalCluster=lkc-abc123, with commas between them. A name has only letters."
			}
			return ""
		},
	}}
}

func registrySettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyRegistry, Label: "Schema Registry", Type: connectors.Line, Address: true,
		Help:    "Needed if the messages name their schemas in a registry.",
		Example: "https://registry.example.com:8081",
		Check:   connectors.CheckURL,
	}, {
		Key: keyRegistryUser, Label: "Registry user name", Type: connectors.Line,
		Help: "In Confluent Cloud, an API key of the registry, which is not the cluster's.",
	}, {
		Key: keyRegistryPassword, Label: "Registry password", Type: connectors.Line, Secret: true, Verbatim: true,
		Help: "That user's password, or the key's secret.",
	}, {
		Key: keyRegistryAuthority, Label: "Registry's CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true,
		Help:  "The authority that issued the registry's certificate, in PEM form, if it is a private one.",
		Check: checkCertificates,
	}}
}

func pinotSettings() []connectors.Setting {
	return []connectors.Setting{{
		Key: keyPinotBrokers, Label: "Bootstrap servers for Pinot", Type: connectors.Line, Advanced: true, Address: true,
		Help:    "Only if Pinot reaches the brokers at another address than Decant does, as from inside a container network.",
		Example: "kafka:29092",
		Check:   checkBrokers,
	}, {
		Key: keyPinotRegistry, Label: "Schema Registry for Pinot", Type: connectors.Line, Advanced: true, Address: true,
		Help:  "Only if Pinot reaches the registry at another address than Decant does.",
		Check: connectors.CheckURL,
	}, {
		Key: keyIsolation, Label: "Transactions", Type: connectors.OneOf, Advanced: true, Default: readCommitted,
		Help: "The isolation level, for Decant and for Pinot.",
		Choices: []connectors.Choice{
			{Value: readCommitted, Label: "Read committed records only"}, {Value: readUncommitted, Label: "Read open and aborted ones too"},
		},
	}}
}
