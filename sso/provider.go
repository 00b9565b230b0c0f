// Package sso is Decant's side of OpenID Connect: it sends a browser to the provider, checks what comes back, and says
// who the person is and which rules their groups match. It keeps nothing between the two steps, so any process can
// finish what another began.
package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"decant/secrets"
)

// The defaults of a Config.
const (
	DefaultName        = "single sign-on"
	DefaultGroupsClaim = "groups"
	DefaultSessionLife = 12 * time.Hour
)

const (
	requestTimeout = 15 * time.Second
	maxAnswerBytes = 1 << 20
	maxRedirects   = 5
	// discoveryLife is short, so that an outage is reported by Decant's page and a withdrawn key soon stops counting.
	discoveryLife = time.Minute
)

// Config describes Decant's registration at a provider.
type Config struct {
	// Name is what pages call the provider.
	Name             string
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	RedirectURL  string
	// Scopes are asked for beside openid, email and profile, and groups where the provider lists it.
	Scopes []string
	// GroupsClaim is a claim's name, or a path with dots into nested ones.
	GroupsClaim string
	Rules       []Rule
	// SessionLife bounds how long a person keeps a role after leaving its group.
	SessionLife time.Duration
}

// Provider signs people in. Its errors are problems fit for the sign-in page; their details go to the log.
type Provider struct {
	config Config
	keys   *secrets.Keyring
	logger *slog.Logger
	client *http.Client
	now    func() time.Time

	discovering singleflight.Group
	discovered  atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider
	offers struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	expires time.Time
}

// New does not call the provider, which may be down.
func New(config Config, keys *secrets.Keyring, logger *slog.Logger) *Provider {
	config.Name, config.GroupsClaim = cmp.Or(config.Name, DefaultName), cmp.Or(config.GroupsClaim, DefaultGroupsClaim)
	config.SessionLife = cmp.Or(config.SessionLife, DefaultSessionLife)
	client := &http.Client{Timeout: requestTimeout, Transport: carefulTransport{}, CheckRedirect: followReadsOnly}
	return &Provider{config: config, keys: keys, logger: logger, client: client, now: time.Now}
}

// Name is what pages call the provider. It is empty for a nil Provider.
func (p *Provider) Name() string {
	if p == nil {
		return ""
	}
	return p.config.Name
}

// SessionLife is how long a sign-in through the provider should last.
func (p *Provider) SessionLife() time.Duration { return p.config.SessionLife }

// Probe logs whether the provider answers, so that a wrong setting shows before anyone tries to sign in.
func (p *Provider) Probe(ctx context.Context) {
	if _, err := p.discover(ctx); err == nil {
		p.logger.InfoContext(ctx, "single sign-on is ready", "issuer", p.config.Issuer, "redirect_url", p.config.RedirectURL)
	}
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.discovered.Load(); known != nil && p.now().Before(known.expires) {
		return known, nil
	}
	// Others wait for this answer too, so it outlives the request that asked first.
	answer := p.discovering.DoChan("", func() (any, error) { return nil, p.rediscover(context.WithoutCancel(ctx)) })
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-answer:
		return p.discovered.Load(), result.Err
	}
}

func (p *Provider) rediscover(ctx context.Context) error {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
	if _, mismatch := errors.AsType[*oidc.IssuerMismatchError](err); mismatch {
		return p.fail(ctx, errSettings("The sign-in provider goes by another address than the one that Decant was given."), err)
	} else if err != nil {
		return p.fail(ctx, errUnreachable(), fmt.Errorf("discovery: %w", err))
	}
	found := &discovery{Provider: provider, expires: p.now().Add(discoveryLife)}
	if err := provider.Claims(&found.offers); err != nil {
		return p.fail(ctx, errUnreachable(), fmt.Errorf("discovery: %w", err))
	}
	if endpoint := provider.Endpoint(); !Confidential(endpoint.AuthURL) || !Confidential(endpoint.TokenURL) {
		return p.fail(ctx, errSettings("The sign-in provider does not offer its sign-in over HTTPS."),
			fmt.Errorf("its endpoints are %q and %q", endpoint.AuthURL, endpoint.TokenURL))
	}
	p.discovered.Store(found)
	return nil
}

func (p *Provider) oauth(found *discovery) *oauth2.Config {
	scopes := slices.Concat([]string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile}, p.config.Scopes)
	// Some providers send groups only under this scope, and others refuse a scope that they do not know.
	if slices.Contains(found.offers.Scopes, "groups") && !slices.Contains(scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	endpoint := found.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if methods := found.offers.AuthMethods; p.config.ClientSecret == "" || len(methods) > 0 && !slices.Contains(methods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &oauth2.Config{ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: endpoint, RedirectURL: p.config.RedirectURL, Scopes: scopes}
}

// Confidential reports whether what is sent to address stays private: it is HTTPS, or HTTP on this machine.
func Confidential(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// carefulTransport keeps to confidential addresses, and bounds answers, which the libraries read whole.
type carefulTransport struct{}

func (carefulTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !Confidential(request.URL.String()) {
		return nil, errors.New("the address is not HTTPS")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// followReadsOnly keeps a redirect from taking the client secret elsewhere.
func followReadsOnly(_ *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
