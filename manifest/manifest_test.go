package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/manifest"
	"decant/manifest/manifesttest"
)

func spec(t *testing.T, text string) dataset.Spec {
	t.Helper()
	parsed, err := dataset.Parse([]byte(text))
	require.NoError(t, err)
	return parsed
}

const (
	// resolved is what inference and advice made of first.
	first = `{name: t, mapping: {add_fields: true, columns: [{source: ZIP, name: zip, trim: true}, {source: absent, type: INT}]},
  table: {retention_days: 7, indexes: [{column: zip, kind: bloom}]}}`
	resolved = `{version: 1, name: t, mapping: {columns: [
  {name: at, source: At, type: TIMESTAMP, role: datetime, date_order: dmy},
  {name: zip, source: ZIP, type: STRING, role: dimension, trim: true},
  {name: n, source: n, type: INT, role: metric, null_values: [NA]}]},
  table: {time_column: at, retention_days: 7, indexes: [{column: n, kind: range}, {column: zip, kind: bloom}]}}`
)

func TestMergeChangesWhatAFileSaysAndKeepsWhatWasInferred(t *testing.T) {
	edit := func(text, from, to string) string {
		require.Contains(t, text, from)
		return strings.Replace(text, from, to, 1)
	}
	lacksN := edit(resolved, ",\n  {name: n, source: n, type: INT, role: metric, null_values: [NA]}", "")
	for name, c := range map[string]struct {
		given, applied string
		want           []string
	}{
		"the same file":             {first, first, nil},
		"an export":                 {resolved, first, nil},
		"an export, never applied":  {resolved, "", nil},
		"a name alone":              {"name: t", "", nil},
		"a setting taken out":       {edit(first, "retention_days: 7, ", ""), first, []string{"table.retention_days 7>"}},
		"a column's setting out":    {edit(first, ", trim: true", ""), first, []string{"mapping.columns[zip].trim true>"}},
		"an amendment out":          {edit(first, "{source: ZIP, name: zip, trim: true}, ", ""), first, []string{"mapping.columns[zip].trim true>"}},
		"an index out":              {edit(first, "{column: zip, kind: bloom}", ""), first, []string{`table.indexes[bloom:zip] {"column":"zip","kind":"bloom"}>`}},
		"an advised index skipped":  {edit(first, "retention_days", "advice: {skip: ['range:n']}, retention_days"), first, []string{`table.advice.skip >["range:n"]`, `table.indexes[range:n] {"column":"n","kind":"range"}>`}},
		"an index out of an export": {edit(resolved, "{column: n, kind: range}, ", ""), first, []string{`table.indexes[range:n] {"column":"n","kind":"range"}>`}},
		"a derived column":          {edit(first, "columns: [", "columns: [{name: m, expression: n*2}, "), first, []string{`mapping.columns[m] >{"name":"m","expression":"n*2"}`}},
		"a column out of an export": {lacksN, resolved, []string{`mapping.columns[n] {"name":"n","source":"n","type":"INT","role":"metric","null_values":["NA"]}>`}},
		"a column that drift added": {edit(lacksN, "name: t", "name: t, sync: {on_drift: add}"), lacksN, []string{`sync.on_drift >"add"`}},
		"another type": {edit(first, "columns: [", "columns: [{source: n, type: STRING}, "), first,
			[]string{`mapping.columns[n].type "INT">"STRING"`, `mapping.columns[n].role "metric">`, `mapping.columns[n].null_values ["NA"]>`}},
	} {
		t.Run(name, func(t *testing.T) {
			live, given := spec(t, resolved), spec(t, c.given)
			merged := manifest.Merge(given, spec(t, c.applied), live)
			var got []string
			for _, d := range manifest.Diff(live, merged) {
				got = append(got, fmt.Sprintf("%s %s>%s", d.Path, d.From, d.To))
			}
			assert.Equal(t, c.want, got)
			assert.Empty(t, manifest.Diff(merged, manifest.Merge(given, given, merged)), "a second time")
			assert.Equal(t, spec(t, resolved), live)
		})
	}
}

func TestSecretsAreReferencesAndNeverQuoted(t *testing.T) {
	vault := connectors.Connector{Kind: "vault", Settings: []connectors.Setting{{Key: "host", Label: "Host"}, {Key: "key", Label: "Key", Secret: true}}}
	var m manifest.Manifest
	for _, name := range []string{"My lake", "my-lake", "2nd", "湖", "My lake"} {
		m.AddConnection(vault, name, connectors.Values{"host": "h"}, []string{"key"})
	}
	assert.Equal(t, []string{"KEY", "MY_LAKE_KEY", "MY_LAKE_KEY_2", "_2ND_KEY"}, m.Variables())
	values, _, err := m.Connections[0].Values(vault, map[string]string{"MY_LAKE_KEY": "hunter2"})
	require.NoError(t, err)
	assert.Equal(t, connectors.Values{"host": "h", "key": "hunter2"}, values)
	assert.Equal(t, []manifest.Difference{{Path: "settings.key", From: manifest.Hidden, To: manifest.Hidden}},
		manifest.DiffSettings(vault, connectors.Values{"host": "h", "key": "old"}, values))

	_, _, err = manifest.Connection{Settings: map[string]string{"key": "hunter2", "host": "${HOST}"}}.Values(vault, map[string]string{"HOST": "hunter2"})
	require.ErrorContains(t, err, "Host is not a secret")
	require.ErrorContains(t, err, "Key is a secret")
	assert.NotContains(t, err.Error(), "hunter2")
	for _, text := range []string{"connections: [{settings: hunter2}]", "connections: [{settings: {key: *hunter2}}]", "connections: [{settings: {key: !!int hunter2}}]", "hunter2"} {
		_, err := manifest.Parse("f.yaml", []byte(text))
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAFaultyFileIsRefusedWithItsCause(t *testing.T) {
	for text, says := range map[string]string{
		"":                                    "neither connections nor datasets",
		"datasets: [{name: a, tabel: {}}]":    `unknown field "tabel"`,
		"datasets: [{name: a}, {name: A}]":    "is there twice",
		"connections: [{kind: s3}]":           "has no name",
		"datasets: [{name: a}]\n---\nname: b": "goes on after a line of ---",
		"datasets: [" + strings.Repeat("{},", 1001) + "]": "Apply it in parts",
	} {
		m, err := manifest.Parse("f.yaml", []byte(text))
		if err == nil {
			err = m.Validate()
		}
		assert.ErrorContains(t, err, says)
	}
}

func TestTheSchemaTakesSpecsAndFindsSlips(t *testing.T) {
	for _, text := range []string{first, resolved} {
		assert.NoError(t, manifesttest.Check(t, manifest.Manifest{Datasets: []manifest.Dataset{{Spec: spec(t, text), Cluster: "c"}}}.YAML()))
	}
	for _, text := range []string{
		"datasets: [{name: a, tabel: {}}]", "datasets: [{name: a, mapping: {columns: [{type: TEXT}]}}]", "datasets: [{cluster: a}]",
		"connections: [{name: a, kind: s4}]", "connections: [{name: a, kind: s3, settings: {brokers: b}}]",
		"connections: [{name: a, kind: s3, settings: {secret_access_key: hunter2}}]",
	} {
		assert.Error(t, manifesttest.Check(t, []byte(text)), text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("datasets: [" + first + "]")
	f.Add("connections: [{name: a, kind: s3, settings: {key: '${A}'}}]\ndatasets: [" + resolved + "]")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := manifest.Parse("f.yaml", []byte(text))
		if err != nil {
			return
		}
		for _, entry := range m.Datasets {
			assert.Empty(t, manifest.Diff(entry.Spec, entry.Spec))
			assert.Equal(t, "t", manifest.Merge(entry.Spec, spec(t, first), spec(t, resolved)).Name)
		}
	})
}
