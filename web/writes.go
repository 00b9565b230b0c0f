package web

import (
	"cmp"
	"net/url"
	"strings"

	"decant/service"
)

// WriteAccess is how programs reach a dataset that takes writes.
type WriteAccess struct {
	DatasetID string
	// BaseURL is the address at which the person has reached Decant.
	BaseURL string
	Example string
	Tokens  []service.WriteToken
	// Created is the token that this very request made, if any.
	Created service.NewWriteToken
	Form    Form
}

func (a WriteAccess) tokensPath() string { return DatasetPath(a.DatasetID) + "/write-tokens" }

func (a WriteAccess) revokePath(token service.WriteToken) string {
	return a.tokensPath() + "/" + url.PathEscape(token.ID) + "/revoke"
}

// curl is a command that writes one row.
func (a WriteAccess) curl() string {
	return strings.Join([]string{
		"curl " + shellQuote(a.BaseURL+"/api/v1"+DatasetPath(a.DatasetID)+"/rows"),
		`-H "Authorization: Bearer ` + cmp.Or(a.Created.Token, "$DECANT_WRITE_TOKEN") + `"`,
		"-H 'Content-Type: application/json'",
		`-H "Idempotency-Key: try-$(date +%s)"`,
		"--data-binary " + cmp.Or(shellQuoteList(a.Example), "@rows.json"),
	}, " \\\n  ")
}

func shellQuoteList(object string) string {
	if object == "" {
		return ""
	}
	return shellQuote("[" + object + "]")
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func healthTone(health service.Health) tone {
	switch health.Level {
	case service.Healthy:
		return good
	case service.Working:
		return live
	case service.Ailing:
		return caution
	case service.Failing:
		return bad
	default:
		return passedOver
	}
}
