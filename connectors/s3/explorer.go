package s3

import (
	"cmp"
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"decant/connectors"
	"decant/connectors/objectstore"
)

type explorer struct {
	objectstore.Source
	store  *store
	client *http.Client
}

func open(_ context.Context, values connectors.Values, env connectors.Environment) (connectors.DataSourceExplorer, error) {
	client := httpClient(values)
	credentials, err := credentialsFor(values, env, client)
	if err != nil {
		return nil, err
	}
	// The client is made from options alone: the SDK's shared configuration would read the server's environment.
	options := awss3.Options{
		Region:                      values[keyRegion],
		BaseEndpoint:                optional(values[keyEndpoint]),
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

func httpClient(values connectors.Values) *http.Client {
	return &http.Client{
		Transport: connectors.Endpoint{Roots: connectors.RootsWith(values[keyAuthority])}.Transport(),
		// A signature holds for one host, and a session token must go to no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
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
		Bucket: optional(bucket), Region: new(e.store.region(bucket)), Endpoint: options.BaseEndpoint, ForcePathStyle: &options.UsePathStyle,
	})
	return connectors.Endpoint{URL: &resolved.URI, Roots: connectors.RootsWith(e.store.values[keyAuthority])}, err
}

func (e *explorer) Close() error {
	e.client.CloseIdleConnections()
	return nil
}
