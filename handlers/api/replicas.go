package api

import (
	"io"
	"net/http"

	"decant/service"
)

func (s *server) replicaRoutes() []route {
	const tables, addresses = prefix + "/clusters/:id/upsert-tables", prefix + "/clusters/:id/server-addresses"
	const table = tables + "/:table"
	snapshots := replying(http.MethodPost, prefix+"/snapshots", "compareSnapshots", "Decode a snapshot file that is the body, or compare two sent as multipart/form-data.",
		func(c call) (service.SnapshotFiles, error) {
			return s.service.CompareSnapshots(c.ctx, c.actor, FilesOf(c.Request()))
		})
	snapshots.takesFiles = true

	return tagged("Replicas",
		listingWhole(tables, "listUpsertTables", "List a cluster's upsert tables, each with its latest verdict.",
			service.Ascending(func(t service.UpsertTable) string { return t.Name }),
			func(c call) ([]service.UpsertTable, error) { return s.service.UpsertTables(c.ctx, c.actor, c.id) }),
		replying(http.MethodGet, table, "getUpsertTable", "Get a table's schedule, its latest verdict, and when each difference began.",
			func(c call) (service.UpsertTable, error) {
				return s.service.UpsertTable(c.ctx, c.actor, c.id, c.Param("table"))
			}),
		exchanging(http.MethodPut, table+"/schedule", "scheduleReplicaChecks", "Replace the schedule of a table's checks.",
			func(c call, input service.CheckSchedule) (service.UpsertTable, error) {
				return s.service.ScheduleReplicaChecks(c.ctx, c.actor, c.id, c.Param("table"), input)
			}),
		exchanging(http.MethodPost, table+"/checks", "checkReplicas", "Queue a check of a table's replicas, which may first pause it or reload a segment.",
			func(c call, request service.CheckRequest) (service.ReplicaCheck, error) {
				return s.service.CheckReplicas(c.ctx, c.actor, c.id, c.Param("table"), request)
			}).answering(http.StatusAccepted),
		listing(table+"/checks", "listReplicaChecks", "List a table's checks.",
			func(c call, paging service.Paging) (service.Page[service.ReplicaCheck], error) {
				return s.service.ReplicaChecks(c.ctx, c.actor, c.id, c.Param("table"), paging)
			}),
		replying(http.MethodGet, prefix+"/replica-checks/:id", "getReplicaCheck", "Get a check and its report.",
			func(c call) (service.ReplicaCheckDetail, error) { return s.service.ReplicaCheck(c.ctx, c.actor, c.id) }),
		replying(http.MethodGet, addresses, "getServerAddresses", "Get the addresses at which checks reach servers, in place of the cluster's own.",
			func(c call) (service.ServerAddresses, error) { return s.service.ServerAddresses(c.ctx, c.actor, c.id) }),
		replying(http.MethodGet, addresses+"/own", "getOwnServerAddresses", "Get the addresses that the cluster itself gives for its servers.",
			func(c call) (service.ServerAddresses, error) {
				servers, err := s.service.OwnServerAddresses(c.ctx, c.actor, c.id)
				return service.ServerAddresses{Servers: servers}, err
			}),
		exchanging(http.MethodPut, addresses, "setServerAddresses", "Replace those addresses.",
			func(c call, input service.ServerAddresses) (service.ServerAddresses, error) {
				return s.service.SetServerAddresses(c.ctx, c.actor, c.id, input)
			}),
		snapshots,
	)
}

// FilesOf returns a function that gives each file of a multipart request, or else the body, and then io.EOF.
func FilesOf(request *http.Request) func() (name string, content io.Reader, err error) {
	parts, notMultipart := request.MultipartReader()
	var afterBody error
	return func() (string, io.Reader, error) {
		if notMultipart != nil {
			err := afterBody
			afterBody = io.EOF
			return "The body", request.Body, err
		}
		for {
			part, err := parts.NextPart()
			if err != nil {
				return "", nil, err
			} else if part.FileName() != "" {
				return part.FileName(), part, nil
			}
		}
	}
}
