package sso

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const someRules = "data = Data platform : editor;\n cn=ops,dc=example=Default:administrator\r\nurn:x:all=Data:viewer;data=Sales: EU:viewer;"

func TestRules(t *testing.T) {
	rules, err := ParseRules(someRules)
	require.NoError(t, err)
	assert.Equal(t, []Grant{{"Data platform", "editor"}, {"Sales: EU", "viewer"}}, grantsFor(rules, []string{"data", "other"}))
	assert.Equal(t, []Grant{{"Default", "administrator"}, {"Data", "viewer"}}, grantsFor(rules, []string{"urn:x:all", "cn=ops,dc=example"}))
	assert.Empty(t, grantsFor(rules, []string{"Data", "data ", "ops", ""}), "a group's name must match exactly")

	for _, text := range []string{"data", "data=Data", "=Data:editor", "data=:editor", "Data:editor"} {
		_, err := ParseRules(text)
		assert.ErrorContains(t, err, "write GROUP=TEAM:ROLE", text)
	}
	_, err = ParseRules("data=Data:admin")
	assert.ErrorContains(t, err, `the role "admin"`)
	_, err = ParseRules("a=A:viewer,b=B:administrator")
	assert.ErrorContains(t, err, "semicolons")
}

func FuzzParseRules(f *testing.F) {
	f.Add(someRules)
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := ParseRules(text)
		for _, rule := range rules {
			again, err := ParseRules(rule.Group + "=" + rule.Team + ":" + rule.Role)
			require.NoError(t, err)
			assert.Equal(t, []Rule{rule}, again)
			assert.Contains(t, roles, rule.Role)
		}
	})
}
