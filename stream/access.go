package stream

// Access is what another consumer, such as Pinot, needs to read one stream. It holds secrets, so it is never stored,
// shown or logged. It has one protocol: Event Hubs and Debezium topics, for example, are reached as Kafka.
type Access struct {
	// Name is the topic's or the stream's.
	Name    string
	Kafka   *Kafka
	Kinesis *Kinesis
	// Registry is set if the connection has a Schema Registry.
	Registry *Registry
}

// Kafka is the way to a cluster that speaks Kafka's protocol.
type Kafka struct {
	// Brokers are the host:port addresses for the consumer, which may differ from those that Decant uses.
	Brokers []string
	// TLS and SASL are nil when they are not in use.
	TLS  *TLS
	SASL *SASL
	// Uncommitted says to read the records of open and aborted transactions too.
	Uncommitted bool
	// IdleSeconds, if set, is how long a connection may be idle before the consumer must close or use it, because the
	// service would drop it without a word.
	IdleSeconds int
}

// TLS is an encrypted connection. Its fields are in PEM form.
type TLS struct {
	// Authorities is empty if the system's are trusted.
	Authorities string
	// Certificate and Key are the client's, for mutual TLS. Key is a secret, in unencrypted PKCS #8.
	Certificate, Key string
}

// Mechanism is a way to sign in by SASL, under Kafka's name for it.
type Mechanism string

// The mechanisms.
const (
	Plain       Mechanism = "PLAIN"
	SCRAM256    Mechanism = "SCRAM-SHA-256"
	SCRAM512    Mechanism = "SCRAM-SHA-512"
	OAuthBearer Mechanism = "OAUTHBEARER"
)

// SASL is a sign-in. Password is a secret.
type SASL struct {
	Mechanism Mechanism
	// With OAuthBearer, User and Password are the client's ID and secret, which buy a token at TokenURL.
	User, Password  string
	TokenURL, Scope string
	// Extensions go with a token, such as Confluent Cloud's logicalCluster and identityPoolId.
	Extensions map[string]string
}

// Kinesis is the way to an Amazon Kinesis data stream.
type Kinesis struct {
	Region string
	// Endpoint is the consumer's, and empty for Amazon's own.
	Endpoint string
	// Without keys the consumer uses its own identity. SecretAccessKey and SessionToken are secrets.
	AccessKeyID, SecretAccessKey, SessionToken string
	// RoleARN, if set, is assumed with the ExternalID.
	RoleARN, ExternalID string
}

// Registry is a Confluent Schema Registry, or one with its API. Password is a secret.
type Registry struct {
	// URL is the consumer's.
	URL            string
	User, Password string
	// Authorities, in PEM form, is empty if the system's are trusted.
	Authorities string
}
