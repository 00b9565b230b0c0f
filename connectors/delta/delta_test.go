package delta

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/internal/lake/laketest"
	"decant/problem"
	"decant/testenv/lakes"
)

func load(t testing.TB, name string) *laketest.Table {
	return laketest.New(t, tableFormat(), "delta-"+name)
}

func commitFile(version int) string { return fmt.Sprintf("%s%020d.json", logFolder, version) }

func TestEveryVersionHasTheRowsThatItsWriterReads(t *testing.T) {
	for _, name := range lakes.Names(t, "delta") {
		t.Run(name, func(t *testing.T) { laketest.New(t, tableFormat(), name).FollowSteps(t) })
	}
}

func TestACheckpointStandsInForCommitsThatWereCleanedUp(t *testing.T) {
	for name, checkpoint := range map[string]int{"orders": 4, "checkpoint_parts": 2, "checkpoint_v2": 2, "rust": 1} {
		t.Run(name, func(t *testing.T) {
			table := load(t, name)
			table.Rewind(min(len(table.Steps)-1, 4))
			last := table.Steps[min(len(table.Steps)-1, 4)]
			for version := range checkpoint + 1 {
				table.Remove(t, commitFile(version))
			}
			table.Require(t, "", last)
			table.Refuses(t, "@0", problem.NotFound, "no longer has commit 0")
			page, err := table.Explore(t.Context(), laketest.Path, "")
			require.NoError(t, err)
			assert.Equal(t, last.Version, page.Nodes[0].Name)
			assert.Equal(t, fmt.Sprint(checkpoint), page.Nodes[len(page.Nodes)-1].Name)

			for _, hint := range []string{`{"version": 99}`, `{"vers`} {
				table.Files[logFolder+"_last_checkpoint"] = []byte(hint)
				table.Require(t, "", last)
			}
		})
	}
}

func TestACheckpointThatLacksAPartIsNotUsed(t *testing.T) {
	table := load(t, "checkpoint_parts")
	table.Remove(t, ".checkpoint.0000000002.")
	table.Require(t, "", table.Steps[1])
	table.Remove(t, commitFile(1))
	table.Refuses(t, "", problem.NotFound, "no longer has commit 1")
}

func TestFilesOutsideTheLogAreNotRead(t *testing.T) {
	table := load(t, "checkpoint_v2")
	table.Files["region=north/part-uncommitted.parquet"] = table.Files[table.Matching(t, "region=north/")[0]]
	table.Files[logFolder+"_staged_commits/00000000000000000004.json"] = table.Files[commitFile(1)]
	table.Require(t, "", table.Steps[1])
}

func TestWhatIsNotImplementedIsRefusedByName(t *testing.T) {
	protocol := func(version int, feature string) string {
		return fmt.Sprintf(`{"protocol": {"minReaderVersion": %d, "readerFeatures": ["timestampNtz", %q]}}`, version, feature)
	}
	columnOf := func(kind, more string) string {
		return fmt.Sprintf(`{"metaData": {"format": {"provider": "parquet"}, "schemaString": %q%s}}`,
			`{"type": "struct", "fields": [{"name": "v", "type": `+kind+`}]}`, more)
	}
	for commit, named := range map[string]string{
		protocol(3, "catalogManaged"):                          `the feature "catalogManaged"`,
		protocol(4, "v2Checkpoint"):                            "version 4 of Delta's reader protocol",
		protocol(3, "variantType") + columnOf(`"variant"`, ""): `the type "variant" in column "v"`,
		protocol(3, "columnMapping") + columnOf(`"long"`, `, "configuration": {"delta.columnMapping.mode": "x"}`): `mapping mode "x"`,
		strings.Replace(columnOf(`"long"`, ""), "parquet", "orc", 1):                                              `the format "orc"`,
		`{"add": {"path": "gs://other/part.parquet", "size": 9}}`:                                                 "gs://other/part.parquet, which is not in this connection's store",
		`{"add": {"path": "part.parquet"`:                                                                         "00002.json is damaged",
	} {
		table := load(t, "partitioned")
		table.Files[commitFile(2)] = []byte(commit)
		table.Refuses(t, "", problem.BadInput, named)
		table.Require(t, "@1", table.Steps[0])
	}
}

func TestAShallowCloneNamesItsFilesInFull(t *testing.T) {
	table := load(t, "partitioned")
	table.Edit(t, commitFile(1), `"path":"`, `"path":"s3a://`+laketest.Path)
	table.Require(t, "", table.Steps[0])
}

func TestAMissingOrDamagedFileFailsTheRead(t *testing.T) {
	table := load(t, "many")
	for _, path := range table.Matching(t, "deletion_vector") {
		table.Files[path][30] ^= 1
	}
	table.Refuses(t, "", problem.BadInput, "does not match its checksum")
	table.Remove(t, "deletion_vector")
	table.Refuses(t, "", problem.NotFound, ".bin belongs to this version of the table, but is gone")
	table.Remove(t, "zstd.parquet")
	table.Refuses(t, "@1", problem.NotFound, ".parquet belongs to this version of the table, but is gone")
}

// Spark keeps no vector in the log itself, so this moves one of its own there.
func TestADeletionVectorMayBeInlineOrAtAnAbsolutePath(t *testing.T) {
	table := load(t, "checkpoint_v2")
	file := ""
	for path := range table.Steps[1].Files {
		if strings.HasPrefix(path, "deletion_vector") {
			file = path
		}
	}
	stored, commit := table.Files[file], table.Files[commitFile(3)]
	vector := append([]byte{}, stored[5:len(stored)-4]...)
	var inline []byte
	for vector = append(vector, make([]byte, -len(vector)&3)...); len(vector) > 0; vector = vector[4:] {
		for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
			inline = append(inline, z85Digits[binary.BigEndian.Uint32(vector)/unit%85])
		}
	}
	added := regexp.MustCompile(`(?m)^(\{"add".*)"storageType":"u","pathOrInlineDv":"[^"]*"`)
	require.Regexp(t, added, string(commit))
	for kind, place := range map[string]string{"i": string(inline), "p": "s3://" + laketest.Path + file} {
		replacement := fmt.Sprintf(`$1"storageType":%q,"pathOrInlineDv":%q`, kind, strings.ReplaceAll(place, "$", "$$"))
		table.Files[commitFile(3)] = added.ReplaceAll(commit, []byte(replacement))
		table.Require(t, "", table.Steps[1])
	}
}

func TestZ85DecodesTheExampleOfItsSpecification(t *testing.T) {
	decoded, err := decodeZ85("HelloWorld")
	require.NoError(t, err)
	assert.Equal(t, []byte{0x86, 0x4F, 0xD2, 0x6F, 0xB5, 0x59, 0xF7, 0x5B}, decoded)
	for _, wrong := range []string{"Hell", "Hell\"", "#####"} {
		_, err := decodeZ85(wrong)
		assert.Error(t, err, wrong)
	}
}

func TestDamageEndsInRowsOrAnErrorFitToShow(t *testing.T) {
	for _, name := range []string{"evolving", "checkpoint_v2", "partitioned"} {
		load(t, name).Damage(t, 100)
	}
}

func FuzzLog(f *testing.F) {
	load(f, "checkpoint_v2").Fuzz(f, ".checkpoint.", commitFile(3), "_last_checkpoint")
}

func FuzzSchema(f *testing.F) { load(f, "evolving").Fuzz(f, ".json") }
