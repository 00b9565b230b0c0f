package kafka_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/youmark/pkcs8"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/kafka"
	"decant/problem"
	"decant/stream"
	"decant/testenv"
	"decant/testenv/securekafka"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// greeter returns the address of a server that says one thing to whoever connects.
func greeter(t *testing.T, greeting string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Fprint(conn, greeting)
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestEveryWayToSignIn(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	topic := broker.Topic(t, 1)
	broker.Produce(t, topic, 0, "hello")
	for name, values := range security.Connections(serve(t, security.TokenService(time.Hour))) {
		t.Run(name, func(t *testing.T) {
			from := connect(t, values)
			connectortest.RequireFailureAt(t, from.Test(t.Context(), connectors.Selection{Path: topic}), "")
			assert.Equal(t, []string{"hello"}, latest(t, from, topic, 10))
		})
	}
}

func TestR29EachMistakeNamesItsOwnCause(t *testing.T) {
	t.Parallel()
	broker, security := testenv.Kafka(t), testenv.KafkaSecurity(t)
	listeners, ways := security.Listeners, security.Connections(serve(t, security.TokenService(time.Hour)))
	webServer := serve(t, http.NotFoundHandler())
	_, tlsPort, _ := strings.Cut(listeners[securekafka.TLS], ":")
	stranger, err := securekafka.SelfSigned()
	require.NoError(t, err)
	const wrong = "not-the-password"
	for name, c := range map[string]struct {
		values connectors.Values
		stage  connectors.Stage
		says   string
	}{
		"advertises a closed port": {at(listeners[securekafka.Astray]), connectors.Brokers, "sends its clients to " + security.ClosedAddress + " for broker 1"},
		"TLS used as plaintext":    {at(listeners[securekafka.TLS]), connectors.TLS, "expects TLS"},
		"plaintext used as TLS":    {with(ways["TLS"], "brokers", broker.Address), connectors.TLS, "does not speak TLS"},
		"unknown authority":        {with(ways["TLS"], "ca_certificate", ""), connectors.TLS, "not issued by an authority that Decant trusts"},
		"another name":             {with(ways["TLS"], "brokers", "localhost:"+tlsPort), connectors.TLS, "not for the name localhost"},
		"no client certificate":    {with(ways["TLS"], "brokers", listeners[securekafka.MutualTLS]), connectors.TLS, "requires a client certificate"},
		"a stranger's certificate": {with(ways["mutual TLS"], "client_certificate", stranger.Certificate, "client_key", stranger.Key), connectors.TLS, "refused the client certificate"},
		"another protocol":         {at(greeter(t, "SSH-2.0-OpenSSH\r\n")), connectors.TLS, "not as Kafka does"},
		"no sign-in":               {at(listeners[securekafka.SASL]), connectors.Login, "requires a sign-in"},
		"a needless sign-in":       {with(ways["PLAIN"], "brokers", broker.Address), connectors.Login, "takes no SASL sign-in"},
		"wrong PLAIN password":     {with(ways["PLAIN"], "password", wrong), connectors.Login, "refused the user name or the password"},
		"wrong SCRAM password":     {with(ways["SCRAM-SHA-512 on TLS"], "password", wrong), connectors.Login, "set up for SCRAM-SHA-512"},
		"wrong client secret":      {with(ways["OAUTHBEARER"], "client_secret", wrong), connectors.Login, "refused the client (invalid_client)"},
		"no token endpoint":        {with(ways["OAUTHBEARER"], "token_url", webServer), connectors.Login, "gave no token (HTTP 404)"},
		"expired token":            {with(ways["OAUTHBEARER"], "token_url", serve(t, security.TokenService(-time.Hour))), connectors.Login, "refused the token (invalid_token)"},
		"no registry":              {with(at(broker.Address), "registry_url", webServer), connectors.SchemaRegistry, "not as a Schema Registry does"},
	} {
		t.Run(name, func(t *testing.T) {
			failure := connectortest.RequireFailureAt(t, connect(t, c.values).Test(t.Context(), connectors.Selection{}), c.stage)
			assert.Contains(t, failure.Detail+" "+failure.Remedy, c.says)
			assert.NotContains(t, fmt.Sprint(failure), wrong)
		})
	}

	_, err = connect(t, at(listeners[securekafka.Astray])).Latest(t.Context(), broker.Topic(t, 1), 1)
	assert.ErrorContains(t, err, "advertised.listeners", "a sample says so too")
}

func TestABootstrapServerThatIsDownDoesNotMatter(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	from := connect(t, at(connectortest.ClosedAddress(t)+", PLAINTEXT://"+broker.Address))
	connectortest.RequireFailureAt(t, from.Test(t.Context(), connectors.Selection{Path: broker.Topic(t, 1)}), "")
}

func TestClientKeys(t *testing.T) {
	own, err := securekafka.SelfSigned()
	require.NoError(t, err)
	other, err := securekafka.SelfSigned()
	require.NoError(t, err)
	block, _ := pem.Decode([]byte(own.Key))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	require.NoError(t, err)
	sealed, err := pkcs8.MarshalPrivateKey(key, []byte("open sesame"), nil)
	require.NoError(t, err)
	values := with(at("127.0.0.1:1"), "encryption", "mutual_tls", "client_certificate", "Bag Attributes\n"+own.Certificate,
		"client_key", string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: sealed})), "client_key_password", "open sesame")
	assert.Equal(t, &stream.TLS{Certificate: own.Certificate, Key: own.Key}, connect(t, values).Access("t").Kafka.TLS)

	for field, bad := range map[string][]connectors.Values{
		"client_key_password": {with(values, "client_key_password", ""), with(values, "client_key_password", "no")},
		"client_key":          {with(values, "client_key", other.Key), with(values, "client_key", "nothing")},
		"client_certificate":  {with(values, "client_certificate", own.Certificate+own.Key)},
		"brokers":             {at("kafka"), at("kafka:0"), at("u:p@kafka:9092"), at("a b:1"), at(",")},
		"token_url":           {with(at("k:1"), "auth", "oauthbearer", "client_id", "i", "client_secret", "s", "token_url", "http://login.example.com")},
	} {
		for _, values := range bad {
			_, err := kafka.Connector().Connect(t.Context(), values, connectors.Environment{})
			require.Len(t, problem.All(err), 1, "%s: %v", field, err)
			assert.Equal(t, connectors.Field(field), problem.All(err)[0].Field)
		}
	}
}

func TestPinotGetsItsOwnAddressesAndThePreset(t *testing.T) {
	from := connect(t, connectors.Values{
		"service": "confluent_cloud", "brokers": "SASL_SSL://outside:9092", "api_key": "KEY", "api_secret": "SECRET", "pinot_brokers": "a:1, b:2",
		"registry_url": "https://outside", "registry_username": "u", "registry_password": "p", "pinot_registry_url": "http://inside:8081/",
	})
	assert.Equal(t, stream.Access{
		Name:     "orders",
		Kafka:    &stream.Kafka{Brokers: []string{"a:1", "b:2"}, TLS: &stream.TLS{}, SASL: &stream.SASL{Mechanism: stream.Plain, User: "KEY", Password: "SECRET"}},
		Registry: &stream.Registry{URL: "http://inside:8081", User: "u", Password: "p"},
	}, from.Access("orders"))
}
