package s3

import (
	"cmp"
	"context"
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

// credentialsFor returns nil for a public bucket. It contacts nothing: credentials are fetched when first needed.
func credentialsFor(values connectors.Values, env connectors.Environment, client *http.Client) (aws.CredentialsProvider, error) {
	keys := credentials.NewStaticCredentialsProvider(values[keyAccessKeyID], values[keySecretKey], values[keySessionToken])
	switch way := values[keyAuth]; {
	case way == byNobody:
		return nil, nil
	case way == byKeys:
		return keys, nil
	case way == byKeysAndRole:
		return assumed(keys, values, env, client), nil
	case !env.AllowAmbient:
		return nil, problem.New(problem.Forbidden,
			"This server's own cloud identity may not be used. Choose another way to sign in, or ask an administrator to allow it.").At(connectors.Field(keyAuth))
	case way == byRole && env.ExternalID == "":
		// Without one, a team could assume a role that was made for another.
		return nil, problem.New(problem.Invalid,
			"The team has no external ID, so this server assumes no role for it. Choose another way to sign in.").At(connectors.Field(keyAuth))
	case way == byRole:
		return assumed(ambient(values), values, env, client), nil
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
		shared, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(values[keyRegion]), config.WithLogger(logging.Nop{}))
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

func assumed(base aws.CredentialsProvider, values connectors.Values, env connectors.Environment, client *http.Client) aws.CredentialsProvider {
	role := stscreds.NewAssumeRoleProvider(stsClient(base, values, client), values[keyRoleARN], func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID, o.Duration = "decant", optional(env.ExternalID), time.Hour
	})
	return cached(func(ctx context.Context) (aws.Credentials, error) {
		own, err := base.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		temporary, err := role.Retrieve(ctx)
		if err != nil {
			return aws.Credentials{}, explain(err, request{action: assumeRole, target: values[keyRoleARN]}, scrubberFor(values, own))
		}
		return temporary, nil
	})
}

func stsClient(signer aws.CredentialsProvider, values connectors.Values, client *http.Client) *sts.Client {
	return sts.New(sts.Options{
		Region:       values[keyRegion],
		BaseEndpoint: optional(cmp.Or(values[keySTSEndpoint], values[keyEndpoint])),
		Credentials:  signer,
		HTTPClient:   client,
		Retryer:      aws.NopRetryer{},
	})
}

// scrubberFor knows the connection's secrets, and those that signed a request.
func scrubberFor(values connectors.Values, signer aws.Credentials) connectors.Scrubber {
	return connectors.NewScrubber(values[keySecretKey], values[keySessionToken], signer.SecretAccessKey, signer.SessionToken)
}

// identity completes "Signed in as".
func identity(values connectors.Values) string {
	switch values[keyAuth] {
	case byNobody:
		return ""
	case byKeys:
		return "the key " + values[keyAccessKeyID]
	case byRole, byKeysAndRole:
		return "the role " + values[keyRoleARN]
	}
	return "this server"
}
