package syncs_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/problem"
)

func TestR38OnlyWhatChangedIsLoaded(t *testing.T) {
	for name, spec := range map[string]string{"in the order of files": "", "sorted": "table: {sorted_column: note}"} {
		t.Run(name, func(t *testing.T) {
			source := &bucket{files: map[string]string{"a": "id,note\n1,z\n2,\n", "b": "id,note\n3,y\n4,b\n", "c": "id,note\n5,a\n"}}
			f := follow(t, source, spec)
			assert.Equal(t, 3, f.sync().NewFiles)

			source.opens.Store(0)
			assert.True(t, f.sync().UpToDate)
			assert.Zero(t, source.opens.Load())

			// The rows of a stay although the source has lost it, so they cannot come from there.
			delete(source.files, "a")
			source.files["b"] = "id,note\n30,x\n"
			result := f.sync()
			assert.Equal(t, []int64{1, 1, 2, 3}, []int64{int64(result.ChangedFiles), result.Receipt.Loaded, result.Removed, result.Carried})
			assert.Equal(t, "1 2 5 30", f.column("id", ""))
			assert.Equal(t, "2", f.column("id", "WHERE note IS NULL"))
		})
	}
}

// A source's listing has no order of arrival, so a file that sorts or dates before the others is new all the same.
func TestR37ALateFileIsLoadedOnce(t *testing.T) {
	source := &bucket{files: map[string]string{"b": "id,n\n2,2\n"}}
	f := follow(t, source, "")
	f.sync()
	source.files["a"] = "id,n\n1,1\n"
	f.sync()
	f.sync()
	assert.Equal(t, "1 2", f.column("id", ""))
}

func TestDeletedAndEmptiedFiles(t *testing.T) {
	source := &bucket{files: map[string]string{"a": "id,n\n1,1\n", "b": "id,n\n2,2\n", "c": "id,n\n3,3\n"}}
	f := follow(t, source, "sync: {on_delete: remove}")
	f.sync()
	delete(source.files, "a")
	assert.Equal(t, 1, f.sync().DeletedFiles)
	source.files["b"] = ""
	f.sync()
	assert.Equal(t, "3", f.column("id", ""))

	clear(source.files)
	_, err := f.try()
	require.ErrorContains(t, err, "No file matches")
	assert.Equal(t, "3", f.column("id", ""), "an empty listing empties nothing")
}

func TestPartitionFoldersBecomeColumns(t *testing.T) {
	source := &bucket{files: map[string]string{
		"s3://b/day=2023-04-26/city=S%C3%A3o Paulo/p": "id,n\n1,1\n", "s3://b/day=2023-04-27/city=__HIVE_DEFAULT_PARTITION__/p": "id,n\n1,1\n",
	}}
	f := follow(t, source, "")
	assert.Equal(t, "day", f.sync().Spec.Table.TimeColumn)
	assert.Equal(t, "São Paulo", f.column("city", "WHERE city IS NOT NULL"))
	assert.Equal(t, "1 1", f.column("id", ""))
}

// After any changes, and a crash before any write to the ledger, the table is the files, in few segments.
func TestTheTableFollowsRandomChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	source := &bucket{files: map[string]string{}}
	f := follow(t, source, "sync: {on_delete: remove}")
	ids := map[string]int{}
	for step := 1; step <= 24; step++ {
		name := "f" + strconv.Itoa(step)
		if step > 12 {
			name = "f" + strconv.Itoa(1+random.IntN(step))
		}
		ids[name], source.files[name] = step, fmt.Sprintf("id,at\n%d,2023-04-%02d\n", step, 1+random.IntN(28))
		if gone := "f" + strconv.Itoa(1+random.IntN(step)); step > 12 && gone != name && random.IntN(3) == 0 {
			delete(ids, gone)
			delete(source.files, gone)
		}
		f.ledger.writesLeft = random.IntN(8)
		if _, err := f.try(); err != nil {
			require.ErrorIs(t, err, errCrash)
		}
	}
	f.ledger.writesLeft = 0
	f.sync()
	var want []int
	for _, id := range ids {
		want = append(want, id)
	}
	slices.Sort(want)
	assert.Equal(t, strings.Trim(fmt.Sprint(want), "[]"), f.column("id", ""))
	assert.LessOrEqual(t, len(slices.Compact(strings.Fields(f.column("$segmentName", "")))), 9)
}

func TestAFileIsReplacedAlthoughItsNameWasClipped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	source := &bucket{files: map[string]string{}}
	var name string
	for range 1500 {
		for name = ""; len(name) < 800; {
			name += strconv.FormatUint(random.Uint64(), 36)
		}
		source.files[name] = "id,n\n1,1\n"
	}
	f := follow(t, source, "")
	f.sync()
	source.files[name] = "id,n\n2,1\n"
	assert.EqualValues(t, 1, f.sync().Removed)
	assert.Len(t, strings.Fields(f.column("id", "")), 1500)
}

func TestABrokenVersionDoesNotReplaceAGoodOne(t *testing.T) {
	source := &bucket{files: map[string]string{"a": "id,n\n1,1\n"}}
	f := follow(t, source, "")
	f.sync()
	source.files["a"], source.files["b"] = "id,n\nx,1\n", "id,n\n3000000000,1\n"
	_, err := f.try()
	require.ErrorContains(t, err, "every row of the new version of a")

	source.files["a"] = "id,n\n2,1\n"
	assert.Equal(t, 1, f.sync().ChangedFiles)
	assert.Equal(t, "2 3000000000", f.column("id", ""))
}

func TestARepeatedSyncRecoversItsReceipt(t *testing.T) {
	f := follow(t, &bucket{files: map[string]string{"a": "id,n\n1,1\n2,2,2\n3,3\n"}}, "")
	f.Options.Run, f.ledger.writesLeft = "same", 2
	_, err := f.try()
	require.ErrorIs(t, err, errCrash)
	assert.Len(t, f.sync().Rejects, 1)
	assert.Equal(t, "1 3", f.column("id", ""))
}

func TestAFileOfAnotherLocaleStopsTheSyncUntilItIsAnswered(t *testing.T) {
	source := &bucket{files: map[string]string{"a": "at,id\n25/03/2023,1\n"}}
	f := follow(t, source, "")
	f.sync()
	source.files["b"] = "at,id\n03/25/2023,2\n03/04/2023,3\n"
	_, err := f.try()
	require.ErrorContains(t, err, "sync settings")

	f.Spec.Mapping.DateOrder = dataset.MonthFirst
	f.sync()
	assert.Equal(t, "3", f.column("id", `WHERE "at" = 1677888000000`))
}

func TestDrift(t *testing.T) {
	source := &bucket{files: map[string]string{"a": "id,n\n1,1\n"}}
	f := follow(t, source, "sync: {on_drift: add}")
	f.sync()

	f.Spec.Sync = dataset.Sync{}
	source.files["b"] = "id,n,colour\n2,2,red\n"
	result, err := f.try()
	require.Equal(t, problem.Drift, problem.CodeOf(err))
	assert.Equal(t, []string{"colour"}, result.NewFields)
	assert.Equal(t, "1", f.column("id", ""))

	f.Spec.Sync.OnDrift = dataset.IgnoreFields
	assert.Contains(t, f.sync().Warnings[0], "not loaded")

	f.Spec.Sync.OnDrift = dataset.AddColumns
	source.files["c"] = "id,size,empty\n3,1.5,\n"
	assert.Len(t, f.sync().Spec.Mapping.Stored(), 3, "a field with no values yet waits")
	assert.Equal(t, "3", f.column("id", "WHERE size = 1.5"))

	source.files["a"] = "id,n\n10,1\n"
	f.sync()
	assert.Equal(t, "2 3 10", f.column("id", ""))
}

func TestR43RowsAtTheCursorAreNeitherLostNorDoubled(t *testing.T) {
	const first, second = "2023-04-26T10:00:00.000000001", "2023-04-26T10:00:00.000000002"
	source := &warehouse{fields: []string{"at", "id"}, rows: [][]string{{first, "1"}, {second, "2"}}}
	f := follow(t, source, "sync: {cursor: at, on_drift: ignore}")
	assert.Equal(t, second, f.sync().Cursor)
	assert.True(t, f.sync().UpToDate)

	source.rows = append(source.rows, []string{second, "3"}, []string{second, "2"})
	assert.EqualValues(t, 2, f.sync().Receipt.Loaded)
	assert.Equal(t, "1 2 2 3", f.column("id", ""))

	source.fields = append(source.fields, "more")
	for i := range source.rows {
		source.rows[i] = append(source.rows[i], "7")
	}
	assert.True(t, f.sync().UpToDate, "a new column does not make old rows new")
}

func TestACrashAfterPublishingDoesNotDoubleRows(t *testing.T) {
	source := &warehouse{fields: []string{"at", "id"}}
	f := follow(t, source, "sync: {cursor: at}")
	for day, crashAt := range []int{2, 0, 1, 2, 0} {
		source.rows = append(source.rows, []string{fmt.Sprintf("2023-04-%02d", day+1), strconv.Itoa(day + 1)})
		f.ledger.writesLeft = crashAt
		_, err := f.try()
		require.Equal(t, crashAt > 0, err != nil, err)
	}
	assert.Equal(t, "1 2 3 4 5", f.column("id", ""))
}

func TestAFullRefreshSwapsAllRows(t *testing.T) {
	source := &warehouse{fields: []string{"at", "id"}, rows: [][]string{{"2023-04-26", "1"}, {"2023-04-27", "2"}}}
	f := follow(t, source, "")
	f.sync()
	source.rows = [][]string{{"2023-04-26", "3"}}
	assert.EqualValues(t, 2, f.sync().Removed)
	assert.Equal(t, "3", f.column("id", ""))
	assert.True(t, f.sync().UpToDate)

	f.Spec.Sync.Cursor = "at"
	f.sync()
	assert.Equal(t, "3", f.column("id", ""), "taking up a cursor doubles nothing")

	f.Spec.Sync.Cursor, source.rows = "", nil
	f.sync()
	assert.Empty(t, f.column("id", ""))
}

func TestADroppedTableIsNotQuietlyRefilled(t *testing.T) {
	source := &bucket{files: map[string]string{"a": "id,n\n1,1\n"}}
	f := follow(t, source, "")
	f.sync()
	require.NoError(t, f.Client.DeleteTable(t.Context(), f.Spec.Name, nil))
	source.files["b"] = "id,n\n2,2\n"
	_, err := f.try()
	assert.ErrorContains(t, err, "deleted outside Decant")
}
