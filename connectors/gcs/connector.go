// Package gcs is the source for Google Cloud Storage. It uses the JSON API, whose client is a small part of Google's
// full storage library.
package gcs

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"google.golang.org/api/option"
	storage "google.golang.org/api/storage/v1"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/google"
	"decant/connectors/objectstore"
)

const (
	// Kind names the connector.
	Kind = "gcs"

	scheme         = "gs"
	googleEndpoint = "https://storage.googleapis.com"

	keyBucket   = "bucket"
	keyProject  = "project"
	keyPayer    = "billing_project"
	keyEndpoint = "endpoint"
	byNobody    = "public"
)

// Connector describes Google Cloud Storage.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind: Kind, Label: "Google Cloud Storage", Help: "Files in a Cloud Storage bucket.",
		Files: true, PathExample: "bucket/events/**/*.csv", Open: open, Guide: guide,
		Settings: []connectors.Setting{
			google.AuthSetting(connectors.Choice{Value: byNobody, Label: "Nothing: the bucket is public"}),
			google.KeySetting(),
			{
				Key: keyBucket, Label: "Bucket", Type: connectors.Line, Example: "acme-exports/orders/", Check: objectstore.CheckHome(scheme, "bucket"),
				Help: "Where browsing and the test start, with a folder if you like. Give this or the project.",
			},
			{
				Key: keyProject, Label: "Project", Type: connectors.Line, Example: "my-project",
				Help: "The ID of the project whose buckets are listed when no bucket is given.",
			},
			{
				Key: keyPayer, Label: "Billing project", Type: connectors.Line, Advanced: true, Example: "my-project",
				Help: "The project that pays for reading a bucket whose requester pays.",
			},
			{
				Key: keyEndpoint, Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: cloud.CheckEndpoint,
				Example: "https://storage.europe-west3.rep.googleapis.com", Help: "A regional or private address of the Cloud Storage API.",
			},
		},
	}
}

type explorer struct {
	objectstore.Source
	endpoint  connectors.Endpoint
	transport *http.Transport
	identity  string
}

func open(ctx context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	address, err := url.Parse(cmp.Or(values[keyEndpoint], googleEndpoint))
	if err != nil {
		return nil, err
	}
	e := &explorer{endpoint: connectors.Endpoint{URL: address}}
	e.transport = e.endpoint.Transport()
	signed := http.RoundTripper(e.transport)
	if values[google.KeyAuth] != byNobody {
		identity, err := google.NewIdentity(values, env, storage.DevstorageReadOnlyScope, e.transport, address)
		if err != nil {
			return nil, err
		}
		e.identity, signed = identity.Name, identity.Sign(e.transport)
	}
	// Given a client, Google's library looks for no credentials of its own.
	api, err := storage.NewService(ctx, option.WithHTTPClient(connectors.WithoutRedirects(asStored{signed})),
		option.WithEndpoint(address.JoinPath("storage/v1/").String()), option.WithTelemetryDisabled())
	if err != nil {
		return nil, err
	}
	s := &store{api: api, values: values, anonymous: e.identity == "", scrub: Connector().Scrubber(values)}
	e.Source = objectstore.Source{Store: s, Scheme: scheme, Home: values[keyBucket]}
	return e, nil
}

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	return connectors.RunSteps(ctx, append(e.endpoint.Steps(), e.Steps(selection, e.identity)...)...)
}

func (e *explorer) Close() error {
	e.transport.CloseIdleConnections()
	return nil
}

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	if values[google.KeyAuth] == byNobody {
		return nil
	}
	bucket, _, _ := objectstore.SplitPath(scheme, values[keyBucket])
	return []connectors.Snippet{{
		Title: "Let the service account read the bucket",
		Help:  "Run this as someone who administers the bucket.",
		Text: fmt.Sprintf("gcloud storage buckets add-iam-policy-binding gs://%s \\\n  --member=serviceAccount:%s --role=roles/storage.objectViewer",
			cmp.Or(bucket, "BUCKET"), cmp.Or(google.Account(values), "ACCOUNT")),
	}}
}
