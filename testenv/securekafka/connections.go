package securekafka

import (
	"maps"
	"strings"
)

// Connections returns, by name, the settings of a "kafka" connection for each way to sign in. tokenURL is where the
// TokenService is served.
func (s Security) Connections(tokenURL string) map[string]map[string]string {
	all := map[string]map[string]string{
		"TLS": {"brokers": s.Listeners[TLS], "encryption": "tls", "ca_certificate": s.Authority},
		"mutual TLS": {
			"brokers": s.Listeners[MutualTLS], "encryption": "mutual_tls", "ca_certificate": s.Authority,
			"client_certificate": s.ClientCertificate, "client_key": s.ClientKey,
		},
	}
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"} {
		bare := map[string]string{"brokers": s.Listeners[SASL], "auth": strings.ToLower(mechanism)}
		if mechanism == "OAUTHBEARER" {
			maps.Copy(bare, map[string]string{"token_url": tokenURL, "client_id": s.User, "client_secret": s.Password, "scope": "read", "extensions": "pool=p1"})
		} else {
			bare["username"], bare["password"] = s.User, s.Password
		}
		encrypted := maps.Clone(bare)
		maps.Copy(encrypted, map[string]string{"brokers": s.Listeners[SASLOnTLS], "encryption": "tls", "ca_certificate": s.Authority})
		all[mechanism], all[mechanism+" on TLS"] = bare, encrypted
	}
	return all
}

// EventHubs returns the settings of an "event-hubs" connection that signs in to the broker as it would to Azure.
func (s Security) EventHubs() map[string]string {
	return map[string]string{"connection_string": s.ConnectionString, "kafka_endpoint": s.Listeners[SASLOnTLS], "ca_certificate": s.Authority}
}
