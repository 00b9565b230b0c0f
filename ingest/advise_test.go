package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
	"decant/testenv"
)

func TestAResolvedSpecIsAdvisedOnlyWhenItHasQueries(t *testing.T) {
	content := lines("city,n", 3000, func(i int) string { return fmt.Sprintf("c%d,%d", i*7%20, i%9) })
	assert.Equal(t, []dataset.Index{{Column: "city", Kind: dataset.InvertedIndex}}, inspect(t, "", content).Spec.Table.Indexes)

	resolved := inspect(t, "table: {advice: {settled: true}}", content).Spec
	resolved.Name, resolved.Table.Advice = "t", dataset.Advice{}
	assert.Equal(t, resolved, inspect(t, string(resolved.JSON()), content).Spec)

	resolved.Table.Advice.Queries = []string{"SELECT city, MAX(n) FROM t GROUP BY city"}
	out := t.TempDir()
	result, err := ingest.Build(t.Context(), files(t, content), resolved, out, ingest.Options{})
	require.NoError(t, err)
	config, err := os.ReadFile(filepath.Join(out, "table.json"))
	require.NoError(t, err)
	assert.Contains(t, string(config), `"MAX__n"`)
	assert.Equal(t, result.Spec, inspect(t, string(result.Spec.JSON()), content).Spec, "the advice is followed once")
}

func dimensionTable(t *testing.T) (*pinot.Client, dataset.Spec) {
	cluster := testenv.Pinot(t)
	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client, parseSpec(t, "{name: "+testenv.TableName(t)+", table: {dimension: true, primary_key: [user]}}")
}

// Case R53.
func TestADimensionTableNeverHoldsAKeyTwice(t *testing.T) {
	t.Parallel()
	client, spec := dimensionTable(t)
	inputs := files(t, "user,score\nu1,10\nu2,20\n", "user,score\nu3,5\nu1,30\n")
	_, err := ingest.Load(t.Context(), client, inputs, spec, ingest.Options{})
	assert.ErrorContains(t, err, `"u1" is in a, line 2 and again in b, line 3`)
	_, err = client.Table(t.Context(), spec.Name)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))

	spec.Table.DuplicateKeys = dataset.KeepLast
	result, err := ingest.Load(t.Context(), client, inputs, spec, ingest.Options{})
	require.NoError(t, err)
	assert.Equal(t, ingest.Receipt{Read: 4, Loaded: 3, Filtered: 1}, result.Receipt)

	_, err = ingest.Load(t.Context(), client, files(t, "user,score\nu4,1\nu2,2\n"), dataset.Spec{Name: spec.Name}, ingest.Options{})
	assert.ErrorContains(t, err, `already holds the key "u2" of a, line 3`)
	_, err = ingest.Load(t.Context(), client, files(t, "user,score\nu4,1\n"), dataset.Spec{Name: spec.Name}, ingest.Options{})
	require.NoError(t, err)
	answer, err := client.Query(t.Context(), fmt.Sprintf(`SELECT SUM(lookUp('%s', 'score', 'user', "user")), COUNT(*) FROM %[1]s`, spec.Name))
	require.NoError(t, err)
	assert.Equal(t, [][]pinot.Value{{{Text: "56.0"}, {Text: "4"}}}, answer.Rows)
}

func TestTheClusterJudgesOverridesAndTenants(t *testing.T) {
	t.Parallel()
	client, named := dimensionTable(t)
	check := func(table string) error {
		return ingest.Check(t.Context(), client, inspect(t, "{name: "+named.Name+", table: "+table+"}", "a\n1\n").Spec)
	}
	assert.NoError(t, check("{tenants: {server: DefaultTenant}, overrides: {query: {timeoutMs: 5}, tableIndexConfig: {onHeapDictionaryColumns: []}}}"))
	assert.ErrorContains(t, check("{overrides: {query: {timeoutMillis: 5}}}"), "query/timeoutMillis")
	assert.ErrorContains(t, check("{overrides: {quotas: {}}}"), "/quotas")
	assert.ErrorContains(t, check("{tenants: {server: Gold}}"), "no server tenant named Gold")
}

func TestAdvisedPartitioningCutsTheSegments(t *testing.T) {
	content := lines("account", 1_000_000, func(i int) string { return strconv.Itoa(i * 7 % 5000) })
	spec := parseSpec(t, `{name: t, table: {advice: {queries: ["SELECT account FROM t WHERE account = 7"]}}}`)
	result, err := ingest.Build(t.Context(), files(t, content), spec, t.TempDir(), ingest.Options{})
	require.NoError(t, err)
	assert.Equal(t, dataset.Partition{Column: "account", Count: 4}, result.Spec.Table.Partition)
	assert.Len(t, result.Segments, 4)
	assert.EqualValues(t, 1_000_000, result.Receipt.Loaded)
}
