// Package debezium is the source for the changes of PostgreSQL and MySQL tables. Debezium reads the database's log on
// Kafka Connect and writes a topic, which Pinot consumes; Decant reads no log itself.
package debezium

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/connectors/kafka"
)

// The kinds of the connectors.
const (
	PostgresKind = "postgres-cdc"
	MySQLKind    = "mysql-cdc"
)

// The keys of the settings, beside Kafka's.
const (
	keyHost      = "db_host"
	keyPort      = "db_port"
	keyDatabase  = "db_name"
	keyUser      = "db_user"
	keyPassword  = "db_password"
	keyTLS       = "db_tls"
	keyAuthority = "db_ca_certificate"

	keyCapture           = "capture"
	keyTopicPrefix       = "topic_prefix"
	keyConnect           = "connect_url"
	keyConnectUser       = "connect_username"
	keyConnectPassword   = "connect_password"
	keyConnectAuthority  = "connect_ca_certificate"
	keyConnectDatabase   = "connect_db_address"
	keyConnectBrokers    = "connect_brokers"
	keyPasswordReference = "db_password_reference"
	keyPublication       = "publication"
	keyPartitions        = "partitions"
)

// The choices.
const (
	verifyTLS  = "verify"
	requireTLS = "require"
	noTLS      = "none"

	managed  = "managed"
	existing = "existing"
)

const maxPartitions = 64

// Postgres describes PostgreSQL's changes.
func Postgres() connectors.Connector {
	database := connectors.Setting{
		Key: keyDatabase, Label: "Database", Type: connectors.Line, Required: true, Address: true, Example: "shop",
		Help:  "The database that has the tables.",
		Check: connectors.Matching(regexp.MustCompile(`^[\pL\pN_.-]{1,63}$`), "Enter a name of letters, digits, dots, hyphens and underscores."),
	}
	publication := connectors.Setting{
		Key: keyPublication, Label: "Publication", Type: connectors.Line, Advanced: true, When: when(keyCapture, managed), Example: "decant_tables",
		Help:  "One that an administrator has made for the tables. Without it each dataset gets its own, for which the user must own the table.",
		Check: connectors.Matching(regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`), "Enter a name of small letters, digits and underscores."),
	}
	return describe(postgres{}, connectors.Connector{
		Kind: PostgresKind, Label: "PostgreSQL changes", PathExample: "public.orders",
		Help:     "Keep a table equal to one in PostgreSQL, through Debezium and Kafka.",
		Settings: slices.Concat(slices.Insert(databaseSettings("5432"), 2, database), captureSettings(), []connectors.Setting{publication}),
	})
}

// MySQL describes MySQL's changes.
func MySQL() connectors.Connector {
	return describe(mySQL{}, connectors.Connector{
		Kind: MySQLKind, Label: "MySQL changes", PathExample: "shop.orders",
		Help:     "Keep a table equal to one in MySQL, through Debezium and Kafka.",
		Settings: slices.Concat(databaseSettings("3306"), captureSettings()),
	})
}

func describe(kind dialect, connector connectors.Connector) connectors.Connector {
	connector.Stream, connector.Changes, connector.Settings = true, true, append(connector.Settings, kafkaSettings()...)
	connector.Open = opener(kind, connector)
	return connector
}

func when(key string, values ...string) *connectors.Condition {
	return &connectors.Condition{Key: key, Values: values}
}

// hostName keeps out what would mean more in Debezium's JDBC address.
var hostName = regexp.MustCompile(`^([A-Za-z0-9_.-]{1,253}|[0-9A-Fa-f:.]{2,45})$`)

func wholeNumber(most int, otherwise string) func(string) string {
	return func(value string) string {
		if n, err := strconv.Atoi(value); err != nil || n < 1 || n > most || value != strconv.Itoa(n) {
			return otherwise
		}
		return ""
	}
}

func checkAddress(value string) string {
	host, port, err := net.SplitHostPort(value)
	if err != nil || !hostName.MatchString(host) {
		return "Enter a host and a port, such as db:5432."
	}
	return wholeNumber(65535, "Enter a port from 1 to 65535.")(port)
}

func databaseSettings(port string) []connectors.Setting {
	return []connectors.Setting{{
		Key: keyHost, Label: "Database host", Type: connectors.Line, Required: true, Address: true, Example: "db.example.com",
		Help:  "The primary server, not a pooler or a replica.",
		Check: connectors.Matching(hostName, "Enter only the host's name or address, without a port."),
	}, {
		Key: keyPort, Label: "Database port", Type: connectors.Line, Required: true, Address: true, Default: port,
		Help: "The port that the server listens on.", Check: wholeNumber(65535, "Enter a port from 1 to 65535."),
	}, {
		Key: keyUser, Label: "Database user", Type: connectors.Line, Required: true, Example: "decant",
		Help: "The test says which rights it lacks, with the SQL that grants them.",
	}, {
		Key: keyPassword, Label: "Database password", Type: connectors.Line, Required: true, Secret: true, Verbatim: true,
		Help: "That user's password.",
	}, {
		Key: keyTLS, Label: "Database encryption", Type: connectors.OneOf, Required: true, Default: verifyTLS, Address: true,
		Help: "For Decant and for Debezium, which verifies by the trust store of Kafka Connect's Java.",
		Choices: []connectors.Choice{
			{Value: verifyTLS, Label: "TLS"}, {Value: requireTLS, Label: "TLS, with any certificate"}, {Value: noTLS, Label: "None"},
		},
	}, {
		Key: keyAuthority, Label: "Database's CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true, When: when(keyTLS, verifyTLS),
		Help: "The authority that issued the server's certificate, in PEM form, if it is a private one.", Check: connectors.CheckCertificates,
	}}
}

func captureSettings() []connectors.Setting {
	isManaged := when(keyCapture, managed)
	return []connectors.Setting{{
		Key: keyCapture, Label: "Debezium", Type: connectors.OneOf, Required: true, Default: managed, Address: true,
		Help:    "Who runs the connector that writes the changes to Kafka.",
		Choices: []connectors.Choice{{Value: managed, Label: "Decant makes a connector for each dataset"}, {Value: existing, Label: "A connector is running already"}},
	}, {
		Key: keyTopicPrefix, Label: "Topic prefix", Type: connectors.Line, Required: true, When: when(keyCapture, existing), Example: "shop",
		Help:  "That connector's topic.prefix. A table's topic is the prefix, a dot and the table's path.",
		Check: connectors.Matching(regexp.MustCompile(`^[A-Za-z0-9._-]{1,200}$`), "Enter letters, digits, dots, hyphens and underscores."),
	}, {
		Key: keyConnect, Label: "Kafka Connect", Type: connectors.Line, Required: true, Address: true, When: isManaged, Example: "https://connect.example.com:8083",
		Help: "The address of its REST API. It needs Debezium's plugin for this database.", Check: connectors.CheckURL,
	}, {
		Key: keyConnectUser, Label: "Kafka Connect user name", Type: connectors.Line, Advanced: true, When: isManaged,
		Help: "If its API asks for basic authentication.",
	}, {
		Key: keyConnectPassword, Label: "Kafka Connect password", Type: connectors.Line, Secret: true, Verbatim: true, Advanced: true, When: isManaged,
		Help: "That user's password.",
	}, {
		Key: keyConnectAuthority, Label: "Kafka Connect's CA certificate", Type: connectors.Paragraph, Advanced: true, Address: true, When: isManaged,
		Help: "The authority that issued its certificate, in PEM form, if it is a private one.", Check: connectors.CheckCertificates,
	}, {
		Key: keyPasswordReference, Label: "Database password for Kafka Connect", Type: connectors.Line, Advanced: true, When: isManaged, Example: "${env:SHOP_PASSWORD}",
		Help:  "A reference for one of its config providers. Without one, whoever may use its API can read the password.",
		Check: connectors.Matching(regexp.MustCompile(`^\$\{[\w.-]+:[^{}]+\}$`), "Enter a reference such as ${env:SHOP_PASSWORD} or ${file:/etc/secrets.properties:password}."),
	}, {
		Key: keyConnectDatabase, Label: "Database address for Kafka Connect", Type: connectors.Line, Advanced: true, Address: true, When: isManaged, Example: "db:5432",
		Help: "Only if it reaches the database at another host and port than Decant does.", Check: checkAddress,
	}, {
		Key: keyConnectBrokers, Label: "Bootstrap servers for Kafka Connect", Type: connectors.Line, Advanced: true, Address: true, When: isManaged, Example: "kafka:29092",
		Help: "Only if it reaches the brokers at another address than Decant does. MySQL's connector keeps its schema history there.", Check: brokersSetting().Check,
	}, {
		Key: keyPartitions, Label: "Partitions", Type: connectors.Line, Advanced: true, Default: "1", When: isManaged,
		Help:  "Of each new dataset's topic. Pinot keeps all keys of a partition on one server.",
		Check: wholeNumber(maxPartitions, "Enter a number from 1 to 64."),
	}}
}

const keyBrokers = "brokers"

func brokersSetting() connectors.Setting {
	setting, _ := kafka.Connector().Setting(keyBrokers)
	return setting
}

// kafkaSettings are Kafka's own, without those for a Schema Registry, which JSON does not need.
func kafkaSettings() []connectors.Setting {
	settings := slices.DeleteFunc(kafka.Connector().Settings, func(s connectors.Setting) bool { return strings.Contains(s.Key, "registry") || s.Key == "isolation" })
	for i := range settings {
		if settings[i].Label = "Kafka: " + settings[i].Label; settings[i].Key == "username" {
			settings[i].Help = "It needs to describe and read the topics, and to create and delete those that start with decant_ or __debezium-heartbeat.decant_."
		}
	}
	return settings
}
