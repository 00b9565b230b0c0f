// Package rules says who may call each route. A route that has no line here is refused to everyone.
package rules

import (
	"net/http"

	"decant/service"
)

const (
	public        = service.ForAnyone
	guest         = service.ForGuests
	viewer        = service.ForViewers
	editor        = service.ForEditors
	writer        = service.ForWriters
	administrator = service.ForAdministrators
	installation  = service.ForInstallation
)

// Of returns the rule of a route, which is zero if it has none.
func Of(method, route string) service.Rule {
	if rule, found := pages[method+" "+route]; found {
		return rule
	}
	return api[method+" "+route]
}

// Request describes a call of a route, whose :id is objectID, for Service.Serve.
func Request(r *http.Request, route, objectID, address string) service.Request {
	return service.Request{
		Rule: Of(r.Method, route), Method: r.Method, Route: route, Path: r.URL.EscapedPath(), ObjectID: objectID, Address: address,
	}
}
