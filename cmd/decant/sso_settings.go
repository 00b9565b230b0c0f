package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"decant/handlers"
	"decant/problem"
	"decant/service"
	"decant/sso"
)

// clientSecretVariable has no flag, which any user of the machine could read.
const clientSecretVariable = "DECANT_OIDC_CLIENT_SECRET"

// ssoSettings are the flags of single sign-on.
type ssoSettings struct {
	issuer, clientID, name      string
	scopes, groupsClaim, groups string
	sessionHours                uint16
}

func (s *ssoSettings) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.issuer, "oidc-issuer", "", "`URL` of the OpenID provider for single sign-on")
	flags.StringVar(&s.clientID, "oidc-client-id", "", "Decant's client `ID` at the provider; its secret goes in "+clientSecretVariable)
	flags.StringVar(&s.groups, "oidc-groups", "", "`rules` such as 'data-eng=Data:editor;ops=Default:administrator'")
	flags.StringVar(&s.groupsClaim, "oidc-groups-claim", sso.DefaultGroupsClaim, "`claim` that lists a person's groups")
	flags.StringVar(&s.scopes, "oidc-scopes", "", "further `scopes` to ask the provider for")
	flags.StringVar(&s.name, "oidc-name", sso.DefaultName, "`name` of the provider on the sign-in page")
	flags.Uint16Var(&s.sessionHours, "oidc-session-hours", uint16(sso.DefaultSessionLife.Hours()), "`hours` until a person's groups are read again")
	allowVariables(flags, "oidc-issuer", "oidc-client-id", "oidc-groups", "oidc-groups-claim", "oidc-scopes", "oidc-name", "oidc-session-hours")
}

// config is zero when single sign-on is off.
func (s *ssoSettings) config(publicURL string) (sso.Config, error) {
	rules, err := sso.ParseRules(s.groups)
	life := time.Duration(s.sessionHours) * time.Hour
	switch {
	case s.issuer == "" && s.clientID == "" && s.groups == "":
		return sso.Config{}, nil
	case s.issuer == "" || s.clientID == "":
		err = problem.New(problem.Usage, "Single sign-on needs both --oidc-issuer and --oidc-client-id.")
	case !sso.Confidential(s.issuer) || strings.ContainsAny(s.issuer, "?#@"):
		err = problem.New(problem.Usage, "--oidc-issuer must be an https URL, such as https://id.example.com/realms/main; http is for loopback only.")
	case strings.Contains(s.issuer, "/.well-known/"):
		err = problem.New(problem.Usage, "--oidc-issuer must end before /.well-known, which Decant adds.")
	case publicURL == "":
		err = problem.New(problem.Usage, "Single sign-on needs --public-url, to which the provider sends people back.")
	case err != nil:
		err = problem.New(problem.Usage, "--oidc-groups: %s", err)
	case len(rules) == 0:
		err = problem.New(problem.Usage, "Single sign-on needs --oidc-groups, such as 'data-eng=Data:editor', or it lets nobody in.")
	case life == 0 || life > service.SessionLife:
		err = problem.New(problem.Usage, "--oidc-session-hours must be from 1 to %.0f.", service.SessionLife.Hours())
	}
	if err != nil {
		return sso.Config{}, err
	}
	return sso.Config{
		Name: s.name, Issuer: s.issuer, ClientID: s.clientID, ClientSecret: strings.TrimSpace(os.Getenv(clientSecretVariable)),
		RedirectURL: strings.TrimRight(publicURL, "/") + handlers.SSOCallbackPath, Scopes: strings.Fields(strings.ReplaceAll(s.scopes, ",", " ")),
		GroupsClaim: s.groupsClaim, Rules: rules, SessionLife: life,
	}, nil
}

// openSSO does not wait for the provider, so that passwords work while it is down.
func (s *server) openSSO(ctx context.Context) error {
	config, err := s.sso.config(s.publicURL)
	if config.Issuer != "" {
		s.provider = sso.New(config, s.Keys, s.Logger)
		go s.provider.Probe(ctx)
	}
	return err
}
