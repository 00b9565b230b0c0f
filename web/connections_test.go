package web

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/service"
)

func TestASavedCertificateIsShownByItsNameAndEnd(t *testing.T) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Cellar CA"}, NotAfter: time.Date(2031, 3, 4, 12, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	damaged := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der[:9]}))
	for saved, shown := range map[string]string{
		certificate:               "Cellar CA, valid until 4 Mar 2031",
		certificate + certificate: "Cellar CA, valid until 4 Mar 2031, and 1 more",
		damaged:                   damaged,
		"public/default":          "public/default",
	} {
		var connection service.Connection
		connection.Settings = connectors.Values{"key": saved}
		assert.Equal(t, shown, savedSetting(connection, connectors.Setting{Key: "key"}))
	}
}
