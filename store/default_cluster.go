package store

import "context"

// DefaultCluster returns the one that a new draft follows: the team's managed cluster, else its oldest, else one shared with it.
func (q Queries) DefaultCluster(ctx context.Context, team string) (Cluster, error) {
	return one[Cluster](ctx, q, "cluster", selectCluster+`WHERE `+usable+` ORDER BY team_id = $1 DESC, managed DESC, id LIMIT 1`, team)
}
