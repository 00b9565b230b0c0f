package web

import (
	"context"
	"encoding/json"
	"time"

	"decant/service"
)

// The names under which a request carries its CSRF token.
const (
	CSRFField  = "csrf"
	CSRFHeader = "X-Csrf-Token"
)

// Visit is what every page knows about the request that it answers.
type Visit struct {
	// Email is empty when nobody is signed in.
	Email string
	Actor service.Actor
	// Allows reports whether the person may make a request. If it is nil, pages offer everything.
	Allows func(method, address string) bool
	CSRF   string
	// Theme is "light", "dark", or empty to follow the system.
	Theme string
	// Notice confirms what the previous request did.
	Notice string
	// SingleSignOn names the provider to sign in with, if there is one.
	SingleSignOn string
	// Fragment asks for the page's body alone, for htmx.
	Fragment bool
	Now      time.Time
}

func (v Visit) allows(method, address string) bool {
	return v.Allows == nil || v.Allows(method, address)
}

type visitKey struct{}

// WithVisit returns the context in which to render a page.
func WithVisit(ctx context.Context, visit Visit) context.Context {
	return context.WithValue(ctx, visitKey{}, visit)
}

func visitOf(ctx context.Context) Visit {
	visit, _ := ctx.Value(visitKey{}).(Visit)
	return visit
}

func csrfHeaders(ctx context.Context) string {
	return jsonText(map[string]string{CSRFHeader: visitOf(ctx).CSRF})
}

func jsonText[T map[string]string | []completion](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Strings always encode.
	}
	return string(text)
}

// htmxConfig turns off whatever needs eval or inline styles, and keeps data out of the browser's storage.
const htmxConfig = `{"allowEval":false,"allowScriptTags":false,"includeIndicatorStyles":false,"historyCacheSize":0,` +
	`"refreshOnHistoryMiss":true,"defaultSettleDelay":0,"attributesToSettle":[]}`
