// Package clienttls turns a connection's certificates and key into a TLS client, for the connectors that dial brokers.
package clienttls

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"

	"decant/connectors"
	"decant/connectors/internal/sealedkey"
	"decant/problem"
	"decant/stream"
)

// The keys of the settings that From reads.
const (
	KeyAuthority   = "ca_certificate"
	KeyCertificate = "client_certificate"
	KeyPrivateKey  = "client_key"
	KeyKeyPassword = "client_key_password"
)

// From returns a connection's encryption as another consumer needs it, and as ours does.
func From(values connectors.Values) (*stream.TLS, *tls.Config, error) {
	described := &stream.TLS{Authorities: certificatesIn(values[KeyAuthority])}
	config := &tls.Config{RootCAs: connectors.RootsWith(described.Authorities), MinVersion: tls.VersionTLS12}
	if values[KeyCertificate] == "" {
		return described, config, nil
	}
	key, err := parseKey(values[KeyPrivateKey], values[KeyKeyPassword])
	if err != nil {
		return nil, nil, err
	}
	plain, _ := x509.MarshalPKCS8PrivateKey(key) // A key that cannot be written makes no pair below.
	described.Certificate, described.Key = certificatesIn(values[KeyCertificate]), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}))
	pair, err := tls.X509KeyPair([]byte(described.Certificate), []byte(described.Key))
	if err != nil {
		return nil, nil, settingFault(KeyPrivateKey, "The key does not belong to the client certificate. Paste the two that were made together.")
	}
	// Go would withhold a certificate whose authority the broker does not list, and the refusal would then mislead.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return described, config, nil
}

// Handshake encrypts a connection to an address, whose host the certificate must name. It closes conn if that fails.
func Handshake(ctx context.Context, conn net.Conn, address string, config *tls.Config) (*tls.Conn, error) {
	config = config.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	encrypted := tls.Client(conn, config)
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return encrypted, nil
}

// certificatesIn leaves out the notes that tools write between certificates, which Java does not skip.
func certificatesIn(text string) string {
	var certificates []byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})...)
		}
	}
	return string(certificates)
}

// CheckCertificates also refuses a file that holds its key too.
func CheckCertificates(value string) string {
	if strings.Contains(value, "PRIVATE KEY-----") {
		return "This holds a private key, and certificates are not kept secret. Paste only the certificates here."
	}
	return connectors.CheckCertificates(value)
}

func parseKey(text, password string) (crypto.PrivateKey, error) {
	block, rest := pem.Decode([]byte(text))
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	switch {
	case block == nil:
		return nil, settingFault(KeyPrivateKey, "No private key was found. Paste it in PEM form, from its BEGIN line to its END line.")
	case sealedkey.QuickToDecrypt(block.Bytes):
		if key := sealedkey.Decrypt(block.Bytes, password); key != nil && password != "" {
			return key, nil
		}
		return nil, settingFault(KeyKeyPassword, "The key is encrypted, and this does not open it. Enter its password.")
	}
	if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
		return key, nil
	}
	return nil, settingFault(KeyPrivateKey, "The key is damaged, or encrypted in an old way. Convert it with: openssl pkcs8 -topk8 -v2 aes256")
}

func settingFault(key, message string) error {
	return problem.New(problem.Invalid, "%s", message).At(connectors.Field(key))
}
