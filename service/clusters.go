package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"decant/clusters"
	"decant/pinot"
	"decant/problem"
	"decant/store"
)

// clusterPatience bounds the calls to Pinot that a person waits for.
const clusterPatience = 20 * time.Second

// ClusterStatus is the verdict of a test.
type ClusterStatus struct {
	OK bool `json:"ok"`
	// Version is the cluster's release, if it says.
	Version string `json:"version"`
	// Problems is empty when OK.
	Problems problem.List `json:"problems"`
}

// Clusters lists the team's clusters.
func (s *Service) Clusters(ctx context.Context, actor Actor, paging Paging) (Page[Cluster], error) {
	return list(actor, paging, func(c Cluster) string { return c.ID }, func(window store.Window) ([]Cluster, error) {
		return s.db.Clusters(ctx, actor.TeamID, window)
	})
}

// Cluster returns one cluster.
func (s *Service) Cluster(ctx context.Context, actor Actor, id string) (Cluster, error) {
	if err := actor.may(view); err != nil {
		return Cluster{}, err
	}
	return s.db.Cluster(ctx, actor.TeamID, id)
}

// CreateCluster registers a cluster, which need not be running. It is for administrators, as are all changes to clusters.
func (s *Service) CreateCluster(ctx context.Context, actor Actor, input ClusterInput) (Cluster, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Cluster, error) {
		return s.saveCluster(ctx, tx, Cluster{ID: store.NewID(), TeamID: actor.TeamID}, input)
	})
}

// UpdateCluster replaces a cluster's settings.
func (s *Service) UpdateCluster(ctx context.Context, actor Actor, id string, input ClusterInput) (Cluster, error) {
	return transact(ctx, s, actor, administer, func(tx store.Tx) (Cluster, error) {
		stored, err := tx.LockCluster(ctx, actor.TeamID, id)
		if err != nil {
			return Cluster{}, err
		}
		return s.saveCluster(ctx, tx, stored, input)
	})
}

func (s *Service) saveCluster(ctx context.Context, tx store.Tx, stored Cluster, input ClusterInput) (Cluster, error) {
	cluster, secret, err := input.over(stored, s.resources.Keys)
	if err != nil {
		return Cluster{}, err
	}
	cluster.Secrets = secret.Seal(s.resources.Keys, cluster.ID)
	if err := tx.SaveCluster(ctx, cluster); err != nil {
		return Cluster{}, err
	}
	given := map[string]string{"password": input.Password, "token": input.Token, "client_key": input.ClientKey}
	if err := noteSecrets(ctx, tx, store.ClusterKind, cluster.ID, given, "password", "token", "client_key"); err != nil {
		return Cluster{}, err
	}
	return tx.Cluster(ctx, cluster.TeamID, cluster.ID)
}

// DeleteCluster forgets a cluster. It fails with problem.Conflict while a dataset is on it, or an exact check has
// one of its tables paused.
func (s *Service) DeleteCluster(ctx context.Context, actor Actor, id string) error {
	return s.change(ctx, actor, administer, func(tx store.Tx) error {
		if _, err := tx.LockCluster(ctx, actor.TeamID, id); err != nil {
			return err
		}
		if err := checkNoResumeIsOwed(ctx, tx, id); err != nil {
			return err
		}
		return tx.DeleteCluster(ctx, id)
	})
}

// EnsureDefaultCluster gives the managed cluster these addresses, and registers it under name if there is none.
// It is for the process's operator: no route offers it.
func (s *Service) EnsureDefaultCluster(ctx context.Context, name, controller, broker string) error {
	cluster, _, err := ClusterInput{Name: name, Controller: controller, Broker: broker}.over(Cluster{}, s.resources.Keys)
	if err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx store.Tx) error {
		return tx.SaveManagedCluster(ctx, store.DefaultTeam, name, cluster.Controller, cluster.Broker)
	})
}

// TestCluster asks whether a registered cluster answers. A cluster that does not is a verdict, not an error.
func (s *Service) TestCluster(ctx context.Context, actor Actor, id string) (ClusterStatus, error) {
	if err := actor.may(edit); err != nil {
		return ClusterStatus{}, err
	}
	client, err := s.connect(ctx, actor, id)
	if err != nil {
		return ClusterStatus{}, err
	}
	return checkCluster(ctx, client)
}

// TestClusterInput is TestCluster for settings that are not saved. id is the cluster being edited, or empty.
func (s *Service) TestClusterInput(ctx context.Context, actor Actor, id string, input ClusterInput) (ClusterStatus, error) {
	err := actor.may(administer)
	var stored Cluster
	if err == nil && id != "" {
		stored, err = s.db.Cluster(ctx, actor.TeamID, id)
		err = cmp.Or(err, actor.mayEditSettingsOf(stored.TeamID))
	}
	if err != nil {
		return ClusterStatus{}, err
	}
	if input.Name == "" {
		input.Name = "Unnamed"
	}
	cluster, secret, err := input.over(stored, s.resources.Keys)
	if err != nil {
		return ClusterStatus{}, err
	}
	client, err := clusters.NewClient(cluster, secret)
	if err != nil {
		return ClusterStatus{}, err
	}
	return checkCluster(ctx, client)
}

func checkCluster(ctx context.Context, client *pinot.Client) (ClusterStatus, error) {
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	capabilities, err := client.Check(ctx)
	faults, err := verdict(err)
	return ClusterStatus{OK: err == nil && len(faults) == 0, Version: capabilities.Version, Problems: append(problem.List{}, faults...)}, err
}

func (s *Service) connect(ctx context.Context, actor Actor, clusterID string) (*pinot.Client, error) {
	return clusters.Connect(ctx, s.db, s.resources.Keys, actor.TeamID, clusterID)
}

// verdict separates the faults of a call to a cluster that a person can act on from an unexpected error.
func verdict(err error) (problem.List, error) {
	faults := problem.All(err)
	if len(faults) == 0 && errors.Is(err, context.DeadlineExceeded) {
		faults = problem.List{problem.New(problem.Unavailable,
			"The cluster did not answer within %.0f seconds. Check that it is running and can be reached from this server.", clusterPatience.Seconds())}
	}
	if len(faults) == 0 {
		return nil, err
	}
	for _, fault := range faults {
		// These two codes are kept for the person's own sign-in and rights.
		if fault.Code == problem.Unauthorized || fault.Code == problem.Forbidden {
			fault.Code = problem.Refused
		}
	}
	return faults, nil
}
