package api

import (
	"net/http"

	"decant/connectors"
	"decant/service"
)

// connectionTrial is settings to test, with what to try listing and reading.
type connectionTrial struct {
	service.ConnectionInput
	Selection connectors.Selection `json:"selection,omitzero"`
}

type rotation struct {
	Settings connectors.Values `json:"settings"`
}

func (s *server) connectionRoutes() []route {
	const all, one = prefix + "/connections", prefix + "/connections/:id"
	return tagged("Connections",
		listingWhole(prefix+"/connectors", "listConnectors", "List the kinds of source, with their settings.",
			service.AsGiven[connectors.Connector](),
			func(c call) ([]connectors.Connector, error) { return s.service.Connectors(c.actor) }),
		listing(all, "listConnections", "List the team's connections.",
			func(c call, paging service.Paging) (service.Page[service.Connection], error) {
				return s.service.Connections(c.ctx, c.actor, paging)
			}),
		exchanging(http.MethodPost, all, "createConnection", "Save a connection. Its secrets are never returned.",
			func(c call, input service.ConnectionInput) (service.Connection, error) {
				return s.service.CreateConnection(c.ctx, c.actor, input)
			}).answering(http.StatusCreated),
		exchanging(http.MethodPost, all+"/test", "testConnectionSettings", "Test settings in stages without saving them.",
			func(c call, trial connectionTrial) (service.ConnectionStatus, error) {
				return s.service.TestConnectionInput(c.ctx, c.actor, c.QueryParam("connection_id"), trial.ConnectionInput, trial.Selection)
			}).with("connection_id", "string", "The connection being edited, whose stored secrets fill in for absent ones."),
		exchanging(http.MethodPost, all+"/guide", "getConnectionGuide", "Show what to set up on the source's side, such as a bucket policy.",
			func(c call, input service.ConnectionInput) (service.Page[connectors.Snippet], error) {
				return whole(s.service.Guide(c.ctx, c.actor, input))
			}),
		exchanging(http.MethodPost, all+"/pasted", "readPastedSettings", "Show the settings in a client's configuration file, without its secrets.",
			func(c call, input service.ConnectionInput) (service.PastedSettings, error) {
				return s.service.ReadPasted(c.actor, input)
			}),
		replying(http.MethodGet, one, "getConnection", "Get a connection.",
			func(c call) (service.Connection, error) { return s.service.Connection(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPut, one, "updateConnection", "Replace a connection's settings. An absent secret is kept, unless an address changes.",
			func(c call, input service.ConnectionInput) (service.Connection, error) {
				return s.service.UpdateConnection(c.ctx, c.actor, c.id, input)
			}),
		silent(http.MethodDelete, one, "deleteConnection", "Delete a connection that no dataset uses.",
			func(c call) error { return s.service.DeleteConnection(c.ctx, c.actor, c.id) }),
		exchanging(http.MethodPost, one+"/rotate", "rotateSecrets", "Replace only the given settings, such as a key and its id.",
			func(c call, input rotation) (service.Connection, error) {
				return s.service.RotateSecrets(c.ctx, c.actor, c.id, input.Settings)
			}),
		exchanging(http.MethodPost, one+"/test", "testConnection", "Test a connection in stages, against a selection if one is given.",
			func(c call, selection connectors.Selection) (service.ConnectionStatus, error) {
				return s.service.TestConnection(c.ctx, c.actor, c.id, selection)
			}),
		listing(one+"/datasets", "listConnectionDatasets", "List the datasets that use a connection.",
			func(c call, paging service.Paging) (service.Page[service.Dataset], error) {
				return s.service.ConnectionDatasets(c.ctx, c.actor, c.id, paging)
			}),
		replying(http.MethodGet, one+"/nodes", "explore", "List the buckets, folders, files, schemas or tables under a path.",
			func(c call) (service.Page[connectors.Node], error) {
				page, err := s.service.Explore(c.ctx, c.actor, c.id, c.QueryParam("path"), c.QueryParam("cursor"))
				return service.Page[connectors.Node]{Items: page.Nodes, NextCursor: page.NextToken}, err
			}).with("path", "string", "The path of a node; the root's is empty.").with("cursor", "string", cursorHelp),
		exchanging(http.MethodPost, one+"/count", "countFiles", "Count the files that a path or glob selects, and their bytes.",
			func(c call, selection connectors.Selection) (connectors.Tally, error) {
				return s.service.CountFiles(c.ctx, c.actor, c.id, selection)
			}),
		exchanging(http.MethodPost, one+"/describe", "describeRows", "Give the columns and estimated size of a table or a query.",
			func(c call, selection connectors.Selection) (connectors.Description, error) {
				return s.service.DescribeRows(c.ctx, c.actor, c.id, selection)
			}),
	)
}
