package service

import (
	"context"

	"decant/clusters"
	"decant/connectors"
	"decant/ingest/streams"
)

// test runs a source's own stages. Since Pinot reads a stream itself, a stream's test ends with the default cluster's attempt.
func (s *Service) test(ctx context.Context, team string, source connectors.DataSourceExplorer, selection connectors.Selection) ConnectionStatus {
	checks := source.Test(ctx, selection)
	if _, isStream := source.(connectors.StreamSource); !isStream {
		return statusOf(checks)
	}
	check := connectors.Skip("Not tried, because an earlier stage failed.")
	if _, failed := connectors.FirstFailure(checks); !failed {
		check = s.tryFromPinot(ctx, team, source, selection.Path)
	}
	check.Stage = connectors.Pinot
	return statusOf(append(checks, check))
}

func (s *Service) tryFromPinot(ctx context.Context, team string, source connectors.DataSourceExplorer, name string) connectors.Check {
	if _, isDatabase := source.(connectors.ChangeSource); isDatabase {
		return connectors.Skip("Pinot connects to Kafka when a dataset is made. If it cannot, the run says why and removes what it made.")
	}
	cluster, err := s.db.DefaultCluster(ctx, team)
	if err != nil {
		return connectors.Skip("No cluster was found to try it from. Register one, then test again.")
	}
	client, err := clusters.Connect(ctx, s.db, s.resources.Keys, team, cluster.ID)
	if err != nil {
		return connectors.Skip("The settings of the cluster %s cannot be used. Test the cluster.", cluster.Name)
	}
	defer client.Close()
	if name == "" {
		if name = smallestStream(ctx, source); name == "" {
			return connectors.Skip("Pinot connects only to read a stream, and none was found. Name one to test with.")
		}
	}
	check := streams.Probe(ctx, client, source.(connectors.StreamSource), name)
	check.Detail = cluster.Name + ": " + check.Detail
	return check
}

// smallestStream returns the one with the fewest partitions on the first page, or "".
func smallestStream(ctx context.Context, source connectors.DataSourceExplorer) string {
	page, _ := source.Explore(ctx, "", "") // the stage that lists has reported any fault
	var smallest connectors.Node
	for _, node := range page.Nodes {
		if smallest.Path == "" || node.Partitions < smallest.Partitions {
			smallest = node
		}
	}
	return smallest.Path
}
