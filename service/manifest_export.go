package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"decant/manifest"
	"decant/problem"
	"decant/wording"
)

// inventory is what the names in a manifest can refer to.
type inventory struct {
	team, defaultCluster string
	clusters             []Cluster
	connections          []Connection
	datasets             []Dataset
}

func everyPage[T any](ctx context.Context, actor Actor, list func(context.Context, Actor, Paging) (Page[T], error)) (items []T, err error) {
	for paging := (Paging{Limit: MaxPageSize}); ; {
		page, err := list(ctx, actor, paging)
		if items, paging.Cursor = append(items, page.Items...), page.NextCursor; err != nil || paging.Cursor == "" {
			return items, err
		}
	}
}

func (s *Service) takeInventory(ctx context.Context, actor Actor) (have inventory, err error) {
	have.team = actor.TeamID
	if have.clusters, err = everyPage(ctx, actor, s.Clusters); err != nil {
		return have, err
	}
	usual, err := s.db.DefaultCluster(ctx, actor.TeamID)
	if have.defaultCluster = usual.ID; err != nil && problem.CodeOf(err) != problem.NotFound {
		return have, err
	}
	if have.connections, err = everyPage(ctx, actor, s.Connections); err != nil {
		return have, err
	}
	have.datasets, err = everyPage(ctx, actor, s.Datasets)
	have.datasets = slices.DeleteFunc(have.datasets, func(d Dataset) bool { return d.State != Active || d.TeamID != actor.TeamID })
	return have, err
}

// cluster finds a cluster by its name, and prefers the team's own to one that is shared with it. Without a name it is the default.
func (have inventory) cluster(name string) (found Cluster, err error) {
	for _, c := range have.clusters {
		if name == "" && c.ID == have.defaultCluster || strings.EqualFold(c.Name, name) && (found.ID == "" || c.TeamID == have.team) {
			found = c
		}
	}
	switch {
	case found.ID != "":
		return found, nil
	case name != "":
		return found, problem.New(problem.Invalid, "No cluster is named %s. Register it, or leave the name out for the default one.", wording.Value(name)).At("cluster")
	default:
		return found, problem.New(problem.Invalid, "No Pinot cluster is registered. Register one first.").At("cluster")
	}
}

// connection finds a connection by its name, and prefers the team's own to one that is shared with it.
func (have inventory) connection(name string) (found Connection) {
	for _, c := range have.connections {
		if strings.EqualFold(c.Name, strings.TrimSpace(name)) && (found.ID == "" || c.TeamID == have.team) {
			found = c
		}
	}
	return found
}

// Export returns the named datasets with the team's connections that they read through or, given no name, all of both.
func (s *Service) Export(ctx context.Context, actor Actor, names []string) (manifest.Manifest, error) {
	have, err := s.takeInventory(ctx, actor)
	if err != nil {
		return manifest.Manifest{}, err
	}
	for _, name := range names {
		i := slices.IndexFunc(have.datasets, func(d Dataset) bool { return strings.EqualFold(d.Name, name) })
		if i < 0 {
			return manifest.Manifest{}, problem.New(problem.NotFound, "The team has no dataset named %s. Check the name.", wording.Value(name)).At("name")
		} else if have.datasets[i].Connector == ExistingTable {
			return manifest.Manifest{}, onlyBackfilled(have.datasets[i])
		}
	}
	var exported manifest.Manifest
	used := map[string]bool{}
	slices.SortFunc(have.datasets, func(a, b Dataset) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ClusterName, b.ClusterName))
	})
	for _, owner := range have.datasets {
		isNamed := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, owner.Name) })
		if len(names) > 0 && !isNamed || owner.Connector == ExistingTable {
			continue
		}
		entry := manifest.Dataset{Spec: owner.Spec}
		if owner.ClusterID != have.defaultCluster {
			entry.Cluster = owner.ClusterName
		}
		entry.Source.Connection, used[owner.ConnectionID] = owner.ConnectionName, true
		exported.Datasets = append(exported.Datasets, entry)
	}
	slices.SortFunc(have.connections, func(a, b Connection) int { return cmp.Compare(a.Name, b.Name) })
	for _, connection := range have.connections {
		if connection.TeamID != actor.TeamID || len(names) > 0 && !used[connection.ID] {
			continue
		}
		connector, err := s.Registry().Lookup(connection.Kind)
		if err != nil {
			return manifest.Manifest{}, err
		}
		exported.AddConnection(connector, connection.Name, connection.Settings, connection.SecretKeys)
	}
	return exported, nil
}

func onlyBackfilled(owner Dataset) error {
	return problem.New(problem.Conflict, "Decant did not create table %s, and only backfills it. Adopt the table first.", owner.Name).At("name")
}
