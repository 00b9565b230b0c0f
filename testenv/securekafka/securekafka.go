// Package securekafka starts the tests' Kafka broker, which has a listener for every way to sign in.
package securekafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"decant/sandbox"
)

// The names of the listeners, which are keys of Security.Listeners. The SASL ones take PLAIN, both SCRAMs and OAUTHBEARER.
const (
	TLS       = "TLS"
	MutualTLS = "MUTUAL"
	SASL      = "SASL"
	SASLOnTLS = "SASLTLS"
	// Astray tells its clients to go to a closed loopback port.
	Astray = "ASTRAY"
)

// Security is what a client needs for each listener. Certificates and keys are in PEM form.
type Security struct {
	Listeners map[string]string
	// ClosedAddress is what Astray advertises.
	ClosedAddress string
	// Authority issued the broker's certificate, which is for 127.0.0.1, and the client's.
	Authority                    string
	ClientCertificate, ClientKey string
	// User and Password suit PLAIN, both SCRAMs and the TokenService.
	User, Password string
	// ConnectionString is the PLAIN password of the user $ConnectionString, as in Azure Event Hubs.
	ConnectionString string
	// TokenKey signs the tokens that the broker accepts.
	TokenKey string
}

// Broker is a running Kafka.
type Broker struct {
	*sandbox.Kafka
	// SecurityFile is for Read.
	SecurityFile string
}

// Start makes new certificates and passwords, and starts a broker that knows them.
func Start(ctx context.Context, progress io.Writer) (_ *Broker, err error) {
	dir, err := os.MkdirTemp("", "decant-kafka-security-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	security := Security{User: "decant", Password: rand.Text()}
	security.ConnectionString = "Endpoint=sb://127.0.0.1/;SharedAccessKeyName=listen;SharedAccessKey=" + rand.Text() + "+/="
	options, err := security.brokerOptions(ctx, dir)
	if err != nil {
		return nil, err
	}
	options.Progress = progress
	kafka, err := sandbox.StartKafka(ctx, options)
	if err != nil {
		return nil, err
	}
	security.Listeners = kafka.Listeners
	broker := &Broker{Kafka: kafka, SecurityFile: filepath.Join(dir, "security.json")}
	content, err := json.Marshal(security)
	if err == nil {
		err = os.WriteFile(broker.SecurityFile, content, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, kafka.Stop())
	}
	return broker, nil
}

// Stop ends the broker and removes its secrets.
func (b *Broker) Stop() error {
	return errors.Join(b.Kafka.Stop(), os.RemoveAll(filepath.Dir(b.SecurityFile)))
}

// Read returns the Security of a running Broker.
func Read(securityFile string) (Security, error) {
	var security Security
	content, err := os.ReadFile(securityFile)
	if err == nil {
		err = json.Unmarshal(content, &security)
	}
	return security, err
}

func (s *Security) brokerOptions(ctx context.Context, dir string) (sandbox.KafkaOptions, error) {
	certificate, key, err := s.issueCertificates()
	if err != nil {
		return sandbox.KafkaOptions{}, err
	}
	keySet := filepath.Join(dir, "jwks.json")
	if err := s.issueTokenKey(keySet); err != nil {
		return sandbox.KafkaOptions{}, err
	}
	closed, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return sandbox.KafkaOptions{}, err
	}
	s.ClosedAddress = closed.Addr().String()

	oneLine := strings.NewReplacer("\n", `\n`).Replace
	settings := map[string]string{
		"auto.create.topics.enable": "false",
		// Tests write messages with old times.
		"log.retention.ms": "-1",
		// All is allowed until a test denies it for its own topic.
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"allow.everyone.if.no.acl.found": "true",
		"super.users":                    "User:ANONYMOUS",

		"ssl.keystore.type":                    "PEM",
		"ssl.keystore.certificate.chain":       oneLine(certificate),
		"ssl.keystore.key":                     oneLine(key),
		"ssl.truststore.type":                  "PEM",
		"ssl.truststore.certificates":          oneLine(s.Authority),
		"listener.name.mutual.ssl.client.auth": "required",

		"sasl.enabled.mechanisms":            "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"sasl.oauthbearer.jwks.endpoint.url": "file:" + keySet,
		"sasl.oauthbearer.expected.audience": audience,
		"sasl.oauthbearer.expected.issuer":   issuer,
	}
	const modules = "org.apache.kafka.common.security."
	for _, listener := range []string{SASL, SASLOnTLS} {
		prefix := "listener.name." + strings.ToLower(listener) + "."
		settings[prefix+"plain.sasl.jaas.config"] = fmt.Sprintf(modules+"plain.PlainLoginModule required user_%s=%q user_$ConnectionString=%q;",
			s.User, s.Password, s.ConnectionString)
		settings[prefix+"scram-sha-256.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
		settings[prefix+"scram-sha-512.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
		settings[prefix+"oauthbearer.sasl.jaas.config"] = modules + "oauthbearer.OAuthBearerLoginModule required;"
		settings[prefix+"oauthbearer.sasl.server.callback.handler.class"] = modules + "oauthbearer.OAuthBearerValidatorCallbackHandler"
	}
	user := fmt.Sprintf("=[name=%s,password=%s]", s.User, s.Password)
	return sandbox.KafkaOptions{
		Listeners: []sandbox.KafkaListener{
			{Name: TLS, Protocol: "SSL"}, {Name: MutualTLS, Protocol: "SSL"},
			{Name: SASL, Protocol: "SASL_PLAINTEXT"}, {Name: SASLOnTLS, Protocol: "SASL_SSL"},
			{Name: Astray, Protocol: "PLAINTEXT", Advertised: s.ClosedAddress},
		},
		Settings:   settings,
		SCRAMUsers: []string{"SCRAM-SHA-256" + user, "SCRAM-SHA-512" + user},
		JVMOptions: []string{"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=file:" + keySet},
	}, closed.Close()
}
