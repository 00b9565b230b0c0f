package service

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"decant/clusters"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// ServerAddresses overrides where checks of replicas reach a cluster's servers.
type ServerAddresses struct {
	// Servers goes by instance name. Faults are at servers.NAME.admin and servers.NAME.query.
	Servers map[string]ServerAddress `json:"servers"`
	// Secret is the cluster's password or token, if it has one. A new address needs it, since it will be sent there.
	Secret string `json:"secret,omitempty"`
}

// ServerAddresses returns a cluster's overrides.
func (s *Service) ServerAddresses(ctx context.Context, actor Actor, clusterID string) (ServerAddresses, error) {
	if _, err := s.Cluster(ctx, actor, clusterID); err != nil {
		return ServerAddresses{}, err
	}
	servers, err := clusters.ServerAddresses(ctx, s.db.Queries, clusterID)
	return ServerAddresses{Servers: servers}, err
}

// SetServerAddresses replaces a cluster's overrides. It is for administrators.
func (s *Service) SetServerAddresses(ctx context.Context, actor Actor, clusterID string, input ServerAddresses) (ServerAddresses, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (ServerAddresses, error) {
		cluster, err := tx.LockCluster(ctx, actor.TeamID, clusterID)
		if err != nil {
			return ServerAddresses{}, err
		}
		before, err := clusters.ServerAddresses(ctx, tx.Queries, clusterID)
		if err != nil {
			return ServerAddresses{}, err
		}
		secrets, err := clusters.Unseal(s.resources.Keys, cluster)
		if err != nil {
			return ServerAddresses{}, err
		}
		var faults problem.List
		servers, added := map[string]ServerAddress{}, false
		for _, id := range slices.Sorted(maps.Keys(input.Servers)) {
			address := ServerAddress{Admin: strings.TrimSpace(input.Servers[id].Admin), Query: strings.TrimSpace(input.Servers[id].Query)}
			for _, fault := range problem.All(address.Validate()) {
				faults = append(faults, fault.At("servers."+id+"."+fault.Field))
			}
			if address != (ServerAddress{}) {
				servers[id], added = address, added || address != before[id]
			}
		}
		if secret := cmp.Or(secrets.Password, secrets.Token); added && secret != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(input.Secret)) == 0 {
			faults.Add("secret", "Enter the cluster's password or token, since it will be sent to the new address.")
		}
		text, err := json.Marshal(servers)
		if err := cmp.Or(err, faults.Err()); err != nil {
			return ServerAddresses{}, err
		}
		return ServerAddresses{Servers: servers}, tx.SaveServerAddresses(ctx, clusterID, text)
	})
}

// OwnServerAddresses returns the addresses that the cluster gives for its servers, by instance name.
func (s *Service) OwnServerAddresses(ctx context.Context, actor Actor, clusterID string) (map[string]ServerAddress, error) {
	if err := actor.may(view); err != nil {
		return nil, err
	}
	return askCluster(ctx, s, actor, clusterID, func(ctx context.Context, client *pinot.Client) (map[string]ServerAddress, error) {
		return client.ServerAddresses(ctx)
	})
}
