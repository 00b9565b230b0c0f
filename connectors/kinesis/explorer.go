package kinesis

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

const (
	// pageSize is small because each stream takes a request of its own, of which an account may make 20 a second.
	pageSize       = 20
	requestsAtOnce = 8
	requestTime    = 30 * time.Second
)

type explorer struct {
	messages.Codec
	api        *kinesis.Client
	client     *http.Client
	values     connectors.Values
	externalID string
	backoff    connectors.Backoff
}

func open(_ context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	client := amazon.HTTPClient(values)
	credentials, err := amazon.Credentials(values, env, client, func(err error, scrubber connectors.Scrubber) error {
		return explain(err, request{action: assumeRole, target: values[amazon.KeyRoleARN]}, scrubber)
	})
	if err != nil {
		return nil, err
	}
	// The client is made from options alone: the SDK's shared configuration would read the server's environment.
	api := kinesis.New(kinesis.Options{
		Region: values[amazon.KeyRegion], BaseEndpoint: connectors.Optional(values[amazon.KeyEndpoint]),
		Credentials: credentials, HTTPClient: client, Retryer: aws.NopRetryer{},
	})
	return &explorer{api: api, client: client, values: values, externalID: env.ExternalID}, nil
}

// send makes a request, and again while Kinesis is busy.
func send[In, Out any](ctx context.Context, e *explorer, what request, call func(context.Context, In, ...func(*kinesis.Options)) (Out, error), input In) (out Out, err error) {
	what.region = e.values[amazon.KeyRegion]
	err = e.backoff.Retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTime)
		defer cancel()
		signer, err := amazon.Signer(ctx, e.api.Options().Credentials)
		if err != nil {
			return err
		}
		if out, err = call(ctx, input); err != nil {
			return explain(err, what, amazon.Scrubber(e.values, signer))
		}
		return nil
	})
	return out, err
}

// Explore lists the region's streams.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if path != "" {
		return connectors.Page{}, problem.New(problem.Invalid, "A stream has nothing under it. Choose the stream itself.").At("path")
	}
	listed, err := e.listStreams(ctx, pageToken)
	if err != nil {
		return connectors.Page{}, err
	}
	page := connectors.Page{Nodes: make([]connectors.Node, len(listed.StreamNames))}
	once := *e
	once.backoff.Attempts = 1
	var described errgroup.Group
	described.SetLimit(requestsAtOnce)
	for i, name := range listed.StreamNames {
		page.Nodes[i] = connectors.Node{Name: name, Path: name, Kind: "stream", Selectable: true}
		if aws.ToBool(listed.HasMoreStreams) {
			page.NextToken = name
		}
		described.Go(func() error {
			out, err := send(ctx, &once, request{action: "kinesis:DescribeStreamSummary", target: name}, e.api.DescribeStreamSummary, &kinesis.DescribeStreamSummaryInput{StreamName: &name})
			if err == nil && out.StreamDescriptionSummary != nil {
				page.Nodes[i].Partitions = int(aws.ToInt32(out.StreamDescriptionSummary.OpenShardCount))
			}
			return err
		})
	}
	_ = described.Wait() // A name is of use without its figure.
	return page, connectors.Interrupted(ctx)
}

func (e *explorer) listStreams(ctx context.Context, after string) (*kinesis.ListStreamsOutput, error) {
	out, err := send(ctx, e, request{action: listStreams}, e.api.ListStreams,
		&kinesis.ListStreamsInput{Limit: aws.Int32(pageSize), ExclusiveStartStreamName: connectors.Optional(after)})
	if err == nil && out.HasMoreStreams == nil {
		return nil, notKinesis(http.StatusOK)
	}
	return out, err
}

// Test asks once at each stage. Kinesis has no call that only signs in, so the way in which listing fails tells.
func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	once := *e
	once.backoff.Attempts = 1
	options := e.api.Options()
	resolved, err := options.EndpointResolverV2.ResolveEndpoint(ctx, kinesis.EndpointParameters{Region: &options.Region, Endpoint: options.BaseEndpoint})
	if err != nil {
		return connectors.RunSteps(ctx, connectors.Step{Stage: connectors.ResolveName, Run: func(context.Context) connectors.Check {
			return connectors.Fail("The settings make no address: "+err.Error()+".", "Check the endpoint and the region.")
		}})
	}
	var listed *kinesis.ListStreamsOutput
	login := func(ctx context.Context) connectors.Check {
		if listed, err = once.listStreams(ctx, ""); err != nil && problem.CodeOf(err) != problem.Forbidden {
			return connectors.Outcome(err, "")
		}
		return connectors.Pass("Signed in as %s.", amazon.Identity(e.values))
	}
	list := func(context.Context) connectors.Check {
		switch {
		case err != nil && selection.Path != "":
			return connectors.Skip("These credentials may not list streams, so a stream must be named.")
		case err != nil:
			return connectors.Outcome(err, "")
		case *listed.HasMoreStreams:
			return connectors.Pass("Found more than %d streams in %s.", len(listed.StreamNames), options.Region)
		}
		return connectors.Pass("Found %s in %s.", wording.Count(len(listed.StreamNames), "stream", "streams"), options.Region)
	}
	read := func(ctx context.Context) connectors.Check { return once.checkRead(ctx, selection.Path) }
	endpoint := connectors.Endpoint{URL: &resolved.URI, Roots: connectors.RootsWith(e.values[amazon.KeyAuthority])}
	return connectors.RunSteps(ctx, append(endpoint.Steps(),
		connectors.Step{Stage: connectors.Login, Run: login}, connectors.Step{Stage: connectors.List, Run: list}, connectors.Step{Stage: connectors.Read, Run: read})...)
}

func (e *explorer) checkRead(ctx context.Context, name string) connectors.Check {
	if name == "" {
		return connectors.Skip("Name a stream to try reading.")
	}
	shards, err := e.Partitions(ctx, name)
	if err == nil && len(shards) > 0 {
		_, err = shardReader{explorer: e, stream: name, shard: shards[0], pages: 1, keep: 1}.from(ctx, oldest())
	}
	return connectors.Outcome(err, "Read from "+name+", which has "+wording.Count(len(shards), "shard", "shards")+".")
}

// Access implements connectors.StreamSource.
func (e *explorer) Access(name string) stream.Access {
	way := &stream.Kinesis{
		Region: e.values[amazon.KeyRegion], Endpoint: cmp.Or(e.values[keyPinotEndpoint], e.values[amazon.KeyEndpoint]),
		AccessKeyID: e.values[amazon.KeyAccessKeyID], SecretAccessKey: e.values[amazon.KeySecretKey], SessionToken: e.values[amazon.KeySessionToken],
		RoleARN: e.values[amazon.KeyRoleARN],
	}
	if way.RoleARN != "" {
		way.ExternalID = e.externalID
	}
	return stream.Access{Name: name, Kinesis: way}
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	return messages.Sample(ctx, e, selection)
}

func (e *explorer) Close() error {
	e.client.CloseIdleConnections()
	return nil
}
