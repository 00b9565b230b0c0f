package testenv

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDatabaseIsEmptyAndThenDropped(t *testing.T) {
	other := Database(t)
	require.NoError(t, execute(t.Context(), other, "CREATE TABLE notes (id int)"))
	var used string
	t.Run("user", func(t *testing.T) {
		used = Database(t)
		require.NoError(t, execute(t.Context(), used, "CREATE TABLE notes (id int)"))
	})
	require.ErrorContains(t, execute(t.Context(), used, "SELECT 1"), "does not exist")
}

func TestTableAndSchemaAreDropped(t *testing.T) {
	controller := Pinot(t).Controller
	post := func(t *testing.T, route, body string) {
		response, err := http.Post(controller+route, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, http.StatusOK, response.StatusCode)
	}
	var name string
	t.Run("user", func(t *testing.T) {
		name = TableName(t)
		post(t, "/schemas", `{"schemaName": "`+name+`", "dimensionFieldSpecs": [{"name": "id", "dataType": "INT"}]}`)
		post(t, "/tables", `{"tableName": "`+name+`", "tableType": "OFFLINE", "segmentsConfig": {"replication": "2"},
			"tenants": {}, "tableIndexConfig": {}, "metadata": {}}`)
	})
	for _, route := range []string{"/tables", "/schemas"} {
		status, body, err := send(t.Context(), http.MethodGet, controller+route)
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, status)
		assert.NotContains(t, string(body), name)
	}
}

func TestJudgeRunsQuietlyOnPinotLibraries(t *testing.T) {
	output, err := Judge(t, "testdata/Version.java", `{"schemaName": "trips"}`).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Regexp(t, `^trips 1\.5\.1\S*\n$`, string(output))
}

// verdict records how a test was first ended, without ending it.
type verdict struct {
	testing.TB
	outcome string
}

func (v *verdict) Fatal(...any) { v.outcome = cmp.Or(v.outcome, "failed") }
func (v *verdict) Skip(...any)  { v.outcome = cmp.Or(v.outcome, "skipped") }

func TestMissingServiceSkipsExceptInCI(t *testing.T) {
	t.Setenv(ControllerVariable, "")
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		Pinot(v)
		assert.Equal(t, want, v.outcome)
	}
}
