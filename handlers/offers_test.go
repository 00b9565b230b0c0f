package handlers_test

import (
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/handlers/rules"
	"decant/service"
	"decant/web"
)

var (
	switchedOff  = regexp.MustCompile(`(?s)<fieldset class="read-only.*?</fieldset>`)
	postAddress  = regexp.MustCompile(`\b(?:hx-post|method="post" action)="(/[^"]*)`)
	dialogStart  = regexp.MustCompile(`<dialog id="[^"]*"`)
	dialogOpener = regexp.MustCompile(`data-dialog="([^"]*)"`)
)

// assertOffersOnly follows every link as a person whose strictest rule is highest, and finds nothing that would refuse them.
func assertOffersOnly(c *client, highest service.Rule, entrances ...string) {
	c.followLinks(entrances, func(path string, page answer) {
		assert.NotEqual(c.t, http.StatusForbidden, page.status, "a link leads rule %d to %s", highest, path)
		live := switchedOff.ReplaceAllString(page.body, "")
		for _, match := range postAddress.FindAllStringSubmatch(live, -1) {
			route := routeOf(http.MethodPost, html.UnescapeString(match[1]))
			assert.LessOrEqual(c.t, rules.Of(http.MethodPost, route), highest, "%s offers %s", path, route)
		}
		dialogs := dialogStart.FindAllString(live, -1)
		for _, match := range dialogOpener.FindAllStringSubmatch(live, -1) {
			assert.Contains(c.t, dialogs, `<dialog id="`+match[1]+`"`, "%s offers rule %d a dialog that is not there", path, highest)
		}
	})
}

func TestWhatIsSharedOffersItsGuestsNoChanges(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	owner, guest := s.person(t, "owner", "Sales", service.Administrator), s.person(t, "guest", "Other", service.Administrator)
	ids := s.plant(t, owner.Actor, "orders")
	for _, kind := range []string{"datasets", "connections"} {
		must(s.Service.CreateShare(t.Context(), owner.Actor, service.ShareInput{ObjectID: ids[kind], Team: "Other"}))
	}
	shared, connection, run := web.DatasetPath(ids["datasets"]), web.ConnectionPath(ids["connections"]), web.RunPath(ids["runs"])
	for page, action := range map[string]string{shared: "/delete", connection: "/edit", run: "/cancel"} {
		assert.Contains(t, owner.get(page).body, page+action)
		seen := guest.get(page)
		assert.Equal(t, http.StatusOK, seen.status, page)
		assert.NotContains(t, seen.body, page+action)
	}
	assert.Contains(t, guest.get(connection).body, connection+"/test", "a shared connection may be used")
}

func TestARedrawnFormIsNotAudited(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	admin := s.person(t, "owner", "Sales", service.Administrator)
	before := len(s.entries(t, service.AuditFilter{}))
	assert.Equal(t, http.StatusOK, admin.post("/connections?intent=redraw", "kind", "vault", "name", "Vault").status)
	assert.Len(t, s.entries(t, service.AuditFilter{}), before)
	assert.Equal(t, http.StatusSeeOther, admin.post("/connections", "kind", "vault", "name", "Vault").status)
	assert.Len(t, s.entries(t, service.AuditFilter{}), before+1)
}
