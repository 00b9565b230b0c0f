package service

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"decant/problem"
	"decant/store"
	"decant/wording"
)

// tableAffixes are what Pinot lets a table's name be written with.
var tableAffixes = regexp.MustCompile(`^default\.|(_offline|_realtime)+$`)

// reachable keeps those of a cluster's tables that the actor may name. A dataset's table is its team's, and can be viewed
// by the teams that it is shared with. Any other table is the team's that registered the cluster.
func reachable(ctx context.Context, q store.Queries, actor Actor, needed right, clusterID string, tables []string) ([]string, error) {
	if err := actor.may(needed); err != nil {
		return nil, err
	}
	cluster, err := q.Cluster(ctx, actor.TeamID, clusterID)
	if err != nil {
		return nil, err
	}
	bare := func(table string) string {
		return tableAffixes.ReplaceAllString(strings.ToLower(logged(strings.TrimSpace(table))), "")
	}
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = bare(table)
	}
	team := actor.homeTeam()
	claims, err := q.TableClaims(ctx, team, cluster, names)
	if err != nil {
		return nil, err
	}
	allowed := map[string]bool{}
	for _, claim := range claims {
		soFar, claimed := allowed[claim.Name]
		allowed[claim.Name] = (soFar || !claimed) && (claim.TeamID == team || claim.Shared && needed == view)
	}
	return slices.DeleteFunc(slices.Clone(tables), func(table string) bool {
		isAllowed, claimed := allowed[bare(table)]
		return !isAllowed && (claimed || cluster.TeamID != team)
	}), nil
}

// mayReach is reachable for one table. It does not tell whether a table that it refuses exists.
func mayReach(ctx context.Context, q store.Queries, actor Actor, needed right, clusterID, table string) error {
	kept, err := reachable(ctx, q, actor, needed, clusterID, []string{table})
	if err == nil && len(kept) == 0 {
		return problem.New(problem.NotFound, "Your team has no table named %s on this cluster.", wording.Value(table)).At("table").Because(errOthers)
	}
	return err
}
