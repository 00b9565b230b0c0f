package handlers_test

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/handlers"
	"decant/handlers/api"
	"decant/handlers/rules"
	"decant/problem"
	"decant/service"
	"decant/web"
)

var (
	idParameter = regexp.MustCompile(`([\w-]+)/:id\b`)
	destructive = regexp.MustCompile(`^DELETE|/(delete|discard|remove|revoke)$`)
	leaving     = regexp.MustCompile(`/(sign-out|sessions/current|switch)$`)
)

// routes lists the pages' and the API's, with those that delete or sign out last.
func (s *teamSite) routes() []string {
	var lines []string
	for _, route := range handlers.Routes() {
		lines = append(lines, route[0]+" "+route[1])
	}
	for _, route := range s.api.(*echo.Echo).Routes() {
		lines = append(lines, route.Method+" "+route.Path)
	}
	turn := func(line string) int {
		return slices.Index([]bool{leaving.MatchString(line), destructive.MatchString(line), !strings.HasPrefix(line, "GET"), true}, true)
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Or(turn(b)-turn(a), cmp.Compare(a, b)) })
	return lines
}

func TestEveryRouteHasARule(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	for _, line := range s.routes() {
		method, route, _ := strings.Cut(line, " ")
		assert.NotZero(t, rules.Of(method, route), "add %q to handlers/rules", line)
	}
	err := s.Service.Serve(t.Context(), s.Admin, service.Request{Method: http.MethodGet, Route: "/new"}, func(service.Actor) (bool, error) { return true, nil })
	assert.Equal(t, problem.Forbidden, problem.CodeOf(err), "a route without a rule")
}

type routeWalker struct {
	name, team string
	role       service.Role
	// highest is the strictest rule that admits them.
	highest service.Rule
}

func TestRouteWalk(t *testing.T) {
	t.Parallel()
	for _, walker := range []routeWalker{
		{"nobody", "", "", service.ForAnyone},
		{"viewer", "Sales", service.Viewer, service.ForViewers},
		{"editor", "Sales", service.Editor, service.ForEditors},
		{"administrator", "Sales", service.Administrator, service.ForAdministrators},
		{"installation", "default", service.Administrator, service.ForInstallation},
		{"stranger", "Other", service.Administrator, service.ForAdministrators},
		{"guest", "Other", service.Administrator, service.ForAdministrators},
	} {
		t.Run(walker.name, walker.walk)
	}
}

func (walker routeWalker) walk(t *testing.T) {
	const confidential = "confidential"
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	owner := s.person(t, "owner", "Sales", service.Administrator)
	ids, isOutsider := s.plant(t, owner.Actor, confidential), walker.team == "Other"
	browser, program := &person{client: s.visitor(t)}, &person{client: s.visitor(t)}
	if browser.get("/sign-in"); walker.team != "" {
		browser, program = s.person(t, "walker", walker.team, walker.role), s.person(t, "walker", walker.team, walker.role)
	}
	if walker.name == "installation" {
		require.NoError(t, s.Service.SwitchTeam(t.Context(), browser.Actor, "Sales"))
		require.NoError(t, s.Service.SwitchTeam(t.Context(), program.Actor, "Sales"))
		require.Equal(t, http.StatusOK, program.call("GET datasets/"+ids["datasets"], "").status)
	}
	if walker.name == "guest" {
		must(s.Service.CreateShare(t.Context(), owner.Actor, service.ShareInput{ObjectID: ids["datasets"], Team: "Other"}))
	}
	refusals := 0
	for _, line := range s.routes() {
		method, route, _ := strings.Cut(line, " ")
		rule, kind := rules.Of(method, route), ""
		if rule == service.ForAnyone || strings.HasSuffix(route, "/switch") && walker.team != "" {
			continue // TestTeamsInviteAndReset switches
		}
		if rule == service.ForWriters {
			rule = service.ForEditors
		}
		if match := idParameter.FindStringSubmatch(route); match != nil {
			kind = match[1]
		}
		path := strings.NewReplacer(":id", cmp.Or(ids[kind], "x"), ":table", confidential, ":step", "columns").Replace(route)
		path = routeParameter.ReplaceAllString(path, "x")
		var got answer
		if api.Owns(path) {
			got = program.call(method+" "+strings.TrimPrefix(path, "/api/v1/"), "{}")
		} else {
			got = browser.send(method, path, nil, web.CSRFHeader, browser.csrf)
		}
		isShared := walker.name == "guest" && (kind == "datasets" || kind == "runs")
		switch {
		case walker.team == "":
			assert.True(t, got.status == http.StatusUnauthorized || strings.HasPrefix(got.header.Get("Location"), "/sign-in"), "%s: %d", line, got.status)
		case rule > walker.highest || isShared && rule != service.ForGuests:
			assert.Equal(t, http.StatusForbidden, got.status, line)
			refusals++
		case isOutsider && !isShared && ids[kind] != "":
			assert.Equal(t, http.StatusNotFound, got.status, line)
		default:
			assert.NotContains(t, []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusInternalServerError}, got.status, line)
			if method == http.MethodGet && (strings.HasSuffix(route, "/datasets/:id") || strings.HasSuffix(route, "/runs/:id/rejects.csv")) {
				assert.Equal(t, http.StatusOK, got.status, line)
			}
		}
		assert.NotContains(t, got.body, plantedSecret, line)
		if walker.team == "" || walker.name == "stranger" {
			assert.NotContains(t, got.body, confidential, line)
		}
	}
	assert.GreaterOrEqual(t, len(s.entries(t, service.AuditFilter{Actor: "walker", Outcome: "refused"})), refusals)
	// This holds whatever the rules say, so it catches a rule that is too lax.
	if walker.name == "viewer" || isOutsider {
		for _, entry := range s.entries(t, service.AuditFilter{Actor: "walker", Outcome: "done"}) {
			changesTeam := entry.TeamID == owner.TeamID && len(entry.Changes) > 0 && entry.Action != "sign_in_external"
			assert.False(t, changesTeam, "%s changed %v", entry.Request, entry.Changes)
		}
	}
	assert.NotContains(t, s.Dump(t), plantedSecret)
}
