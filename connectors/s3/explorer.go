package s3

import (
	"cmp"
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/objectstore"
)

type explorer struct {
	objectstore.Source
	store  *store
	client *http.Client
}

func open(_ context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	client := amazon.HTTPClient(values)
	credentials, err := credentialsFor(values, env, client)
	if err != nil {
		return nil, err
	}
	// The client is made from options alone: the SDK's shared configuration would read the server's environment.
	options := awss3.Options{
		Region:                      values[keyRegion],
		BaseEndpoint:                connectors.Optional(values[keyEndpoint]),
		UsePathStyle:                values[keyAddressing] == "path" || values[keyAddressing] == "auto" && values[keyEndpoint] != "",
		HTTPClient:                  client,
		Retryer:                     aws.NopRetryer{},
		RequestChecksumCalculation:  aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation:  aws.ResponseChecksumValidationWhenRequired,
		DisableS3ExpressSessionAuth: new(true),
		Credentials:                 credentials,
	}
	s := &store{api: awss3.New(options), credentials: credentials, values: values}
	return &explorer{Source: objectstore.Source{Store: s, Scheme: Kind, Home: values[keyBucket]}, store: s, client: client}, nil
}

// credentialsFor returns nil for a public bucket.
func credentialsFor(values connectors.Values, env connectors.Environment, client *http.Client) (aws.CredentialsProvider, error) {
	if values[keyAuth] == byNobody {
		return nil, nil
	}
	return amazon.Credentials(values, env, client, func(err error, scrubber connectors.Scrubber) error {
		return explain(err, request{action: objectstore.SignIn, target: values[keyRoleARN]}, scrubber)
	})
}

// identity completes "Signed in as". It is empty for a public bucket.
func identity(values connectors.Values) string {
	if values[keyAuth] == byNobody {
		return ""
	}
	return amazon.Identity(values)
}

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	// A path that is not valid gives no bucket here, and is reported by the stage that lists.
	bucket, _, _ := objectstore.SplitPath(Kind, cmp.Or(selection.Path, e.Home))
	endpoint, err := e.endpoint(ctx, bucket)
	if err != nil {
		return connectors.RunSteps(ctx, connectors.Step{Stage: connectors.ResolveName, Run: func(context.Context) connectors.Check {
			return connectors.Fail("The settings make no address: "+err.Error()+".", "Check the endpoint, the region and the bucket's name.")
		}})
	}
	return connectors.RunSteps(ctx, append(endpoint.Steps(), e.Steps(selection, identity(e.store.values))...)...)
}

// endpoint returns where requests for a bucket go.
func (e *explorer) endpoint(ctx context.Context, bucket string) (connectors.Endpoint, error) {
	options := e.store.api.Options()
	resolved, err := options.EndpointResolverV2.ResolveEndpoint(ctx, awss3.EndpointParameters{
		Bucket: connectors.Optional(bucket), Region: new(e.store.region(bucket)), Endpoint: options.BaseEndpoint, ForcePathStyle: &options.UsePathStyle,
	})
	return connectors.Endpoint{URL: &resolved.URI, Roots: connectors.RootsWith(e.store.values[keyAuthority])}, err
}

func (e *explorer) Close() error {
	e.client.CloseIdleConnections()
	return nil
}
