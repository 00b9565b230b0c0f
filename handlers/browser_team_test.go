package handlers_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"decant/service"
)

func TestBrowserInvitesAndAudits(t *testing.T) {
	s := startTeamSite(t, service.Options{})
	s.plant(t, s.holder(t, s.SignUp(t).Token).Actor, "orders")
	b := openBrowser(t, s.site)
	b.open("/team")
	b.signIn()
	b.waitFor("#invite")
	b.choose("#role", "editor")
	b.fill("#email", "bo@example.com"+kb.Enter)
	b.waitFor("#shown-once")
	link := b.text("#shown-once")

	b.open("/teams")
	b.fill("#name", "Sales"+kb.Enter)
	b.waitForText("#teams", "Sales")
	b.open("/team/sharing")
	b.click("#share #submit")
	b.waitForText("#given", "Cluster of Default")
	b.open("/team/audit")
	b.waitForText("#entries", "create_share")
	b.click("#entries summary")

	b.open(strings.TrimPrefix(link, s.url))
	b.fill("#name", "Bo")
	b.fill("#password", "a long password"+kb.Enter)
	b.waitForText("#current-team", "editor")
	b.open("/team/tokens")
	b.click("#new-token #submit")
	b.waitForText("#new-token", "The name is missing")
	b.fill("#name", "Nightly"+kb.Enter)
	b.waitForText("#shown-once", "decant_api_")
}
