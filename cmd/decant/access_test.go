package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/service"
	"decant/service/servicetest"
)

func TestTheOperatorInvitesResetsAndExports(t *testing.T) {
	app := servicetest.StartWith(t, servicetest.Options{NoWorker: true, NoCluster: true})
	run := func(args ...string) commandOutput {
		return runCommand(t, append(args, "--json", "--database-url", app.DatabaseURL)...)
	}
	decodeOutput[map[string]bool](t, 0, run("team", "create", "Sales"))
	link := decodeOutput[service.Link](t, 0, run("user", "invite", "bo@example.com", "editor", "--team", "sales"))
	_, err := app.Service.AcceptInvitation(t.Context(), service.Actor{}, service.Acceptance{Token: link.Token, Name: "Bo", Password: "the first password"})
	require.NoError(t, err)
	link = decodeOutput[service.Link](t, 0, run("user", "reset-password", "BO@example.com"))
	_, err = app.Service.CompletePasswordReset(t.Context(), service.NewPassword{Token: link.Token, Password: servicetest.Password})
	require.NoError(t, err)
	_, err = app.Service.SignIn(t.Context(), service.SignInInput{Email: "bo@example.com", Password: servicetest.Password})
	require.NoError(t, err)

	assert.Equal(t, service.Editor, decodeOutput[service.Page[service.Member]](t, 0, run("user", "list", "--team", "Sales")).Items[0].Role)
	entries := decodeOutput[[]service.AuditEntry](t, 0, run("audit", "--action", "reset_password"))
	require.Len(t, entries, 1)
	assert.Equal(t, []string{"Command line", "bo@example.com"}, []string{entries[0].Actor, entries[0].ObjectName})
}
