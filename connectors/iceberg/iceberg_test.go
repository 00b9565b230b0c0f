package iceberg

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/internal/lake/laketest"
	"decant/problem"
	"decant/testenv/lakes"
)

func load(t testing.TB, name string) *laketest.Table {
	return laketest.New(t, tableFormat(), "iceberg-"+name)
}

func currentMetadata(table *laketest.Table) string {
	return metadataFolder + "v" + string(table.Files[metadataFolder+"version-hint.text"]) + ".metadata.json"
}

func TestEveryVersionHasTheRowsThatItsWriterReads(t *testing.T) {
	for _, name := range lakes.Names(t, "iceberg") {
		if name != "iceberg-orc" {
			t.Run(name, func(t *testing.T) { laketest.New(t, tableFormat(), name).FollowSteps(t) })
		}
	}
}

func TestBranchesAndTagsAreVersions(t *testing.T) {
	table := load(t, "orders_v1")
	table.Require(t, "@first", table.Steps[0])
	table.Require(t, "@main", table.Steps[2])
	table.Require(t, "@audit", lakes.Step{Rows: table.Steps[1].Rows[:4]})
	page, err := table.Explore(t.Context(), laketest.Path, "")
	require.NoError(t, err)
	var kinds []string
	for _, node := range page.Nodes {
		kinds = append(kinds, node.Kind)
	}
	assert.Equal(t, []string{"branch", "tag", "snapshot: overwrite", "snapshot: overwrite", "snapshot: append"}, kinds)
}

func TestADeleteChangesOnlyTheFilesThatItCanConcern(t *testing.T) {
	for name, want := range map[string][2]int{"orders": {1, 3}, "equality": {0, 1}, "orders_v3": {0, 2}} {
		table, versions, changed := load(t, name), map[string]string{}, 0
		for _, step := range table.Steps[want[0] : want[0]+2] {
			snapshot, _, err := table.Read(t.Context(), "@"+step.Version)
			require.NoError(t, err)
			for _, file := range snapshot.Files {
				if before := versions[file.Name]; before != "" && before != file.Version {
					changed++
				}
				versions[file.Name] = file.Version
			}
		}
		assert.Equal(t, want[1], changed, name)
	}
}

func TestWhatIsNotImplementedIsRefusedByName(t *testing.T) {
	load(t, "orc").Refuses(t, "", problem.BadInput, `files of the format "ORC"`)
	for _, test := range []struct{ table, old, edited, named string }{
		{"orders_v3", `"format-version":3`, `"format-version":4`, "version 4 of Iceberg's format"},
		{"orders_v3", `"type":"timestamptz"`, `"type":"variant"`, `the type "variant" in column "placed"`},
		{"orders_v3", `"type":"timestamptz"`, `"type":"geometry(srid:4326)"`, `the type "geometry(srid:4326)"`},
		{"orders_v3", `"initial-default":3`, `"initial-default":[3]`, `a default value for the nested column "priority"`},
		{"orders_v3", `"owner"`, `"encryption.key-id"`, "uses encryption"},
		{"orders_v3", `"manifest-list"`, `"other"`, "a snapshot without a manifest list"},
		{"orders_v3", `"location":"/lake`, `"location":"/other`, "not in this connection's store"},
		{"imported", `schema.name-mapping.default`, `other`, "has no field ids, and the table has no name mapping"},
	} {
		table := load(t, test.table)
		table.Edit(t, currentMetadata(table), test.old, test.edited)
		table.Refuses(t, "", problem.BadInput, test.named)
	}
}

func TestAFolderThatLeavesDoubtIsRefused(t *testing.T) {
	table := load(t, "orders_v3")
	current := table.Files[currentMetadata(table)]
	table.Files[metadataFolder+"00090-aaaa.metadata.json"] = current
	table.Require(t, "", table.Steps[2])

	failedCommit := metadataFolder + "00090-bbbb.metadata.json"
	table.Files[failedCommit] = table.Files[metadataFolder+"v3.metadata.json"]
	table.Refuses(t, "", problem.Conflict, "00090-aaaa.metadata.json or 00090-bbbb.metadata.json")
	table.Require(t, "@00090-bbbb.metadata.json", table.Steps[0])
	table.Remove(t, failedCommit)

	madeAnew := metadataFolder + "00001-cccc.metadata.json"
	table.Files[madeAnew], table.Times[madeAnew] = current, time.Unix(1, 0)
	table.Require(t, "", table.Steps[2])
	table.Edit(t, madeAnew, `"table-uuid":"`, `"table-uuid":"0`)
	table.Refuses(t, "", problem.Conflict, "00001-cccc.metadata.json")
}

func TestAMissingFileOfDeletesFailsTheRead(t *testing.T) {
	for name, file := range map[string]string{"many": "-deletes.parquet", "many_v3": ".puffin", "equality": "data/00001-1-"} {
		table := load(t, name)
		table.Remove(t, file)
		table.Refuses(t, "", problem.NotFound, "belongs to this version of the table, but is gone")
	}
}

func TestAManifestThatIsCutBetweenBlocksIsRefused(t *testing.T) {
	for _, file := range []string{"-m0.avro", "/snap-"} {
		table := load(t, "partitioned")
		path := table.Matching(t, file)[0]
		whole := table.Files[path]
		marker := whole[len(whole)-16:]
		table.Files[path] = whole[:bytes.Index(whole, marker)+len(marker)]
		table.Refuses(t, "", problem.BadInput, "it leads to 0 of 2 files")
	}
}

func TestMetadataOfCountlessEntriesIsRefused(t *testing.T) {
	table := load(t, "orc")
	table.Edit(t, currentMetadata(table), `"snapshots":[`, `"snapshots":[`+strings.Repeat("{},", maxObjects))
	table.Refuses(t, "", problem.Limit, "Expire its old snapshots")
}

func TestAnotherWorkerFindsTheFilesThatWereListed(t *testing.T) {
	reopen := func(table *laketest.Table, files []connectors.File) {
		require.NotEmpty(t, files)
		for _, file := range files {
			require.NoError(t, connectortest.DecodeFile(t.Context(), table.Reopen(file.Name, file.Handle, file.Size), func(*batch.Records) {}))
		}
	}
	moved := load(t, "orders")
	moved.Rewind(2)
	listed, _, err := moved.Read(t.Context(), "")
	require.NoError(t, err)
	moved.Rewind(5)
	reopen(moved, listed.Files)

	doubtful := load(t, "orders_v3")
	for _, name := range []string{"00090-aaaa", "00090-bbbb"} {
		doubtful.Files[metadataFolder+name+".metadata.json"] = doubtful.Files[currentMetadata(doubtful)]
	}
	listed, _, err = doubtful.Read(t.Context(), "@00090-aaaa.metadata.json")
	require.NoError(t, err)
	reopen(doubtful, listed.Files)
}

func withCatalog(t *testing.T, table *laketest.Table, values connectors.Values) {
	opened, err := openCatalog(Connector().WithDefaults(values), table.Storage)
	require.NoError(t, err)
	quick := opened.(catalog)
	quick.backoff.Attempts = 2
	table.Catalog = quick
	t.Cleanup(opened.Close)
}

func TestACatalogDecidesWhichMetadataIsCurrent(t *testing.T) {
	table, server := load(t, "orders"), lakes.StartCatalog(t)
	withCatalog(t, table, server.Values)
	server.Commit(t, []string{"sales", "eu.west"}, "a/b@c d", "s3://bucket/table", table.Steps[2])
	path := ""
	for _, name := range []string{"sales", "eu.west", "a/b@c d", table.Steps[2].Version} {
		page, err := table.Explore(t.Context(), path, "")
		require.NoError(t, err)
		require.Equal(t, name, page.Nodes[0].Name)
		if path = page.Nodes[0].Path; page.Nodes[0].Selectable {
			snapshot, err := table.Snapshot(t.Context(), connectors.Selection{Path: path})
			require.NoError(t, err)
			assert.Equal(t, table.Steps[2].Version, snapshot.Version)
		}
	}
	for _, wrong := range []string{"orders", "sales.", "sales..orders", "%2E%2E.config", "a.%zz"} {
		_, err := table.Snapshot(t.Context(), connectors.Selection{Path: wrong})
		assert.ErrorContains(t, err, "Write it as namespace.table.", wrong)
	}
}

func TestACatalogsRefusalsAreExplainedWithoutTheToken(t *testing.T) {
	const token = "planted-token"
	for _, test := range []struct {
		status     int
		body, want string
		code       problem.Code
	}{
		{403, `{"error": {"message": "` + token + ` lacks TABLE_READ_DATA"}}`, "lacks TABLE_READ_DATA", problem.Forbidden},
		{419, ``, "refused the sign-in", problem.Unauthorized},
		{503, ``, "busy or failing (HTTP 503)", problem.Unavailable},
		{302, ``, "not as an Iceberg REST catalog does", problem.Invalid},
		{200, `<html>`, "not as an Iceberg REST catalog does", problem.Invalid},
		{200, `{"metadata": {}}`, "has no format version", problem.BadInput},
		{200, `{"config": {"scan-planning-mode": "server"}}`, "scan planning by its catalog", problem.BadInput},
		{200, `{"read-restrictions": {"required-row-filter": {"type": "eq"}}}`, "row filters or column masks", problem.BadInput},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
			if r.URL.Path == "/v1/config" {
				fmt.Fprint(w, `{"defaults": {}, "overrides": {}}`)
				return
			}
			w.Header().Set("Location", "/v1/config")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		}))
		t.Cleanup(server.Close)
		table := load(t, "orc")
		withCatalog(t, table, connectors.Values{keyCatalog: restCatalog, keyURI: server.URL + "/v1/", keyAuth: byToken, keyToken: token})
		_, err := table.Snapshot(t.Context(), connectors.Selection{Path: "sales.orders"})
		require.ErrorContains(t, err, test.want)
		assert.Equal(t, test.code, problem.CodeOf(err), test.want)
		assert.NotContains(t, err.Error(), token)
	}
}

func TestDamageEndsInRowsOrAnErrorFitToShow(t *testing.T) {
	for _, name := range []string{"evolving", "equality", "orders_v3"} {
		load(t, name).Damage(t, 100)
	}
}

func FuzzMetadata(f *testing.F) {
	table := load(f, "evolving")
	table.Fuzz(f, currentMetadata(table))
}

func FuzzManifestsAndDeletes(f *testing.F) {
	table := load(f, "equality")
	table.Fuzz(f, currentMetadata(table), ".avro", ".parquet")
}
