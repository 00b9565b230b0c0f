package handlers_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
)

func TestTeamsInviteAndReset(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	root, nobody := s.holder(t, s.SignUp(t).Token), &person{client: s.visitor(t)}
	assert.Equal(t, 409, root.call("PUT members/"+root.UserID, `{"role":"editor"}`).status, "the last administrator")
	for _, name := range []string{"Sales", "Ops"} {
		decoded[service.Team](t, 201, root.call("POST teams", fmt.Sprintf(`{"name":%q}`, name)))
	}
	invite := func(by *person, team, name, role string) string {
		return decoded[service.Link](t, 201, by.call("POST invitations", fmt.Sprintf(`{"email":"%s@example.com","role":%q}`, name, role), "Decant-Team", team)).Token
	}
	accept := func(token, password string) answer {
		return nobody.call("POST invitations/accept", fmt.Sprintf(`{"token":%q,"name":"Someone","password":%q}`, token, password))
	}
	link := invite(root, "sales", "ann", "administrator")
	ann := s.holder(t, decoded[service.Session](t, 201, accept(link, "ann's password")).Token)
	assert.Equal(t, "Sales", ann.TeamName)
	assert.False(t, ann.Installation)
	assert.Equal(t, 401, accept(link, "ann's password").status, "a link works once")
	assert.Equal(t, 403, ann.call("GET datasets", "", "Decant-Team", "Ops").status)
	assert.Equal(t, 403, ann.post("/teams/default/switch").status)
	assert.Equal(t, 401, accept(invite(ann, "Sales", "admin", "viewer"), "a guess at it").status, "an invitation does not open an account")

	bo := s.holder(t, decoded[service.Session](t, 201, accept(invite(ann, "Sales", "bo", "editor"), "bo's password")).Token)
	reset := decoded[service.Link](t, 201, ann.call("POST members/"+bo.UserID+"/password-reset", ""))
	complete := func() answer {
		return nobody.call("POST password-resets/complete", fmt.Sprintf(`{"token":%q,"password":"bo's new password"}`, reset.Token))
	}
	session := decoded[service.Session](t, 201, complete())
	assert.Equal(t, 401, bo.call("GET me", "").status)
	assert.Equal(t, 401, complete().status)

	reset = decoded[service.Link](t, 201, ann.call("POST members/"+bo.UserID+"/password-reset", ""))
	decoded[service.Session](t, 201, accept(invite(root, "Ops", "bo", "viewer"), "bo's new password"))
	assert.Equal(t, 401, complete().status, "a reset link does not follow into another team")
	assert.Equal(t, 403, ann.call("POST members/"+bo.UserID+"/password-reset", "").status)
	bo = s.holder(t, session.Token)
	require.Equal(t, http.StatusSeeOther, bo.post("/teams/Ops/switch").status)
	assert.Equal(t, service.Viewer, decoded[service.Actor](t, 200, bo.call("GET me", "")).Role)

	link = invite(ann, "Sales", "cy", "administrator")
	require.Equal(t, 204, root.call("DELETE members/"+ann.UserID, "", "Decant-Team", "Sales").status)
	assert.Equal(t, 401, ann.call("GET me", "").status)
	assert.Equal(t, 401, accept(link, "cy's password").status, "an invitation goes with its maker")
	for _, secret := range []string{link, reset.Token, "bo's new password", "a guess at it"} {
		assert.NotContains(t, s.Dump(t), secret)
	}
	assert.Len(t, s.entries(t, service.AuditFilter{Actor: servicetest.Email, Action: "sign_in", Outcome: "refused"}), 1)
}

func TestAPITokensAreScopedAndEnd(t *testing.T) {
	t.Parallel()
	var days atomic.Int64
	s := startTeamSite(t, service.Options{Now: func() time.Time { return time.Now().AddDate(0, 0, int(days.Load())) }})
	ann, boss := s.person(t, "ann", "Sales", service.Editor), s.person(t, "boss", "Sales", service.Administrator)
	create := func(body string) (*person, string) {
		created := decoded[service.NewAPIToken](t, 201, ann.call("POST tokens", body))
		return &person{client: s.visitor(t), token: created.Token}, created.ID
	}
	reader, readerID := create(`{"name":"reader"}`)
	loader, _ := create(`{"name":"loader","role":"editor","days":2}`)
	assert.NotContains(t, s.Dump(t), loader.token)
	assert.Equal(t, 422, ann.call("POST tokens", `{"name":"x","role":"administrator"}`).status)
	assert.Equal(t, 422, ann.call("POST tokens", `{"name":"x","days":367}`).status)
	assert.Equal(t, 403, loader.call("POST tokens", `{"name":"x"}`).status)
	assert.Equal(t, 403, reader.call("POST drafts", "").status)
	assert.Equal(t, 201, loader.call("POST drafts", "").status)
	assert.Equal(t, "loader", s.entries(t, service.AuditFilter{Action: "create_draft"})[0].Token)

	require.Equal(t, 200, boss.call("PUT members/"+ann.UserID, `{"role":"viewer"}`).status)
	assert.Equal(t, 403, loader.call("POST drafts", "").status, "a token falls with its person's role")
	steward := &person{client: s.visitor(t), token: decoded[service.NewAPIToken](t, 201, boss.call("POST tokens", `{"name":"x","role":"administrator"}`)).Token}
	assert.Contains(t, steward.call("POST members/"+boss.UserID+"/password-reset", "").body, "its own person")
	days.Store(3)
	assert.Equal(t, 401, loader.call("GET me", "").status)
	assert.Equal(t, 200, reader.call("GET me", "").status)
	assert.Equal(t, 204, boss.call("DELETE tokens/"+readerID, "").status)
	assert.Equal(t, 401, reader.call("GET me", "").status)
}

func TestSharingGivesUseAndNoTableOfTheOwner(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	owner, other := s.person(t, "owner", "Sales", service.Administrator), s.person(t, "other", "Ops", service.Administrator)
	ids := s.plant(t, owner.Actor, "orders")
	connection, cluster := "connections/"+ids["connections"], "clusters/"+ids["clusters"]
	share := func(kind string) string {
		return decoded[service.Share](t, 201, owner.call("POST shares", fmt.Sprintf(`{"object_id":%q,"team":"Ops"}`, ids[kind]))).ID
	}
	shared := share("connections")
	assert.Contains(t, other.call("GET "+connection+"/nodes", "").body, "The vault was reached")
	assert.Equal(t, 201, other.call("POST drafts", fmt.Sprintf(`{"connection_id":%q}`, ids["connections"])).status)
	for _, line := range []string{"PUT " + connection, "DELETE " + connection, "POST connections/test?connection_id=" + ids["connections"]} {
		assert.Equal(t, 403, other.call(line, "{}").status, line)
	}
	assert.Equal(t, 422, other.call("POST shares", fmt.Sprintf(`{"object_id":%q,"team":"default"}`, ids["connections"])).status, "passing it on")
	assert.Equal(t, 204, owner.call("DELETE shares/"+shared, "").status)
	assert.Equal(t, 404, other.call("GET "+connection+"/nodes", "").status)

	share("clusters")
	assert.Equal(t, ids["clusters"], decoded[service.Draft](t, 201, other.call("POST drafts", "")).ClusterID)
	assert.Equal(t, 403, other.call("PUT "+cluster, "{}").status)
	again := must(s.Service.CreateCluster(t.Context(), other.Actor, service.ClusterInput{Name: "The same Pinot", Controller: s.pinot, Broker: s.pinot})).ID
	const refusal = "Your team has no table named"
	backfill := func(by *person, clusterID, table string) string {
		return by.call("POST backfills", fmt.Sprintf(`{"cluster_id":%q,"table":%q}`, clusterID, table)).body
	}
	for _, clusterID := range []string{ids["clusters"], again} {
		for _, table := range []string{"orders", "ORDERS_OFFLINE", "default.orders", "orders_REALTIME"} {
			assert.Contains(t, backfill(other, clusterID, table), refusal, table)
			assert.Contains(t, other.call("GET clusters/"+clusterID+"/upsert-tables/"+table, "").body, refusal, table)
		}
	}
	assert.Contains(t, backfill(other, ids["clusters"], "legacy"), refusal, "a table without a dataset is the cluster's owner's")
	assert.NotContains(t, backfill(owner, ids["clusters"], "legacy"), refusal)
	share("datasets")
	assert.Contains(t, backfill(other, ids["clusters"], "orders"), refusal)
	assert.Contains(t, other.call("POST "+cluster+"/upsert-tables/orders/checks", "{}").body, refusal)
	assert.NotEmpty(t, s.entries(t, service.AuditFilter{Actor: "other", Action: "backfills", Outcome: "refused"}))
}

func TestExternalRolesFollowTheProvider(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	s.SignUp(t)
	ann := s.person(t, "ann", "Sales", service.Editor)
	s.person(t, "ann", "Ops", service.Viewer)
	assert.Equal(t, "Ops", decoded[service.Actor](t, 200, ann.call("GET me", "")).TeamName)
	for _, identity := range []service.ExternalIdentity{
		{Subject: "ann", Email: ann.Email},
		{Subject: "unverified", Email: servicetest.Email, Grants: []service.Grant{{Team: "Ops", Role: service.Viewer}}},
		{Subject: "successor", Email: ann.Email, EmailVerified: true, Grants: []service.Grant{{Team: "Ops", Role: service.Viewer}}},
	} {
		identity.Issuer = "test"
		_, err := s.Service.SignInExternal(t.Context(), identity)
		assert.Equal(t, problem.Forbidden, problem.CodeOf(err), identity.Subject)
	}
	assert.Equal(t, 401, ann.call("GET me", "").status)
}
