package handlers_test

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"decant/handlers"
)

type routePattern struct {
	method, route string
	pattern       *regexp.Regexp
}

// routePatterns has the routes with the fewest parameters first, as the router prefers them.
var routePatterns = sync.OnceValue(func() (patterns []routePattern) {
	for _, route := range handlers.Routes() {
		if !strings.HasPrefix(route[1], "/static/") {
			patterns = append(patterns, routePattern{route[0], route[1], regexp.MustCompile("^" + routeParameter.ReplaceAllString(route[1], "[^/]+") + `([?#]|$)`)})
		}
	}
	slices.SortFunc(patterns, func(a, b routePattern) int { return strings.Count(a.route, ":") - strings.Count(b.route, ":") })
	return patterns
})

// routeOf returns the route that answers a request, or "".
func routeOf(method, path string) string {
	for _, p := range routePatterns() {
		if p.method == method && p.pattern.MatchString(path) {
			return p.route
		}
	}
	return ""
}

// pageName is the route of a page. Each step of the wizard is a page of its own.
func pageName(path string) string {
	bare, _, _ := strings.Cut(path, "?")
	return strings.Replace(routeOf(http.MethodGet, path), ":step", bare[strings.LastIndex(bare, "/")+1:], 1)
}

var pageLink = regexp.MustCompile(`\b(?:href|hx-get|data-poll)="(/[^"#]*)`)

// followLinks visits every link from the given pages, a few of each shape.
func (c *client) followLinks(queue []string, visit func(path string, page answer)) {
	const perShape = 4
	seen, visits := map[string]bool{}, map[string]int{}
	for ; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		bare, _, _ := strings.Cut(path, "?")
		if pageName(path) == "" || seen[path] || visits[bare] == perShape {
			continue
		}
		seen[path], visits[bare] = true, visits[bare]+1
		page := c.get(path)
		visit(path, page)
		queue = append(queue, page.header.Get("Location"))
		if strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
			for _, match := range pageLink.FindAllStringSubmatch(page.body, -1) {
				queue = append(queue, html.UnescapeString(match[1]))
			}
		}
	}
}
