package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Person is whom the provider vouches for. Issuer and Subject identify them; the rest may change.
type Person struct {
	Issuer, Subject string
	Name, Email     string
	EmailVerified   bool
	// Groups are all that the provider named, and Grants what the rules make of them.
	Groups []string
	Grants []Grant
}

type claims map[string]json.RawMessage

// find prefers a claim of that very name, since names that are URLs have dots too.
func (c claims) find(path string) json.RawMessage {
	if value, ok := c[path]; ok && string(value) != "null" {
		return value
	}
	for i, r := range path {
		var nested claims
		if r == '.' && json.Unmarshal(c[path[:i]], &nested) == nil {
			return nested.find(path[i+1:])
		}
	}
	return nil
}

func (c claims) text(name string) string {
	var text string
	_ = json.Unmarshal(c[name], &text) // what is not text counts as missing
	return strings.TrimSpace(text)
}

// holds accepts "true" too, as Amazon Cognito writes it.
func (c claims) holds(name string) bool { return string(c[name]) == "true" || c.text(name) == "true" }

func (p *Provider) describe(ctx context.Context, found *discovery, tokens *oauth2.Token, id *oidc.IDToken) (Person, error) {
	var token, info claims
	if err := id.Claims(&token); err != nil {
		return Person{}, p.fail(ctx, errUntrusted(), err)
	}
	groups := token.find(p.config.GroupsClaim)
	// By the standard, a provider may keep everything but the subject for its UserInfo endpoint.
	if (groups == nil || token.text("email") == "") && found.UserInfoEndpoint() != "" {
		answer, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return Person{}, p.fail(ctx, errUnreachable(), fmt.Errorf("UserInfo: %w", err))
		}
		if answer.Subject != id.Subject || answer.Claims(&info) != nil {
			return Person{}, p.fail(ctx, errUntrusted(), errors.New("UserInfo is not about the ID token's subject"))
		}
		if groups == nil {
			groups = info.find(p.config.GroupsClaim)
		}
	}
	if groups == nil && (token.find("_claim_names."+p.config.GroupsClaim) != nil || token.holds("hasgroups")) {
		return Person{}, p.fail(ctx, errSettings("You are in more groups than the sign-in provider will list."),
			errors.New("the ID token only refers to the groups; have the provider send just those assigned to Decant"))
	}

	// An address and the word that it is verified must come from the same answer.
	mail := token
	if token.text("email") == "" {
		mail = info
	}
	person := Person{
		Issuer: p.config.Issuer, Subject: id.Subject, Email: mail.text("email"), EmailVerified: mail.holds("email_verified"),
		Name: cmp.Or(token.text("name"), info.text("name"), token.text("preferred_username"), info.text("preferred_username")),
	}
	if person.Email == "" {
		return Person{}, p.fail(ctx, errSettings("The sign-in provider gave no e-mail address for your account."),
			fmt.Errorf("the subject %q has no email claim", id.Subject))
	}
	var err error
	if person.Groups, err = readGroups(groups); err != nil {
		return Person{}, p.fail(ctx, errSettings("Decant cannot read the groups that the sign-in provider sent."),
			fmt.Errorf("the claim %q is neither a text nor a list of texts", p.config.GroupsClaim))
	}
	if person.Grants = grantsFor(p.config.Rules, person.Groups); len(person.Grants) == 0 {
		p.logger.WarnContext(ctx, "single sign-on matched no group", "subject", id.Subject,
			"claim", p.config.GroupsClaim, "claim_sent", groups != nil, "groups", person.Groups)
	}
	return person, nil
}

// readGroups takes a missing claim for no groups, and a text for one: providers write both.
func readGroups(claim json.RawMessage) (groups []string, err error) {
	var only string
	switch {
	case claim == nil:
		return nil, nil
	case json.Unmarshal(claim, &only) == nil:
		return []string{only}, nil
	default:
		err = json.Unmarshal(claim, &groups)
		return groups, err
	}
}
