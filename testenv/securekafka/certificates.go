package securekafka

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// identity is a certificate and its key.
type identity struct {
	certificate            *x509.Certificate
	key                    *ecdsa.PrivateKey
	certificatePEM, keyPEM string
}

// issueCertificates fills in the authority and the client's certificate, and returns the broker's.
func (s *Security) issueCertificates() (certificate, key string, err error) {
	authority, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Decant tests"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return "", "", err
	}
	client, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: s.User}}, &authority)
	if err != nil {
		return "", "", err
	}
	s.Authority, s.ClientCertificate, s.ClientKey = authority.certificatePEM, client.certificatePEM, client.keyPEM
	broker, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "broker"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, &authority)
	return broker.certificatePEM, broker.keyPEM, err
}

// NewCertificates returns a new authority's certificate, and what it has issued to a server on 127.0.0.1 and to a user.
func NewCertificates(user string) (authority string, server, client Pair, err error) {
	s := Security{User: user}
	server.Certificate, server.Key, err = s.issueCertificates()
	return s.Authority, server, Pair{s.ClientCertificate, s.ClientKey}, err
}

// issue signs a certificate for a new key. Without an authority it signs itself.
func issue(template *x509.Certificate, authority *identity) (identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return identity{}, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	if authority == nil {
		authority = &identity{certificate: template, key: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.certificate, key.Public(), authority.key)
	if err != nil {
		return identity{}, err
	}
	issued := identity{key: key, certificatePEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))}
	if issued.certificate, err = x509.ParseCertificate(signed); err != nil {
		return identity{}, err
	}
	issued.keyPEM, err = encodeKey(key)
	return issued, err
}

func encodeKey(key crypto.PrivateKey) (string, error) {
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})), err
}

// Pair is a certificate and its key, in PEM form.
type Pair struct{ Certificate, Key string }

// SelfSigned returns a Pair that no broker trusts.
func SelfSigned() (Pair, error) {
	stranger, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "stranger"}}, nil)
	return Pair{stranger.certificatePEM, stranger.keyPEM}, err
}
