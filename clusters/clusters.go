// Package clusters turns a registered cluster into a Pinot client. It is the one place that reads a cluster's secrets.
package clusters

import (
	"context"
	"encoding/json"

	"decant/pinot"
	"decant/secrets"
	"decant/store"
)

// Secrets are the settings of a cluster that are stored encrypted.
type Secrets struct {
	Password  string `json:"password,omitempty"`
	Token     string `json:"token,omitempty"`
	ClientKey string `json:"client_key,omitempty"`
}

// Seal returns the value of store.Cluster.Secrets for the cluster with this id.
func (s Secrets) Seal(keys *secrets.Keyring, clusterID string) string {
	if s == (Secrets{}) {
		return ""
	}
	plain, _ := json.Marshal(s) //nolint:errchkjson // strings always encode
	return keys.Seal(plain, clusterID)
}

// Unseal reverses Secrets.Seal.
func Unseal(keys *secrets.Keyring, cluster store.Cluster) (Secrets, error) {
	var s Secrets
	if cluster.Secrets == "" {
		return s, nil
	}
	plain, err := keys.Open(cluster.Secrets, cluster.ID)
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(plain, &s)
}

// NewClient checks a cluster's settings and returns a client, which the caller closes.
func NewClient(cluster store.Cluster, s Secrets) (*pinot.Client, error) {
	return pinot.New(pinot.Config{
		Controller: cluster.Controller, Broker: cluster.Broker, CACert: cluster.CACert, ClientCert: cluster.ClientCert,
		ClientKey: s.ClientKey, Username: cluster.Username, Password: s.Password, Token: s.Token,
	})
}

// Connect returns a client for a team's cluster, which the caller closes.
func Connect(ctx context.Context, db *store.Store, keys *secrets.Keyring, team, id string) (*pinot.Client, error) {
	cluster, err := db.Cluster(ctx, team, id)
	if err != nil {
		return nil, err
	}
	s, err := Unseal(keys, cluster)
	if err != nil {
		return nil, err
	}
	return NewClient(cluster, s)
}
