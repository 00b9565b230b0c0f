// Package pubsub is the source for Google Cloud Pub/Sub. It calls the gRPC API through the generated stubs alone, which
// compile in a fraction of the time that Google's full client does.
package pubsub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/connectors/internal/google"
	"decant/connectors/messages"
)

// Kind names the connector.
const Kind = "pubsub"

const (
	googleEndpoint = "https://pubsub.googleapis.com"
	scope          = "https://www.googleapis.com/auth/pubsub"
	// maxReplyBytes is twice what Pub/Sub puts in one reply.
	maxReplyBytes = 20 << 20

	keyProject  = "project"
	keyEndpoint = "endpoint"
	byNobody    = "emulator"
)

var projectID = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]{0,99}$`)

// Connector describes Pub/Sub.
func Connector() connectors.Connector {
	return connectors.Connector{
		Kind: Kind, Label: "Google Pub/Sub", Help: "Topics and subscriptions in Google Cloud Pub/Sub.",
		Subscribed: true, PathExample: "topics/orders", Open: open, Guide: guide,
		Settings: []connectors.Setting{
			{
				Key: keyProject, Label: "Project", Type: connectors.Line, Required: true, Example: "my-project",
				Help:  "The ID of the project whose topics are listed, and in which Decant makes its subscriptions.",
				Check: connectors.Matching(projectID, "Enter the project's ID, such as my-project, and not its display name."),
			},
			google.AuthSetting(connectors.Choice{Value: byNobody, Label: "Nothing: the endpoint is an emulator"}),
			google.KeySetting(),
			{
				Key: keyEndpoint, Label: "Endpoint", Type: connectors.Line, Advanced: true, Address: true, Check: cloud.CheckEndpoint,
				Example: "https://europe-west3-pubsub.googleapis.com", Help: "A regional or private address of the Pub/Sub API.",
			},
		},
	}
}

type explorer struct {
	messages.Codec
	project   string
	endpoint  connectors.Endpoint
	transport *http.Transport
	// identity is nil for an emulator.
	identity   *google.Identity
	conn       *grpc.ClientConn
	publisher  pubsubpb.PublisherClient
	subscriber pubsubpb.SubscriberClient
	scrubber   connectors.Scrubber
}

func open(_ context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	address, err := url.Parse(cmp.Or(values[keyEndpoint], googleEndpoint))
	if err != nil {
		return nil, err
	}
	e := &explorer{project: "projects/" + values[keyProject], endpoint: connectors.Endpoint{URL: address}, scrubber: Connector().Scrubber(values)}
	e.transport = e.endpoint.Transport()
	if values[google.KeyAuth] != byNobody {
		if e.identity, err = google.NewIdentity(values, env, scope, e.transport, address); err != nil {
			return nil, err
		}
	}
	if e.conn, err = google.Dial(e.transport, address, maxReplyBytes); err != nil {
		return nil, cloud.Unreachable("Pub/Sub", err).At(connectors.Field(keyEndpoint))
	}
	e.publisher, e.subscriber = pubsubpb.NewPublisherClient(e.conn), pubsubpb.NewSubscriberClient(e.conn)
	return e, nil
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	return messages.Sample(ctx, e, selection)
}

func (e *explorer) Close() error {
	e.transport.CloseIdleConnections()
	return e.conn.Close()
}

func guide(_ context.Context, values connectors.Values, _ connectors.Environment) []connectors.Snippet {
	if values[google.KeyAuth] == byNobody {
		return nil
	}
	project := cmp.Or(projectID.FindString(values[keyProject]), "PROJECT")
	member := "--member=serviceAccount:" + cmp.Or(google.Account(values), "ACCOUNT")
	return []connectors.Snippet{{
		Title: "To consume topics", Help: "Decant then makes and removes its own subscriptions in the project.",
		Text: fmt.Sprintf("gcloud projects add-iam-policy-binding %s \\\n  %s --role=roles/pubsub.editor", project, member),
	}, {
		Title: "Or to consume one subscription that you have made", Help: "Nothing else should read that subscription. If its topic has a schema, the account needs the Viewer role on that too.",
		Text: fmt.Sprintf("for role in subscriber viewer; do\n  gcloud pubsub subscriptions add-iam-policy-binding SUBSCRIPTION --project=%s \\\n    %s --role=roles/pubsub.$role\ndone", project, member),
	}}
}
