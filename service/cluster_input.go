package service

import (
	"cmp"
	"slices"
	"strings"

	"decant/clusters"
	"decant/problem"
	"decant/secrets"
)

const (
	maxAddressLength = 2000
	maxPEMLength     = 512 << 10
)

// ClusterInput holds a cluster's settings. In an update, an empty Password, Token or ClientKey keeps the stored one,
// unless an address changes: a secret goes only to addresses that it was entered for.
type ClusterInput struct {
	Name       string `json:"name"`
	Controller string `json:"controller"`
	Broker     string `json:"broker"`
	// CACert, ClientCert and ClientKey are PEM.
	CACert     string `json:"ca_cert,omitempty"`
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  string `json:"client_key,omitempty"`
	// Auth, when empty, follows from the credentials that are given.
	Auth     ClusterAuth `json:"auth,omitempty"`
	Username string      `json:"username,omitempty"`
	Password string      `json:"password,omitempty"`
	Token    string      `json:"token,omitempty"`
}

// over checks the input and returns what stored becomes with it.
func (in ClusterInput) over(stored Cluster, keys *secrets.Keyring) (Cluster, clusters.Secrets, error) {
	c := stored
	c.Name, c.Controller, c.Broker = strings.TrimSpace(in.Name), baseURL(in.Controller), baseURL(in.Broker)
	c.CACert, c.ClientCert = strings.TrimSpace(in.CACert), strings.TrimSpace(in.ClientCert)
	c.Auth, c.Username = cmp.Or(in.Auth, in.impliedAuth()), ""

	var kept clusters.Secrets
	missing := "Enter the %s."
	if c.Controller == stored.Controller && c.Broker == stored.Broker {
		kept, _ = clusters.Unseal(keys, stored) // what cannot be decrypted is asked for again
	} else if stored.Secrets != "" {
		missing = "An address has changed, so enter the %s again."
	}

	var faults problem.List
	need := func(field, what, given, kept string) string {
		if given == "" && kept == "" {
			faults.Add(field, missing, what)
		}
		return cmp.Or(given, kept)
	}
	secret := clusters.Secrets{ClientKey: strings.TrimSpace(in.ClientKey)}
	if c.ClientCert != "" {
		secret.ClientKey = need("client_key", "client certificate's key", secret.ClientKey, kept.ClientKey)
	}
	switch c.Auth {
	case NoAuth:
	case BasicAuth:
		c.Username, secret.Password = strings.TrimSpace(in.Username), need("password", "password", in.Password, kept.Password)
		checkLine(&faults, "username", "The user name", c.Username, maxAddressLength)
	case BearerAuth:
		secret.Token = need("token", "token", strings.TrimSpace(in.Token), kept.Token)
	default:
		faults.Add("auth", "Authentication must be %s, %s or %s.", NoAuth, BasicAuth, BearerAuth)
	}
	checkLine(&faults, "name", "The name", c.Name, maxNameLength)
	checkText(&faults, "controller", "The controller's address", c.Controller, maxAddressLength)
	checkText(&faults, "broker", "The broker's address", c.Broker, maxAddressLength)
	checkCertificate(&faults, "ca_cert", c.CACert)
	checkCertificate(&faults, "client_cert", c.ClientCert)

	_, err := clusters.NewClient(c, secret)
	for _, fault := range problem.All(err) {
		if !slices.ContainsFunc(faults, func(known *problem.Error) bool { return known.Field == fault.Field }) {
			faults = append(faults, fault)
		}
	}
	return c, secret, cmp.Or(faults.Err(), err)
}

func (in ClusterInput) impliedAuth() ClusterAuth {
	switch {
	case in.Token != "":
		return BearerAuth
	case in.Username != "" || in.Password != "":
		return BasicAuth
	default:
		return NoAuth
	}
}

func baseURL(address string) string { return strings.TrimRight(strings.TrimSpace(address), "/") }

// checkCertificate refuses a bundle with a key in it, because certificates are stored and shown in the clear.
func checkCertificate(faults *problem.List, field, text string) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		faults.Add(field, "This holds a private key. Give only certificates here, and the client's key in its own field.")
		return
	}
	checkText(faults, field, "The certificate", text, maxPEMLength)
}
