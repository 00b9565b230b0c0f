package amazon

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
)

// signInTime bounds a fetch of credentials, which the SDK's cache shields from its caller's deadline.
const signInTime = 20 * time.Second

// ExplainRole turns STS's refusal of a role into an error for people, without the scrubber's secrets.
type ExplainRole func(err error, scrubber connectors.Scrubber) error

// Credentials contacts nothing: they are fetched when first needed. A way to sign in that is a connector's own uses
// the server's identity.
func Credentials(values connectors.Values, env connectors.Environment, client *http.Client, explain ExplainRole) (aws.CredentialsProvider, error) {
	keys := credentials.NewStaticCredentialsProvider(values[KeyAccessKeyID], values[KeySecretKey], values[KeySessionToken])
	switch way := values[KeyAuth]; {
	case way == ByKeys:
		return keys, nil
	case way == ByKeysAndRole:
		return assumed(keys, values, env, client, explain), nil
	case !env.AllowAmbient:
		return nil, problem.New(problem.Forbidden,
			"This server's own cloud identity may not be used. Choose another way to sign in, or ask an administrator to allow it.").At(connectors.Field(KeyAuth))
	case way == ByRole && env.ExternalID == "":
		// Without one, a team could assume a role that was made for another.
		return nil, problem.New(problem.Invalid,
			"The team has no external ID, so this server assumes no role for it. Choose another way to sign in.").At(connectors.Field(KeyAuth))
	case way == ByRole:
		return assumed(ambient(values), values, env, client, explain), nil
	}
	return ambient(values), nil
}

func cached(retrieve aws.CredentialsProviderFunc) aws.CredentialsProvider {
	bounded := aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, signInTime)
		defer cancel()
		return retrieve(ctx)
	})
	return aws.NewCredentialsCache(bounded, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute })
}

// ambient is the only way to the server's environment, profile files and metadata service.
func ambient(values connectors.Values) aws.CredentialsProvider {
	return cached(func(ctx context.Context) (aws.Credentials, error) {
		var found aws.Credentials
		shared, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(values[KeyRegion]), config.WithLogger(logging.Nop{}))
		if err == nil {
			found, err = shared.Credentials.Retrieve(ctx)
		}
		if err != nil {
			return found, objectstore.Fault(problem.Unauthorized, "This server has no AWS identity of its own that works.",
				"Ask an administrator to give it a role or credentials, or sign in with access keys.", connectors.Scrubber{}.Error(err))
		}
		return found, nil
	})
}

func assumed(base aws.CredentialsProvider, values connectors.Values, env connectors.Environment, client *http.Client, explain ExplainRole) aws.CredentialsProvider {
	role := stscreds.NewAssumeRoleProvider(stsClient(base, values, client), values[KeyRoleARN], func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID, o.Duration = "decant", connectors.Optional(env.ExternalID), time.Hour
	})
	return cached(func(ctx context.Context) (aws.Credentials, error) {
		own, err := base.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		temporary, err := role.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, explain(err, Scrubber(values, own))
		}
		return temporary, nil
	})
}

func stsClient(signer aws.CredentialsProvider, values connectors.Values, client *http.Client) *sts.Client {
	return sts.New(sts.Options{
		Region:       values[KeyRegion],
		BaseEndpoint: connectors.Optional(cmp.Or(values[KeySTSEndpoint], values[KeyEndpoint])),
		Credentials:  signer,
		HTTPClient:   client,
		Retryer:      aws.NopRetryer{},
	})
}

// Scrubber knows the connection's secrets, and those that signed a request.
func Scrubber(values connectors.Values, signer aws.Credentials) connectors.Scrubber {
	return connectors.NewScrubber(values[KeySecretKey], values[KeySessionToken], signer.SecretAccessKey, signer.SessionToken)
}

// Identity completes "Signed in as".
func Identity(values connectors.Values) string {
	switch values[KeyAuth] {
	case ByKeys:
		return "the key " + values[KeyAccessKeyID]
	case ByRole, ByKeysAndRole:
		return "the role " + values[KeyRoleARN]
	}
	return "this server"
}

// HTTPClient follows no redirect: a signature holds for one host, and a session token must go to no other.
func HTTPClient(values connectors.Values) *http.Client {
	return connectors.WithoutRedirects(connectors.Endpoint{Roots: connectors.RootsWith(values[KeyAuthority])}.Transport())
}

// Signer fetches the credentials that will sign a request, so that a failure to get them keeps its own explanation.
func Signer(ctx context.Context, provider aws.CredentialsProvider) (aws.Credentials, error) {
	signer, err := provider.Retrieve(ctx)
	if fault, ok := errors.AsType[*problem.Error](err); ok {
		return signer, fault
	} else if err != nil {
		return signer, cmp.Or(connectors.Interrupted(ctx), err)
	}
	return signer, nil
}
