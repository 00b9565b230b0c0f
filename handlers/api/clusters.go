package api

import (
	"net/http"

	"decant/service"
)

func (s *server) clusterRoutes() []route {
	const all, one = prefix + "/clusters", prefix + "/clusters/:id"
	return tagged("Clusters",
		listing(all, "listClusters", "List the registered clusters.",
			func(c call, paging service.Paging) (service.Page[service.Cluster], error) {
				return s.service.Clusters(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "createCluster", "Register a cluster. Its secrets are never returned.",
			func(c call, input service.ClusterInput) (service.Cluster, error) {
				return s.service.CreateCluster(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		exchanging(http.MethodPost, all+"/test", "testClusterSettings", "Test settings without saving them.",
			func(c call, input service.ClusterInput) (service.ClusterStatus, error) {
				return s.service.TestClusterInput(c.ctx, c.actor, c.QueryParam("cluster_id"), input)
			}).with("cluster_id", "string", "The cluster being edited, whose stored secrets fill in for empty ones."),
		replying(http.MethodGet, one, "getCluster", "Get a cluster.",
			func(c call) (service.Cluster, error) { return s.service.Cluster(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPut, one, "updateCluster", "Replace a cluster's settings. An empty secret keeps the stored one, unless an address changes.",
			func(c call, input service.ClusterInput) (service.Cluster, error) {
				return s.service.UpdateCluster(c.ctx, c.actor, c.id, input)
			}),
		silent(http.MethodDelete, one, "deleteCluster", "Forget a cluster that has no datasets.",
			func(c call) error { return s.service.DeleteCluster(c.ctx, c.actor, c.id) }),
		replying(http.MethodPost, one+"/test", "testCluster", "Test whether a cluster answers.",
			func(c call) (service.ClusterStatus, error) { return s.service.TestCluster(c.ctx, c.actor, c.id) }),
	)
}
