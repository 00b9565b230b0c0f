package sso

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"decant/problem"
)

// AttemptLife is how long a person may take at the provider.
const AttemptLife = 15 * time.Minute

const (
	ticketOwner = "single sign-on"
	// maxNextBytes keeps a ticket within the 4 kB of a cookie.
	maxNextBytes = 2000
)

// Departure is the start of a sign-in.
type Departure struct {
	// URL is where to send the browser.
	URL string
	// State comes back in the callback's query.
	State string
	// Ticket is sealed, for the browser to keep until then.
	Ticket string
}

type attempt struct {
	State, Nonce, Verifier string
	// Next is bytes, because JSON would write each & of a string as six.
	Next    []byte
	Expires time.Time
}

// Begin starts a sign-in that will lead to next. With anew, the provider asks who it is even if it knows.
func (p *Provider) Begin(ctx context.Context, next string, anew bool) (Departure, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return Departure{}, err
	}
	begun := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Expires: p.now().Add(AttemptLife)}
	if len(next) <= maxNextBytes {
		begun.Next = []byte(next)
	}
	plain, err := json.Marshal(begun)
	if err != nil {
		return Departure{}, err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)}
	if anew {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return Departure{URL: p.oauth(found).AuthCodeURL(begun.State, options...), State: begun.State, Ticket: p.keys.Seal(plain, ticketOwner)}, nil
}

// Finish checks the callback's query against the browser's ticket. It returns next also with an error, once it is known.
func (p *Provider) Finish(ctx context.Context, ticket string, query url.Values) (person Person, next string, err error) {
	begun, err := p.open(ticket, query.Get("state"))
	if err != nil {
		return Person{}, "", p.fail(ctx, errStale(), err)
	}
	person, err = p.finish(ctx, begun, query)
	return person, string(begun.Next), err
}

func (p *Provider) open(ticket, state string) (begun attempt, err error) {
	if ticket == "" {
		return attempt{}, errors.New("the browser has no cookie for this state")
	}
	plain, err := p.keys.Open(ticket, ticketOwner)
	if err != nil {
		return attempt{}, errors.New("the cookie does not open; every process needs the same secret key")
	}
	if err := json.Unmarshal(plain, &begun); err != nil {
		return attempt{}, err
	}
	if !same(begun.State, state) {
		return attempt{}, errors.New("the state is not the cookie's")
	}
	return begun, nil
}

func (p *Provider) finish(ctx context.Context, begun attempt, query url.Values) (Person, error) {
	answered := fmt.Errorf("the provider answered %q: %s", query.Get("error"), query.Get("error_description"))
	switch {
	case p.now().After(begun.Expires):
		return Person{}, p.fail(ctx, errStale(), errors.New("the attempt is too old"))
	case query.Has("iss") && query.Get("iss") != p.config.Issuer:
		return Person{}, p.fail(ctx, errUntrusted(), fmt.Errorf("the callback is from the issuer %q", query.Get("iss")))
	case query.Get("error") == "access_denied":
		return Person{}, p.fail(ctx, problem.New(problem.Forbidden,
			"The sign-in was canceled, or the provider does not let this account use Decant. Try again, or ask your administrator for access."), answered)
	case query.Get("error") == "server_error" || query.Get("error") == "temporarily_unavailable":
		return Person{}, p.fail(ctx, errUnreachable(), answered)
	case query.Has("error") || query.Get("code") == "":
		return Person{}, p.fail(ctx, errSettings("The sign-in provider refused Decant's request."), answered)
	}
	found, err := p.discover(ctx)
	if err != nil {
		return Person{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := p.exchange(ctx, p.oauth(found), query.Get("code"), begun.Verifier)
	if err != nil {
		return Person{}, err
	}
	id, err := p.verify(ctx, found, tokens, begun.Nonce)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return Person{}, p.fail(ctx, problem.New(problem.Unauthorized,
			"The sign-in provider's answer had expired. Try again; if it goes on, the clock of Decant's server or of the provider is wrong."), err)
	} else if err != nil {
		return Person{}, p.fail(ctx, errUntrusted(), err)
	}
	return p.describe(ctx, found, tokens, id)
}

func (p *Provider) exchange(ctx context.Context, config *oauth2.Config, code, verifier string) (*oauth2.Token, error) {
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err == nil {
		return tokens, nil
	}
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return nil, p.fail(ctx, errUnreachable(), err)
	}
	// The body is left out: it may repeat the request, in an encoding that hides the secret from fail.
	cause := fmt.Errorf("the token endpoint answered %d %q: %s", refusal.Response.StatusCode, refusal.ErrorCode, refusal.ErrorDescription)
	unknownClient := refusal.ErrorCode == "invalid_client" || refusal.Response.StatusCode == http.StatusUnauthorized
	switch {
	case unknownClient && config.Endpoint.AuthStyle == oauth2.AuthStyleInHeader:
		// A provider that offers both ways to send the secret may hold each client to one.
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
		return p.exchange(ctx, config, code, verifier)
	case unknownClient:
		return nil, p.fail(ctx, errSettings("The sign-in provider does not accept Decant's client ID or secret."), cause)
	case refusal.ErrorCode == "invalid_grant":
		return nil, p.fail(ctx, errStale(), cause)
	case refusal.ErrorCode == "" || refusal.Response.StatusCode >= http.StatusInternalServerError:
		return nil, p.fail(ctx, errUnreachable(), cause)
	default:
		return nil, p.fail(ctx, errSettings("The sign-in provider refused Decant's request."), cause)
	}
}

// verify leaves the signature, issuer, audience and times to the library.
func (p *Provider) verify(ctx context.Context, found *discovery, tokens *oauth2.Token, nonce string) (*oidc.IDToken, error) {
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return nil, errors.New("the answer has no ID token")
	}
	id, err := found.Verifier(&oidc.Config{ClientID: p.config.ClientID, Now: p.now}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	}
	var party struct {
		Authorized string `json:"azp"`
	}
	switch err := id.Claims(&party); {
	case err != nil:
		return nil, err
	case !same(id.Nonce, nonce):
		return nil, errors.New("the ID token has the nonce of another sign-in")
	case party.Authorized != "" && party.Authorized != p.config.ClientID:
		return nil, fmt.Errorf("the ID token was issued to the client %q", party.Authorized)
	case id.Subject == "":
		return nil, errors.New("the ID token has no subject")
	default:
		return id, nil
	}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
