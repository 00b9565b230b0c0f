package sso

import (
	"context"
	"encoding/base64"
	"net/url"
	"strings"

	"decant/problem"
)

const maxDetailBytes = 500

func errUnreachable() *problem.Error {
	return problem.New(problem.Unavailable,
		"Decant got no usable answer from the sign-in provider. Try again in a moment; if it goes on, the server's log has the cause.")
}

func errSettings(cause string) *problem.Error {
	return problem.New(problem.Conflict, "%s Ask whoever runs Decant to check its single sign-on settings; the server's log has the details.", cause)
}

func errStale() *problem.Error {
	return problem.New(problem.Unauthorized,
		"This sign-in is used up, took more than %.0f minutes, or began in another browser. Try again, with cookies allowed.", AttemptLife.Minutes())
}

func errUntrusted() *problem.Error {
	return problem.New(problem.Unauthorized,
		"Decant could not verify the sign-in provider's answer. Try again; if it goes on, the server's log has the cause.")
}

// fail logs cause and returns refusal without it, since a provider's answer may repeat the client secret.
func (p *Provider) fail(ctx context.Context, refusal *problem.Error, cause error) error {
	detail := cause.Error()
	if secret := p.config.ClientSecret; secret != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(p.config.ClientID) + ":" + url.QueryEscape(secret)))
		detail = strings.NewReplacer(basic, "[secret]", secret, "[secret]", url.QueryEscape(secret), "[secret]").Replace(detail)
	}
	detail = strings.ToValidUTF8(detail[:min(len(detail), maxDetailBytes)], "")
	p.logger.WarnContext(ctx, "single sign-on failed", "issuer", p.config.Issuer, "cause", detail)
	return refusal
}
