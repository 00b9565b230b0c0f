package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/formats"
	"decant/problem"
	"decant/wording"
)

// replyTime bounds a request, in case its reply stalls halfway.
const replyTime = time.Minute

// client makes requests to a REST catalog.
type client struct {
	values   connectors.Values
	endpoint connectors.Endpoint
	http     *http.Client

	mutex sync.Mutex
	token *oauth2.Token
	// root is what the paths of namespaces start with, once the catalog has told.
	root string
}

func newClient(values connectors.Values) (*client, error) {
	address, err := url.Parse(strings.TrimSuffix(strings.TrimRight(values[keyURI], "/"), "/v1"))
	if err != nil {
		return nil, err
	}
	c := &client{values: values, endpoint: connectors.Endpoint{URL: address, Roots: connectors.RootsWith(values[keyAuthority])}}
	c.http = connectors.WithoutRedirects(c.endpoint.Transport())
	return c, nil
}

func (c *client) v1() string { return c.endpoint.URL.String() + "/v1/" }

// bearer returns empty text if requests are not signed.
func (c *client) bearer(ctx context.Context) (string, error) {
	if c.values[keyAuth] != byClient {
		return c.values[keyToken], nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.token.Valid() {
		return c.token.AccessToken, nil
	}
	config := clientcredentials.Config{
		ClientID: c.values[keyClientID], ClientSecret: c.values[keyClientSecret], Scopes: strings.Fields(c.values[keyScope]),
		TokenURL: cmp.Or(c.values[keyTokenURI], c.v1()+"oauth/tokens"), AuthStyle: oauth2.AuthStyleInParams,
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	_, unsent := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		c.token = token
		return token.AccessToken, nil
	case unsent:
		return "", cloud.Unreachable("The token endpoint", err)
	case !answered:
		return "", cloud.Fault(problem.Invalid, "The token endpoint answered, but not with a token.", "Check its address.")
	case connectors.PassingStatus(refusal.Response.StatusCode):
		return "", busy(refusal.Response.StatusCode)
	}
	return "", cloud.Fault(problem.Unauthorized, fmt.Sprintf("The token endpoint refused the client (%s).", wording.Clip(cmp.Or(refusal.ErrorCode, refusal.Response.Status), 100)),
		"Check the client's ID and secret, the scope and the token endpoint.")
}

func busy(status int) error {
	return cloud.Fault(problem.Unavailable, fmt.Sprintf("The catalog is busy or failing (HTTP %d).", status), "Try again later.")
}

func notCatalog() error {
	return cloud.Fault(problem.Invalid, "The address answered, but not as an Iceberg REST catalog does.", "Check the catalog's address and the warehouse.")
}

// fetch makes one attempt. what names the thing that is asked for.
func fetch[Reply any](ctx context.Context, c *client, address, what string) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, replyTime)
	defer cancel()
	bearer, err := c.bearer(ctx)
	scrub := connectors.NewScrubber(bearer, c.values[keyClientSecret])
	defer func() { err = scrub.Error(err) }()
	if err != nil {
		return reply, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return reply, notCatalog()
	}
	if request.Header.Set("Accept", "application/json"); bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply, cloud.Unreachable("The catalog", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, formats.MaxBlockBytes))
	switch {
	case err != nil:
		return reply, cloud.Unreachable("The catalog", err)
	case response.StatusCode != http.StatusOK:
		return reply, refusalOf(response.StatusCode, scrub.Text(gjson.GetBytes(body, "error.message").Str), what)
	}
	if err = decodeDocument(body, &reply); err != nil && problem.All(err) == nil {
		err = notCatalog()
	}
	return reply, err
}

func refusalOf(status int, message, what string) error {
	const tokenExpired = 419
	said := "."
	if message != "" {
		said = " (" + wording.Clip(message, 300) + ")."
	}
	switch {
	case status == http.StatusUnauthorized || status == tokenExpired:
		return cloud.Fault(problem.Unauthorized, "The catalog refused the sign-in"+said, "Check the connection's credentials for the catalog.")
	case status == http.StatusForbidden:
		return cloud.Fault(problem.Forbidden, "The catalog does not allow reading "+what+said, "Grant that to the connection's principal.")
	case status == http.StatusNotFound:
		return cloud.Fault(problem.NotFound, "The catalog cannot find "+what+said, "Check the name, the warehouse and the catalog's address.")
	case connectors.PassingStatus(status):
		return busy(status)
	case message != "":
		return cloud.Fault(problem.Invalid, "The catalog refused the request for "+what+said, "Check the name and the warehouse.")
	}
	return notCatalog()
}

// findRoot asks for the catalog's configuration, once. An address in it is not heeded, since credentials would follow it.
func (c *client) findRoot(ctx context.Context) (string, error) {
	c.mutex.Lock()
	root := c.root
	c.mutex.Unlock()
	if root != "" {
		return root, nil
	}
	address := c.v1() + "config"
	if name := c.values[keyWarehouse]; name != "" {
		address += "?" + url.Values{"warehouse": {name}}.Encode()
	}
	type properties struct {
		Prefix string `json:"prefix"`
	}
	config, err := fetch[struct{ Defaults, Overrides *properties }](ctx, c, address, "the warehouse's configuration")
	if err != nil {
		return "", err
	}
	if config.Defaults == nil && config.Overrides == nil {
		return "", notCatalog()
	}
	root = c.v1()
	if prefix := cmp.Or(cmp.Or(config.Overrides, new(properties)).Prefix, cmp.Or(config.Defaults, new(properties)).Prefix); prefix != "" {
		root += strings.Trim(prefix, "/") + "/"
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.root = root
	return root, nil
}

// get takes a path under the catalog's root, and tries again while the catalog is busy.
func get[Reply any](ctx context.Context, c *client, backoff connectors.Backoff, path, what string) (reply Reply, err error) {
	err = backoff.Retry(ctx, func() error {
		root, err := c.findRoot(ctx)
		if err == nil {
			reply, err = fetch[Reply](ctx, c, root+path, what)
		}
		return err
	})
	return reply, err
}
