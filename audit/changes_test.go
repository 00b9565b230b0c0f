package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/audit"
)

func TestChangesLookIntoJSONAndHideWhatMayBeSecret(t *testing.T) {
	same := map[string]string{"name": "a"}
	changes := audit.Changes([]audit.Row{{Before: same, After: same}, {
		Before: map[string]string{"spec": `{"columns":[{"type":"INT"}],"key":"id"}`},
		After: map[string]string{"spec": `{"columns":[{"type":"LONG"}],"key":"id","url":"https://u:p@host",` +
			`"overrides":"{\"ssl.key.password\":\"p\",\"login\":\"user=u password=p\"}"}`},
	}})
	assert.Equal(t, []audit.Change{{Verb: "changed", Fields: []audit.Field{
		{Path: "spec.columns[0].type", Before: "INT", After: "LONG"},
		{Path: "spec.overrides.login", After: audit.Hidden},
		{Path: "spec.overrides.ssl.key.password", After: audit.Hidden},
		{Path: "spec.url", After: audit.Hidden},
	}}}, changes)
}
