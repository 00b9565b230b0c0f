package handlers_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/audit"
	"decant/service"
)

func TestTheAuditLogHoldsChangesWithoutSecrets(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	owner, other := s.person(t, "owner", "Sales", service.Administrator), s.person(t, "other", "Ops", service.Administrator)
	ids := s.plant(t, owner.Actor, "orders")
	connection := "connections/" + ids["connections"]
	const name = "=1+<img src=x>"
	require.Equal(t, 200, owner.call("PUT "+connection, fmt.Sprintf(`{"name":%q,"settings":{"folder":"b","phrase":"%s 2"}}`, name, plantedSecret)).status)
	require.Equal(t, 404, other.call("DELETE "+connection, "").status)

	entries := decoded[service.Page[service.AuditEntry]](t, 200, owner.call("GET audit?object="+ids["connections"], "")).Items
	require.Len(t, entries, 4, "created, shared, updated, refused")
	refused, updated := entries[0], entries[1]
	assert.Equal(t, []string{"other", "refused", "DELETE /api/v1/" + connection}, []string{refused.Actor, string(refused.Outcome), refused.Request})
	assert.Equal(t, []string{"owner@example.com", "update_connection", "connection", name, "127.0.0.1"},
		[]string{updated.Email, updated.Action, updated.ObjectKind, updated.ObjectName, updated.Address})
	require.Len(t, updated.Changes, 2)
	assert.Equal(t, []audit.Field{{Path: "name", Before: "orders", After: name}, {Path: "settings.folder", Before: "a", After: "b"}}, updated.Changes[0].Fields)
	assert.Equal(t, []audit.Field{{Path: "phrase", After: audit.Hidden}}, updated.Changes[1].Fields)
	assert.NotContains(t, s.Dump(t), plantedSecret)
	assert.Len(t, s.entries(t, service.AuditFilter{Action: "create_api_token"}), 1)
	assert.Empty(t, s.entries(t, service.AuditFilter{From: time.Now().AddDate(0, 0, 2).Format(time.DateOnly)}))
	assert.NotContains(t, other.call("GET audit", "").body, "orders")
	assert.Equal(t, 403, other.call("GET audit?all_teams=true", "").status)
	assert.Equal(t, 422, owner.call("GET audit/export.csv?from=yesterday", "").status)

	rows := must(csv.NewReader(strings.NewReader(owner.get("/team/audit/export.csv?action=update_connection").body)).ReadAll())
	require.Len(t, rows, 2)
	assert.Contains(t, rows[1], "'"+name)
	assert.Equal(t, []service.AuditEntry{updated}, decoded[[]service.AuditEntry](t, 200, owner.call("GET audit/export.json?action=update_connection", "")))
	page := owner.get("/team/audit").body
	assert.Contains(t, page, "&lt;img src=x")
	assert.NotContains(t, page, "<img")
}

func TestAnEntryIsCommittedWithItsChangeAndStays(t *testing.T) {
	t.Parallel()
	s := startTeamSite(t, service.Options{})
	ctx := t.Context()
	must(s.Service.CreateTeam(ctx, s.Admin, service.TeamInput{Name: "Sales"}))
	_, err := s.Service.CreateTeam(ctx, s.Admin, service.TeamInput{Name: "sales"})
	require.Error(t, err)
	for _, statement := range []string{"UPDATE audit_log SET actor = 'x'", "DELETE FROM audit_log", "TRUNCATE audit_log"} {
		_, err := s.Store.Pool.Exec(ctx, statement)
		require.ErrorContains(t, err, "append-only")
	}
	assert.Len(t, s.entries(t, service.AuditFilter{}), 1)

	must(s.Store.Pool.Exec(ctx, "ALTER TABLE audit_log ADD CHECK (false) NOT VALID"))
	_, err = s.Service.CreateTeam(ctx, s.Admin, service.TeamInput{Name: "Unrecorded"})
	require.Error(t, err)
	assert.Len(t, must(s.Service.Teams(ctx, s.Admin)), 2)
}
