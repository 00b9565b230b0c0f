// Package pulsarserver runs a real standalone Pulsar broker on loopback, which checks tokens, certificates and rights.
package pulsarserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"

	"decant/sandbox/java"
	"decant/sandbox/maven"
	"decant/testenv/emulator"
	"decant/testenv/securekafka"
)

// Role may consume in Namespace, and do nothing else.
const (
	Role      = "decant"
	Namespace = "public/default"
)

//go:embed Broker.java
var source []byte

// Server is a running broker.
type Server struct {
	// Address and TLSAddress are host:port.
	Address, TLSAddress string
	// Authority issued the broker's certificate and Client, which is the Role's.
	Authority string
	Client    securekafka.Pair

	tokenKey             []byte
	adminURL, produceURL string
	adminToken           string
}

// Start runs a broker until the test ends. It takes some seconds, so subtests share one. The jars are downloaded once.
func Start(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("Pulsar is not started with -short")
	}
	runtime, err := java.Find(t.Context())
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("Pulsar needs Java 17 or newer")
	}
	require.NoError(t, err)
	jars, err := java.ClassPath(t.Context(), maven.PulsarBroker, io.Discard)
	require.NoError(t, err)
	program, err := runtime.Compile(t.Context(), "Broker", source, jars, io.Discard)
	require.NoError(t, err)

	dir, ports := t.TempDir(), emulator.FreePorts(t, 3)
	s := &Server{
		Address: "127.0.0.1:" + ports[0], TLSAddress: "127.0.0.1:" + ports[1], tokenKey: []byte(rand.Text() + rand.Text()),
		adminURL: "http://127.0.0.1:" + ports[2] + "/admin/v2/", produceURL: "http://127.0.0.1:" + ports[3],
	}
	s.adminToken = s.Token(t, "admin", time.Now().AddDate(0, 0, 1))
	s.configure(t, dir, ports)
	program.Options = []string{"-Xmx512m", "-XX:MaxDirectMemorySize=512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=" + dir,
		"-Dotel.sdk.disabled=true", "-Djava.net.preferIPv4Stack=true",
		"--add-opens=java.base/java.io=ALL-UNNAMED", "--add-opens=java.base/sun.net=ALL-UNNAMED", "--add-opens=java.management/sun.management=ALL-UNNAMED"}
	command := program.Command(t.Context(), ports[3], "pulsar://"+s.Address, s.adminToken,
		"--config", "broker.conf", "--no-functions-worker", "--no-stream-storage", "--advertised-address", "127.0.0.1", "--bookkeeper-port", ports[4])
	ready := func(ctx context.Context) error {
		return s.send(ctx, Order{Topic: "ready"}, nil)
	}
	emulator.Launch(t, dir, ready, command.Env[len(command.Env)-1:], command.Args...)
	s.Admin(t, http.MethodPost, "namespaces/"+Namespace+"/permissions/"+Role, `["consume"]`)
	return s
}

func (s *Server) configure(t testing.TB, dir string, ports []string) {
	var server securekafka.Pair
	var err error
	s.Authority, server, s.Client, err = securekafka.NewCertificates(Role)
	require.NoError(t, err)
	const providers = "org.apache.pulsar.broker.authentication.AuthenticationProvider"
	settings := []string{
		"clusterName=standalone", "bindAddress=127.0.0.1", "listeningInterface=lo", "allowLoopback=true", "allowEphemeralPorts=true",
		"brokerServicePort=" + ports[0], "brokerServicePortTls=" + ports[1], "webServicePort=" + ports[2],
		"managedLedgerDefaultEnsembleSize=1", "managedLedgerDefaultWriteQuorum=1", "managedLedgerDefaultAckQuorum=1",
		"journalSyncData=false", "diskUsageThreshold=0.999", "diskUsageWarnThreshold=0.999", "loadBalancerEnabled=false",
		"brokerDeleteInactiveTopicsEnabled=false", "defaultRetentionTimeInMinutes=-1", "defaultRetentionSizeInMB=-1", "defaultNumberOfNamespaceBundles=1",
		"tlsCertificateFilePath=server.pem", "tlsKeyFilePath=server.key", "tlsTrustCertsFilePath=authority.pem",
		"authenticationEnabled=true", "authorizationEnabled=true", "superUserRoles=admin",
		"authenticationProviders=" + providers + "Token," + providers + "Tls",
		"tokenSecretKey=data:;base64," + base64.StdEncoding.EncodeToString(s.tokenKey),
		"brokerClientAuthenticationPlugin=org.apache.pulsar.client.impl.auth.AuthenticationToken", "brokerClientAuthenticationParameters=token:" + s.adminToken,
	}
	for name, content := range map[string]string{
		"broker.conf": strings.Join(settings, "\n"), "server.pem": server.Certificate, "server.key": server.Key, "authority.pem": s.Authority,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

// Token returns one that the broker accepts until it expires.
func (s *Server) Token(t testing.TB, role string, expires time.Time) string {
	t.Helper()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: s.tokenKey}, nil)
	require.NoError(t, err)
	token, err := jwt.Signed(signer).Claims(jwt.Claims{Subject: role, Expiry: jwt.NewNumericDate(expires)}).Serialize()
	require.NoError(t, err)
	return token
}

// Settings returns those of a "pulsar" connection that signs in as the Role, by a token over TLS.
func (s *Server) Settings(t testing.TB) map[string]string {
	return map[string]string{
		"service_url": "pulsar+ssl://" + s.TLSAddress, "ca_certificate": s.Authority, "auth": "token", "token": s.Token(t, Role, time.Now().AddDate(0, 0, 1)),
	}
}

func (s *Server) request(ctx context.Context, method, address string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.adminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s %s", method, address, response.Status, reply)
	}
	return reply, err
}

// Admin calls the admin API, at a path under /admin/v2/.
func (s *Server) Admin(t testing.TB, method, path, body string) []byte {
	t.Helper()
	reply, err := s.request(t.Context(), method, s.adminURL+path, []byte(body))
	require.NoError(t, err)
	return reply
}

// Topic makes a topic in the Namespace, which is not partitioned if partitions is 0, and returns its path.
func (s *Server) Topic(t testing.TB, partitions int) string {
	t.Helper()
	path := Namespace + "/topic_" + strings.ToLower(rand.Text()[:10])
	if partitions == 0 {
		s.Admin(t, http.MethodPut, "persistent/"+path, "")
	} else {
		s.Admin(t, http.MethodPut, "persistent/"+path+"/partitions", fmt.Sprint(partitions))
	}
	return path
}

// Subscriptions names those of a partitioned topic.
func (s *Server) Subscriptions(t testing.TB, path string) []string {
	t.Helper()
	var stats struct{ Subscriptions map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal(s.Admin(t, http.MethodGet, "persistent/"+path+"/partitioned-stats", ""), &stats))
	return slices.Sorted(maps.Keys(stats.Subscriptions))
}

// Order says how Pulsar's Java client is to produce.
type Order struct {
	Topic string
	// Batch is the most messages in a batch, and ChunkBytes the size at which one is cut. Zero turns each off.
	Batch, ChunkBytes int
	// Compression is LZ4, ZLIB, ZSTD, SNAPPY or empty.
	Compression string
	// AvroSchema, if set, is that of the values, and is registered for the topic.
	AvroSchema string
	// KeyValue, if INLINE or SEPARATED, pairs each value with a key.
	KeyValue string
}

// Partition is the Topic of an Order for one partition.
func Partition(path string, index int) string { return fmt.Sprintf("%s-partition-%d", path, index) }

// Produce returns once the broker has stored the values.
func (s *Server) Produce(t testing.TB, order Order, values ...string) {
	t.Helper()
	require.NoError(t, s.send(t.Context(), order, values))
}

func (s *Server) send(ctx context.Context, order Order, values []string) error {
	order.Compression = cmp.Or(order.Compression, "NONE")
	whole := struct {
		Order
		Values [][]byte
	}{order, [][]byte{}}
	for _, value := range values {
		whole.Values = append(whole.Values, []byte(value))
	}
	body, err := json.Marshal(whole)
	if err == nil {
		_, err = s.request(ctx, http.MethodPost, s.produceURL, body)
	}
	return err
}
