package azureblob

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"decant/connectors"
	"decant/connectors/objectstore"
)

const publicLogin = "https://login.microsoftonline.com"

type explorer struct {
	objectstore.Source
	endpoint connectors.Endpoint
	client   *http.Client
	identity string
}

func open(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
	address, err := url.Parse(cmp.Or(values[keyEndpoint], "https://"+values[keyAccount]+".blob.core.windows.net"))
	if err != nil {
		return nil, err
	}
	e := &explorer{endpoint: connectors.Endpoint{URL: address, Roots: connectors.RootsWith(values[keyAuthority])}}
	e.client = connectors.WithoutRedirects(e.endpoint.Transport())
	sas := sasOf(values[keySAS])
	s := &store{way: values[keyAuth], scrub: connectors.NewScrubber(values[keyAccountKey], values[keyClientSecret], sas.Get("sig"))}
	options := &service.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: e.client, Retry: policy.RetryOptions{MaxRetries: -1}, Telemetry: policy.TelemetryOptions{Disabled: true},
	}}
	switch s.way {
	case byKey:
		e.identity = "the holder of " + values[keyAccount] + "'s key"
		var key *service.SharedKeyCredential
		if key, err = service.NewSharedKeyCredential(values[keyAccount], values[keyAccountKey]); err == nil {
			s.api, err = service.NewClientWithSharedKeyCredential(address.String(), key, options)
		}
	case byPrincipal:
		e.identity = "application " + values[keyClient]
		s.api, err = service.NewClient(address.String(), newPrincipal(values, e.client, s.scrub), options)
	case bySAS:
		e.identity = "the holder of the SAS token"
		s.api, err = service.NewClientWithNoCredential(address.String()+"?"+sas.Encode(), options)
	default:
		s.api, err = service.NewClientWithNoCredential(address.String(), options)
	}
	e.Source = objectstore.Source{Store: s, Scheme: scheme, Home: values[keyContainer]}
	return e, s.scrub.Error(err)
}

// sasOf takes a token, with or without the address before it.
func sasOf(text string) url.Values {
	sas, _ := url.ParseQuery(text[strings.Index(text, "?")+1:]) // What is malformed is left out, and Azure refuses the rest.
	if signature := sas.Get("sig"); signature != "" {
		// A signature is Base64, so a space in it is a plus sign that was not escaped.
		sas.Set("sig", strings.ReplaceAll(signature, " ", "+"))
	}
	return sas
}

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	return connectors.RunSteps(ctx, append(e.endpoint.Steps(), e.Steps(selection, e.identity)...)...)
}

func (e *explorer) Close() error {
	e.client.CloseIdleConnections()
	return nil
}

// principal signs in with a client secret. Azure's identity library would bring many more ways, and read the environment.
type principal struct {
	config clientcredentials.Config
	client *http.Client
	scrub  connectors.Scrubber
}

func newPrincipal(values connectors.Values, client *http.Client, scrub connectors.Scrubber) principal {
	login := strings.TrimSuffix(cmp.Or(values[keyLogin], publicLogin), "/")
	return principal{client: client, scrub: scrub, config: clientcredentials.Config{
		ClientID: values[keyClient], ClientSecret: values[keyClientSecret], AuthStyle: oauth2.AuthStyleInParams,
		TokenURL: login + "/" + values[keyTenant] + "/oauth2/v2.0/token", Scopes: []string{"https://storage.azure.com/.default"},
	}}
}

// GetToken is called again only when the last token is about to expire.
func (p principal) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := p.config.Token(context.WithValue(ctx, oauth2.HTTPClient, p.client))
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		return azcore.AccessToken{}, signInFault(refusal, p.scrub)
	} else if err != nil {
		return azcore.AccessToken{}, objectstore.Unreachable(err, p.scrub)
	}
	return azcore.AccessToken{Token: token.AccessToken, ExpiresOn: token.Expiry}, nil
}
