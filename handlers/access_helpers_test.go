package handlers_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/handlers"
	"decant/handlers/api"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/store"
)

const plantedSecret = "planted-secret-value"

// teamSite has pages and the API, no worker, and a Pinot that has no tables.
type teamSite struct {
	*site
	api   http.Handler
	pinot string
}

func startTeamSite(t *testing.T, options service.Options) *teamSite {
	t.Helper()
	vault := connectors.Connector{
		Kind: "vault", Label: "Vault", Files: true,
		Settings: []connectors.Setting{{Key: "folder", Label: "Folder"}, {Key: "phrase", Label: "Phrase", Secret: true}},
		Open: func(context.Context, connectors.Values, connectors.Environment) (connectors.DataSourceExplorer, error) {
			return nil, problem.New(problem.Invalid, "The vault was reached, and is shut.")
		},
	}
	app := servicetest.StartWith(t, servicetest.Options{NoWorker: true, NoCluster: true, Connectors: connectors.Registry{vault}, Service: options})
	routes := api.New(app.Service, api.Options{Logger: app.Logger})
	server, pinot := httptest.NewServer(handlers.New(app.Service, handlers.Options{API: routes, Logger: app.Logger})), httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	t.Cleanup(pinot.Close)
	return &teamSite{site: &site{App: app, url: server.URL}, api: routes, pinot: pinot.URL}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// person is signed in, for pages and for the API.
type person struct {
	*client
	service.Actor
	token string
}

func (s *teamSite) person(t *testing.T, name, team string, role service.Role) *person {
	t.Helper()
	session, err := s.Service.SignInExternal(t.Context(), service.ExternalIdentity{
		Issuer: "test", Subject: name, Name: name, Email: name + "@example.com", Grants: []service.Grant{{Team: team, Role: role}},
	})
	require.NoError(t, err)
	return s.holder(t, session.Token)
}

func (s *teamSite) holder(t *testing.T, token string) *person {
	t.Helper()
	p := &person{client: s.visitor(t), Actor: must(s.Service.Authenticate(t.Context(), token)), token: token}
	p.http.Jar.SetCookies(must(url.Parse(s.url)), []*http.Cookie{{Name: "decant_session", Value: token}})
	p.get("/account/password")
	return p
}

// call makes a request of the API, such as "GET teams".
func (p *person) call(line, body string, headers ...string) answer {
	p.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	return p.send(method, "/api/v1/"+path, strings.NewReader(body), append(headers, "Authorization", "Bearer "+p.token)...)
}

func decoded[T any](t *testing.T, status int, got answer) (reply T) {
	t.Helper()
	require.Equal(t, status, got.status, got.body)
	require.NoError(t, json.Unmarshal([]byte(got.body), &reply))
	return reply
}

// plant gives the owner's team one record of each kind with this name, and returns their ids by the part of a path before them.
func (s *teamSite) plant(t *testing.T, owner service.Actor, name string) map[string]string {
	t.Helper()
	ctx := t.Context()
	ids := map[string]string{
		"clusters":    must(s.Service.CreateCluster(ctx, owner, service.ClusterInput{Name: name, Controller: s.pinot, Broker: s.pinot, Token: plantedSecret})).ID,
		"connections": must(s.Service.CreateConnection(ctx, owner, service.ConnectionInput{Kind: "vault", Name: name, Settings: connectors.Values{"folder": "a", "phrase": plantedSecret}})).ID,
		"drafts":      must(s.Service.CreateDraft(ctx, owner, service.DraftInput{})).ID,
		"expressions": must(s.Service.SaveExpression(ctx, owner, service.ExpressionInput{Name: name, Expression: "1"})).ID,
		"tokens":      must(s.Service.CreateAPIToken(ctx, owner, service.APITokenInput{Name: name})).ID,
		"members":     s.person(t, name, owner.TeamID, service.Viewer).UserID,
		"teams":       must(s.Service.CreateTeam(ctx, s.Admin, service.TeamInput{Name: store.NewID()})).ID,
		"runs":        store.NewID(),
	}
	// Only a member without single sign-on can be given a reset link by their team.
	must(s.Store.Pool.Exec(ctx, `DELETE FROM identities WHERE user_id = $1`, ids["members"]))
	must(s.Service.AddUpload(ctx, owner, ids["drafts"], name+".csv", strings.NewReader("cell\n"+name+"\n")))
	must(s.Service.Invite(ctx, owner, service.InvitationInput{Email: name + "@example.org", Role: service.Viewer}))
	ids["invitations"] = must(s.Service.Invitations(ctx, owner))[0].ID
	ids["shares"] = must(s.Service.CreateShare(ctx, owner, service.ShareInput{ObjectID: ids["connections"], Team: ids["teams"]})).ID
	ids["sharing"] = ids["shares"]
	require.NoError(t, s.Store.InTx(ctx, func(tx store.Tx) error {
		cluster := ids["clusters"]
		ids["datasets"] = must(tx.InsertDataset(ctx, store.Dataset{TeamID: owner.TeamID, ClusterID: cluster, Name: name, Connector: "upload", Spec: dataset.Spec{Name: name}}))
		ids["backfills"] = must(tx.InsertBackfill(ctx, store.Backfill{TeamID: owner.TeamID, ClusterID: cluster, Table: name, State: store.Editing}, "")).ID
		return tx.InsertRun(ctx, store.Run{
			ID: ids["runs"], OriginID: ids["runs"], TeamID: owner.TeamID, DatasetID: ids["datasets"], Number: 1, Kind: store.LoadRun, SpecVersion: 1,
		}, nil)
	}))
	ids["replica-checks"] = store.NewID()
	must(s.Store.Pool.Exec(ctx, `WITH t AS (INSERT INTO checked_tables (cluster_id, table_name, team_id) VALUES ($2, $3, $4))
		INSERT INTO replica_checks (id, cluster_id, table_name, team_id, exact, thorough, reload_segment, job_id, created_by)
		VALUES ($1, $2, $3, $4, false, false, '', 0, '')`, ids["replica-checks"], ids["clusters"], name, owner.TeamID))
	return ids
}

func (s *teamSite) entries(t *testing.T, filter service.AuditFilter) []service.AuditEntry {
	t.Helper()
	filter.AllTeams = true
	return must(s.Service.AuditLog(t.Context(), s.Admin, filter, service.Paging{Limit: service.MaxPageSize})).Items
}
