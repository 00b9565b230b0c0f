package handlers_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/pinot/upsert/upserttest"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/testenv/axe"
	"decant/testenv/objectstores"
	"decant/web"
)

// offTheTour are the GET routes that the tour has nothing for. Each answers with a redirect, a file or a part of a page.
var offTheTour = []string{"/sign-in/sso", "/sign-in/sso/callback", "/drafts/:id/descriptor-set", "/datasets/:id/subscription"}

// furnish gives the site one of everything, and returns the pages from which links lead to all the others.
func (s trapped) furnish() (entrances []string) {
	t, ctx := s.t, s.t.Context()
	load := s.launch(s.draft(s.draftWith(t, "sales.csv", trapCSV(3)), readingTrapCSV(testenv.TableName(t))))
	s.draft(s.draftWith(t, "sales.csv", trapCSV(3)), readingTrapCSV(testenv.TableName(t)))
	s.backfill(load.DatasetID, 4)
	s.OpenForWrites(t, dataset.Spec{Name: testenv.TableName(t)}, `{"at": "2024-05-01T00:00:00Z", "n": 1}`)

	bucket := objectstores.GCS(t)
	bucket.Put(t, "sales.csv", []byte(ordersCSV))
	files := checked(s.Service.CreateConnection(ctx, s.Admin, service.ConnectionInput{Kind: "gcs", Name: "Exports", Settings: bucket.Values}))(t)
	synced := s.launch(s.draft("", func(spec *dataset.Spec) {
		spec.Name, spec.Source = testenv.TableName(t), dataset.Source{Connection: files.ID, Path: objectstores.Bucket + "/sales.csv"}
	}))

	kafka := testenv.Kafka(t)
	topic := kafka.Topic(t, 1)
	kafka.Produce(t, topic, 0, `{"at": "2024-05-01T00:00:00Z", "n": 1}`)
	events := checked(s.Service.CreateConnection(ctx, s.Admin, service.ConnectionInput{Kind: "kafka", Name: "Events", Settings: connectors.Values{"brokers": kafka.Address}}))(t)
	streamed := s.draft("", func(spec *dataset.Spec) { spec.Source = dataset.Source{Connection: events.ID, Path: topic} })
	s.launch(s.draft("", func(spec *dataset.Spec) {
		spec.Name, spec.Source = testenv.TableName(t), dataset.Source{Connection: events.ID, Path: topic}
	}))

	mock := upserttest.NewMock(t, 2)
	mock.Seal(0, upserttest.Copy{Live: []uint32{1}}, upserttest.Copy{Live: []uint32{1}})
	cluster := checked(s.Service.CreateCluster(ctx, s.Admin, service.ClusterInput{Name: "With upserts", Controller: mock.URL, Broker: mock.URL}))(t)
	check := checked(s.Service.CheckReplicas(ctx, s.Admin, cluster.ID, upserttest.Table, service.CheckRequest{}))(t)
	require.Eventually(t, func() bool {
		detail, err := s.Service.ReplicaCheck(ctx, s.Admin, check.ID)
		return err == nil && detail.Report != nil
	}, patience, pollInterval)

	hook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hook.Close)
	checked(s.Service.CreateDestination(ctx, s.Admin, service.DestinationInput{
		Name: "On call", Settings: alerts.Settings{Channel: alerts.Webhook}, Secrets: alerts.Secrets{URL: hook.URL, SigningSecret: "dummy-signing-secret"},
	}))(t)
	return []string{
		"/", "/backfills", web.RunPath(load.ID) + "/rejects", web.DatasetPath(load.DatasetID) + "/versions", web.DatasetPath(synced.DatasetID),
		web.RunPath(load.ID) + "/deletion", web.DraftPath(streamed) + "/size", web.ReplicasPath(cluster.ID, upserttest.Table),
	}
}

// member signs in a new person of the first team.
func (s trapped) member(role service.Role) (*client, service.Actor) {
	link := checked(s.Service.Invite(s.t.Context(), s.Admin, service.InvitationInput{Email: string(role) + "@example.com", Role: role}))(s.t)
	session := checked(s.Service.AcceptInvitation(s.t.Context(), service.Actor{}, service.Acceptance{Token: link.Token, Name: string(role), Password: servicetest.Password}))(s.t)
	p := (&teamSite{site: s.site}).holder(s.t, session.Token)
	return p.client, p.Actor
}

// inspect has axe check the page at path, if no test has yet, and sees that it fits a phone.
func (b *browser) inspect(path string) {
	b.t.Helper()
	b.open(path)
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		if b.until(`!document.querySelector(".htmx-request")`); accessibility.Checked(pageName(path)) {
			break
		}
		require.True(b.t, time.Now().Before(deadline), "%s never held still for axe", path)
	}
	b.do(chromedp.EmulateViewport(390, 844))
	assert.Empty(b.t, evaluate[[]string](b, `[document.documentElement, ...document.querySelectorAll(".topbar nav")].
		filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.localName)`), "%s scrolls sideways on a phone", path)
	if axeOnPhones {
		b.checkAgain(path, "on a phone")
	}
	b.do(chromedp.EmulateViewport(1440, 900)) // ResetViewport would leave a headless tab narrow
}

// axeOnPhones is off by default, since it checks every page a second time.
var axeOnPhones = slices.Contains([]string{"phone", "always"}, os.Getenv("DECANT_TEST_AXE"))

// checkAgain has axe check the open page, even if a test already has.
func (b *browser) checkAgain(path, circumstance string) {
	b.t.Helper()
	var checker axe.Checker
	for deadline := time.Now().Add(patience); !checker.Checked(path); time.Sleep(pollInterval) {
		require.True(b.t, time.Now().Before(deadline), "%s never held still for axe %s", path, circumstance)
		for _, violation := range checker.Check(b.ctx, b.axe, func(string) string { return path }) {
			b.t.Errorf("axe, %s: %s", circumstance, violation)
		}
	}
}

func TestBrowserToursEveryPage(t *testing.T) {
	t.Parallel()
	axe.Library(t)
	s := trapped{startSiteWith(t, servicetest.Options{Connectors: all.Registry()}), t}
	b, reached := openBrowser(t, s.site), map[string]bool{}
	asNobody := func(path string) {
		reached[routeOf(http.MethodGet, path)] = true
		b.inspect(path)
	}
	asNobody("/setup?token=" + s.SetupToken(t))
	admin := (&teamSite{site: s.site}).holder(t, s.SignUp(t).Token)
	entrances := s.furnish()
	viewer, viewerActor := s.member(service.Viewer)
	editor, _ := s.member(service.Editor)
	asNobody("/join?token=" + checked(s.Service.Invite(t.Context(), s.Admin, service.InvitationInput{Email: "new@example.com", Role: service.Viewer}))(t).Token)
	asNobody("/reset-password?token=" + checked(s.Service.ResetPassword(t.Context(), s.Admin, viewerActor.UserID))(t).Token)
	asNobody("/sign-in")
	b.signIn()
	b.waitFor("#new-dataset")

	pages := map[string]string{}
	admin.followLinks(entrances, func(path string, page answer) {
		route, name := routeOf(http.MethodGet, path), pageName(path)
		reached[route] = reached[route] || page.status < http.StatusBadRequest
		if page.status == http.StatusOK && strings.HasPrefix(page.body, "<!doctype html>") && pages[name] == "" {
			pages[name] = path
		}
	})
	for _, p := range routePatterns() {
		if p.method == http.MethodGet && !slices.Contains(offTheTour, p.route) {
			assert.True(t, reached[p.route], "the tour never got to %s: add to furnish what it needs", p.route)
		}
	}
	require.Contains(t, pages, "/drafts/:id/columns")
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		b.inspect(pages[name])
	}

	assertOffersOnly(viewer, service.ForViewers, "/", "/backfills")
	assertOffersOnly(editor, service.ForEditors, "/")
}

func TestBrowserHasAxeFindWhatIsWrongInEitherTheme(t *testing.T) {
	t.Parallel()
	library, b := axe.Library(t), openBrowser(t, startTeamSite(t, service.Options{}).site)
	b.open("/setup")
	b.waitFor("h1")
	evaluate[bool](b, `document.querySelector("h1").style.color = "#222", document.querySelector("main").append(document.createElement("button")), true`)
	var checker axe.Checker
	name := func(string) string { return "spoiled" }
	found := strings.Join(checker.Check(b.ctx, library, name), "\n")
	assert.Contains(t, found, "light: button-name")
	assert.Contains(t, found, "dark: color-contrast at <h1")
	assert.NotContains(t, found, "light: color-contrast")
	assert.Empty(t, checker.Check(b.ctx, library, name), "the same page again")
}
