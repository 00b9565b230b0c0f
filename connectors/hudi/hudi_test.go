package hudi

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/internal/lake/laketest"
	"decant/problem"
	"decant/testenv/lakes"
)

const propertiesFile = metaFolder + "hoodie.properties"

// eachLayout runs a test on a table of Hudi 0.15 and on one of 1.0.
func eachLayout(t *testing.T, name string, test func(*testing.T, *laketest.Table)) {
	for _, writer := range []string{"hudi0", "hudi1"} {
		t.Run(writer, func(t *testing.T) { test(t, laketest.New(t, tableFormat(), writer+"-"+name)) })
	}
}

func completionOf(t *testing.T, table *laketest.Table, step int) string {
	for _, path := range table.Matching(t, "/"+table.Steps[step].Version) {
		if strings.HasSuffix(path, "commit") {
			return path
		}
	}
	require.FailNow(t, "the step has no commit")
	return ""
}

func TestEveryVersionHasTheRowsThatItsWriterReads(t *testing.T) {
	for _, name := range lakes.Names(t, "hudi") {
		if !strings.HasSuffix(name, "merge_on_read") {
			t.Run(name, func(t *testing.T) { laketest.New(t, tableFormat(), name).FollowSteps(t) })
		}
	}
}

func TestTheFilesOfACommitThatDidNotCompleteAreIgnored(t *testing.T) {
	eachLayout(t, "orders", func(t *testing.T, table *laketest.Table) {
		for step := 1; step < 6; step++ {
			table.Rewind(step)
			delete(table.Files, completionOf(t, table, step))
			table.Require(t, "", table.Steps[step-1])
			table.Refuses(t, "@"+table.Steps[step].Version, problem.NotFound, "has no version")
			table.Remove(t, "/"+table.Steps[step].Version)
			table.Require(t, "", table.Steps[step-1])
		}
	})
}

func TestATableWithoutItsTimelineDoesNotPassForAnEmptyOne(t *testing.T) {
	eachLayout(t, "types", func(t *testing.T, table *laketest.Table) {
		table.Remove(t, "/"+table.Steps[0].Version)
		table.Refuses(t, "", problem.NotFound, "has no completed commit")
	})
}

func TestStrayFilesAreIgnored(t *testing.T) {
	eachLayout(t, "orders", func(t *testing.T, table *laketest.Table) {
		table.Rewind(0)
		other, time := table.Files[table.Matching(t, "region=south")[1]], table.Steps[0].Version
		id, _, _ := strings.Cut(table.Matching(t, "region=north")[1], "_")
		table.Files[settingsOf(table).timelineFolder()+"20200101000000000.inflight"] = nil
		for _, stray := range []string{
			id + "_9-99-99_" + time, "region=north/tried-twice_9-99-99_" + time, "region=north/pending_0-1-1_20200101000000000",
			".hoodie/metadata/files/a_0-1-1_20190101000000000", "inner/b_0-1-1_20190101000000000",
		} {
			table.Files[stray+".parquet"] = other
		}
		table.Files["inner/"+propertiesFile] = table.Files[propertiesFile]
		table.Require(t, "", table.Steps[0])
	})
}

func settingsOf(table *laketest.Table) properties {
	return parseProperties(string(table.Files[propertiesFile]))
}

func TestAVersionWhoseFilesWereCleanedIsRefused(t *testing.T) {
	eachLayout(t, "archived", func(t *testing.T, table *laketest.Table) {
		table.Refuses(t, "@"+table.Steps[0].Version, problem.NotFound, "still on the active timeline")
		table.Remove(t, "_"+table.Steps[3].Version+".parquet")
		table.Refuses(t, "@"+table.Steps[3].Version, problem.NotFound, "but is gone")
		table.Require(t, "", table.Steps[4])
	})
	// Here only a later commit tells of the files: the one that wrote them is archived.
	eachLayout(t, "orders", func(t *testing.T, table *laketest.Table) {
		for step := range 3 {
			table.Remove(t, "/"+table.Steps[step].Version)
		}
		table.Require(t, "@"+table.Steps[3].Version, table.Steps[3])
		table.Remove(t, "region=a")
		table.Refuses(t, "@"+table.Steps[3].Version, problem.NotFound, "has cleaned away files")
	})
}

func TestWhatIsNotImplementedIsRefusedByName(t *testing.T) {
	eachLayout(t, "merge_on_read", func(t *testing.T, table *laketest.Table) {
		table.Refuses(t, "", problem.BadInput, `the table type "MERGE_ON_READ"`)
	})
	for setting, named := range map[string]string{
		"hoodie.table.version=10":                             "version 10 of Hudi's format",
		"hoodie.table.base.file.format=ORC":                   `base files of the format "ORC"`,
		`hoodie.bootstrap.base.path=s3\://old`:                "bootstrapped files",
		"hoodie.datasource.write.drop.partition.columns=true": "drop.partition.columns",
	} {
		table := laketest.New(t, tableFormat(), "hudi1-types")
		table.Files[propertiesFile] = append(table.Files[propertiesFile], setting...)
		table.Refuses(t, "", problem.BadInput, named)
	}
	table := laketest.New(t, tableFormat(), "hudi0-types")
	table.Edit(t, completionOf(t, table, 0), `"schema" :`, `"latest_schema": "{}", "schema" :`)
	table.Refuses(t, "", problem.BadInput, "schema on read")
}

func TestPropertiesAreUnescaped(t *testing.T) {
	assert.Equal(t, properties{"a": `{"ż":"😀\n"}=` + "\t"}, parseProperties("#x=y\n"+`a={"\u017C"\:"\uD83D\uDE00\\n"}\=\t`+"\r\n"))
}

func TestDamageEndsInRowsOrAnErrorFitToShow(t *testing.T) {
	for _, name := range []string{"hudi0-types", "hudi1-types"} {
		laketest.New(t, tableFormat(), name).Damage(t, 100)
	}
}

func FuzzTimeline(f *testing.F) {
	laketest.New(f, tableFormat(), "hudi0-types").Fuzz(f, propertiesFile, ".commit")
}

func FuzzSchema(f *testing.F) {
	f.Add(settingsOf(laketest.New(f, tableFormat(), "hudi1-types"))["hoodie.table.create.schema"])
	f.Fuzz(func(t *testing.T, text string) {
		if schema, err := parseSchema(text); err == nil {
			require.NotEmpty(t, schema.Fields)
		}
	})
}
