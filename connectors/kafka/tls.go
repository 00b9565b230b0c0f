package kafka

import (
	"crypto/tls"

	"decant/connectors"
	"decant/connectors/internal/clienttls"
	"decant/problem"
	"decant/stream"
)

// tlsOf returns the connection's encryption as another consumer needs it, and as ours does. Both are nil without it.
func tlsOf(values connectors.Values) (*stream.TLS, *tls.Config, error) {
	if values[keyEncryption] == none {
		return nil, nil, nil
	}
	return clienttls.From(values)
}

var checkCertificates = clienttls.CheckCertificates

func settingFault(key, message string) error {
	return problem.New(problem.Invalid, "%s", message).At(connectors.Field(key))
}
