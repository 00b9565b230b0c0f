package dataset_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/pinot"
)

func resolvedSpec() dataset.Spec {
	return dataset.Spec{
		Version: dataset.Version, Name: "orders", Reader: dataset.Reader{Delimiter: "\t", Header: new(false), SkipLines: new(0)},
		Mapping: dataset.Mapping{Columns: []dataset.Column{
			{Name: "at", Source: "Order date", Type: batch.Timestamp, Role: dataset.DateTime, DateOrder: dataset.DayFirst, Encoding: dataset.Raw},
			{Name: "no", Source: "${x}", Type: batch.String, Role: dataset.Dimension, NullValues: []string{"NULL", "~"}, Default: new(""), Encoding: dataset.Dictionary},
			{Name: "gone", Source: "gone", Type: batch.Int, Drop: true},
		}},
		Table: dataset.Table{TimeColumn: "at", SortedColumn: "no", Replication: 2},
	}
}

func TestASpecSurvivesYAMLJSONAndATable(t *testing.T) {
	spec := resolvedSpec()
	require.NoError(t, spec.Validate())
	for _, document := range [][]byte{spec.YAML(), spec.JSON()} {
		parsed, err := dataset.Parse(document)
		require.NoError(t, err)
		assert.Equal(t, spec, parsed)
	}
	held, err := dataset.FromTable(&pinot.Table{Schema: spec.Schema(), TableConfig: spec.TableConfig()})
	require.NoError(t, err)
	assert.Equal(t, spec, held)
}

func TestYAMLScalarsStayText(t *testing.T) {
	spec, err := dataset.Parse([]byte("mapping:\n  max_rejected: 5\n  columns: [{name: no, default: 007, null_values: [NULL, 0.0]}]"))
	require.NoError(t, err)
	assert.Equal(t, dataset.Mapping{MaxRejected: "5", Columns: []dataset.Column{{Name: "no", Default: new("007"), NullValues: []string{"NULL", "0.0"}}}}, spec.Mapping)
}

func TestUnknownKeysAndVersionsAreRefused(t *testing.T) {
	for _, document := range []string{"table:\n  time_colum: x", `{"table": {"time_colum": "x"}}`} {
		_, err := dataset.Parse([]byte(document))
		require.ErrorContains(t, err, `unknown field "time_colum"`)
	}
	assert.ErrorContains(t, dataset.Spec{Version: dataset.Version + 1}.Validate(), "upgrade Decant")
}

func TestBudget(t *testing.T) {
	for text, want := range map[string][2]int64{"": {10, 100}, "0": {0, 0}, "25": {25, 25}, "0.57%": {0, 57}} {
		budget, err := dataset.ParseBudget(text)
		require.NoError(t, err)
		assert.Equal(t, want, [2]int64{budget.Allowed(100), budget.Allowed(10_000)}, text)
	}
	for _, text := range []string{"-1", "101%", "NaN%", "1.5"} {
		_, err := dataset.ParseBudget(text)
		assert.Error(t, err, text)
	}
}

func TestSuggestTableName(t *testing.T) {
	for file, want := range map[string]string{
		"exports/Orders 2024-01-31.csv.gz": "orders", "Größen (final).xlsx": "grossen_final", "2024.csv": "data", "名前.csv": "data", "x_OFFLINE.json": "x",
	} {
		assert.Equal(t, want, dataset.SuggestTableName(file))
	}
}

// FuzzNames requires every name that Decant makes up to pass its own checks.
func FuzzNames(f *testing.F) {
	for _, seed := range []string{"Größe (cm)", "1st", "a__b_REALTIME", "名前", "_ _"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, dataset.CheckTableName(dataset.SuggestTableName(text)))
		if name := dataset.SafeName(text); name != "" {
			require.NoError(t, dataset.Spec{Mapping: dataset.Mapping{Columns: []dataset.Column{{Name: name}}}}.Validate())
		}
	})
}

func TestScheduleKeepsItsZonesClock(t *testing.T) {
	sync := dataset.Sync{Schedule: "0 9 * * *", TimeZone: "Europe/Berlin"}
	for after, want := range map[string]string{"2023-03-24T12:00:00Z": "2023-03-25T08:00:00Z", "2023-03-25T12:00:00Z": "2023-03-26T07:00:00Z"} {
		from, err := time.Parse(time.RFC3339, after)
		require.NoError(t, err)
		next, _ := sync.Next(from)
		assert.Equal(t, want, next.UTC().Format(time.RFC3339))
	}
	for _, schedule := range []string{"0 0 30 2 *", "* * *", "@every 1s", "TZ=x", "61 * * * *"} {
		assert.ErrorContains(t, dataset.Spec{Sync: dataset.Sync{Schedule: schedule}}.Validate(), "never due", schedule)
	}
}
