// Package bigquery reads tables and queries from Google BigQuery.
package bigquery

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	storage "cloud.google.com/go/bigquery/storage/apiv1"
	rest "google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"
	"google.golang.org/grpc"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/google"
	"decant/problem"
)

const (
	googleEndpoint        = "https://bigquery.googleapis.com"
	googleStorageEndpoint = "https://bigquerystorage.googleapis.com"
)

// Connector describes BigQuery.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind: "bigquery", Label: "Google BigQuery", Help: "Read a table, a view or a query from BigQuery.",
		Rows: true, PathExample: "my-project.sales.orders", Open: open, Guide: guide,
		Settings: []connectors.Setting{
			{
				Key: "project", Label: "Billing project", Type: connectors.Line, Required: true, Example: "my-project", Check: checkProject,
				Help: "The ID of the project that runs and pays for reads. The tables may be in other projects.",
			},
			google.AuthSetting(),
			google.KeySetting(),
			{
				Key: "max_bytes_billed", Label: "Most bytes billed per query", Type: connectors.Line, Example: "107374182400", Check: checkBytes,
				Help: "BigQuery refuses, free of charge, a query that would bill more. Reading a whole table runs no query and is not capped.",
			},
			{
				Key: "location", Label: "Location", Type: connectors.Line, Advanced: true, Example: "EU",
				Help: "Where queries run. If empty, BigQuery takes it from the tables.",
			},
			{
				Key: "endpoint", Label: "API endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: cloud.CheckEndpoint,
				Example: "https://bigquery.europe-west3.rep.googleapis.com", Help: "A regional or private address of the BigQuery API.",
			},
			{
				Key: "storage_endpoint", Label: "Storage API endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: cloud.CheckEndpoint,
				Example: "https://bigquerystorage.europe-west3.rep.googleapis.com", Help: "The matching address of the Storage Read API. Give both endpoints or neither.",
			},
		},
	}
}

var projectID = regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$`)

func checkProject(value string) string {
	if !projectID.MatchString(value) {
		return "Enter the project's ID, not its name: lower-case letters, digits and hyphens."
	}
	return ""
}

func checkBytes(value string) string {
	if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < 10<<20 {
		return "Enter a whole number of bytes, at least 10485760: BigQuery bills no query for less."
	}
	return ""
}

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	project := values["project"]
	if !projectID.MatchString(project) {
		project = "PROJECT"
	}
	var commands []string
	for _, role := range []string{"jobUser", "readSessionUser", "dataViewer"} {
		commands = append(commands, "gcloud projects add-iam-policy-binding "+project+" --member=serviceAccount:ACCOUNT_EMAIL --role=roles/bigquery."+role)
	}
	return []connectors.Snippet{{
		Title: "Roles for the service account", Text: strings.Join(commands, "\n"),
		Help: "The first two belong on the billing project. The third may be granted on single datasets instead.",
	}}
}

type explorer struct {
	project, location string
	maxBytesBilled    int64
	endpoint          connectors.Endpoint
	transport         *http.Transport
	identity          *google.Identity
	api               *rest.Service
	storage           *storage.BigQueryReadClient
	scrub             connectors.Scrubber
	backoff           connectors.Backoff
}

var _ connectors.RowSource = (*explorer)(nil)

func open(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	if (values["endpoint"] == "") != (values["storage_endpoint"] == "") {
		return nil, problem.New(problem.Invalid, "Only one of the two endpoints is set. Give both or neither.").At(connectors.Field("storage_endpoint"))
	}
	apiURL, apiErr := url.Parse(cmp.Or(values["endpoint"], googleEndpoint))
	storageURL, storageErr := url.Parse(cmp.Or(values["storage_endpoint"], googleStorageEndpoint))
	if err := errors.Join(apiErr, storageErr); err != nil {
		return nil, err
	}
	e := &explorer{project: values["project"], location: values["location"], endpoint: connectors.Endpoint{URL: apiURL}, scrub: Connector().Scrubber(values)}
	e.maxBytesBilled, _ = strconv.ParseInt(values["max_bytes_billed"], 10, 64) // Empty is 0, which is no cap.
	e.transport = e.endpoint.Transport()

	var err error
	e.identity, err = google.NewIdentity(values, env, rest.BigqueryScope, e.transport, apiURL, storageURL)
	if err != nil {
		return nil, err
	}
	// Given a client and a connection, Google's libraries look for no credentials of their own.
	e.api, err = rest.NewService(ctx, option.WithHTTPClient(connectors.WithoutRedirects(e.identity.Sign(e.transport))),
		option.WithEndpoint(apiURL.JoinPath("bigquery/v2/").String()), option.WithTelemetryDisabled())
	if err != nil {
		return nil, err
	}
	conn, err := e.storageConnection(storageURL)
	if err != nil {
		return nil, err
	}
	if e.storage, err = storage.NewBigQueryReadClient(ctx, option.WithGRPCConn(conn), option.WithTelemetryDisabled()); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return e, nil
}

// storageConnection returns a connection that dials when it is first used.
func (e *explorer) storageConnection(address *url.URL) (*grpc.ClientConn, error) {
	conn, err := google.Dial(e.transport, address, batch.MaxCellBytes)
	if err != nil {
		return nil, cloud.Unreachable("The Storage Read API", err).At(connectors.Field("storage_endpoint"))
	}
	return conn, nil
}

func (e *explorer) Close() error {
	e.transport.CloseIdleConnections()
	return e.storage.Close()
}
