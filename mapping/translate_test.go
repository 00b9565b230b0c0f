package mapping_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
)

var (
	oldPinot = pinot.Capabilities{Version: "0.11.0"}
	newPinot = pinot.Capabilities{Version: "1.5.1", NewerTransforms: true, KeepsFlattenedObjects: true}
)

// fieldOf returns records with one field, v.
func fieldOf(kind batch.Kind, values ...string) *batch.Records {
	var records batch.Records
	records.Reset([]batch.Field{{Name: "v"}})
	for i, value := range values {
		records.Columns[0], records.Lines = append(records.Columns[0], records.Store(kind, []byte(value))), append(records.Lines, int64(i+1))
	}
	return &records
}

func specOf(t *testing.T, mappingYAML string) dataset.Spec {
	spec, err := dataset.Parse([]byte("mapping: " + mappingYAML))
	require.NoError(t, err)
	return spec
}

func TestFitRenamesOnlyWhatNeedsATransform(t *testing.T) {
	for name, c := range map[string]struct {
		column, wantName, wantFormat string
		release                      pinot.Capabilities
		records                      *batch.Records
	}{
		"milliseconds":    {"type: TIMESTAMP", "v", "epoch_millis", oldPinot, fieldOf(batch.NumberCell, "1700000000000")},
		"seconds":         {"type: TIMESTAMP", "v_utc", "epoch_seconds", newPinot, fieldOf(batch.NumberCell, "1700000000", "1700000000.5")},
		"ISO on 1.x":      {"type: TIMESTAMP", "v", "", newPinot, fieldOf(batch.StringCell, "2024-01-01T10:00:00.5+02:00")},
		"ISO on 0.11":     {"type: TIMESTAMP", "v_utc", "", oldPinot, fieldOf(batch.StringCell, "2024-01-01T10:00:00Z")},
		"no offset":       {"type: TIMESTAMP", "v_utc", "", newPinot, fieldOf(batch.StringCell, "2024-01-01 10:00:00")},
		"month first":     {"type: TIMESTAMP, date_order: mdy", "v_utc", "MM/dd/yyyy HH:mm", newPinot, fieldOf(batch.TextCell, "03/03/2024 10:00", "03/04/2024 11:00")},
		"plain numbers":   {"type: LONG", "v", "", oldPinot, fieldOf(batch.TextCell, "1", "not a number")},
		"grouped numbers": {"type: LONG", "v_value", "", oldPinot, fieldOf(batch.TextCell, "1,000", "7")},
		"blanks":          {"type: DOUBLE", "v_value", "", oldPinot, fieldOf(batch.StringCell, "1.5", "")},
		"true and false":  {"type: BOOLEAN", "v", "", oldPinot, fieldOf(batch.BoolCell, "true", "false")},
		"yes and no":      {"type: BOOLEAN", "v_value", "", oldPinot, fieldOf(batch.TextCell, "yes", "no")},
		"a default":       {"type: STRING, default: none", "v_value", "", newPinot, fieldOf(batch.StringCell, "a")},
	} {
		t.Run(name, func(t *testing.T) {
			spec := specOf(t, "{columns: [{name: v, source: v, "+c.column+"}]}")
			for _, fitting := range mapping.Fit(spec, c.records, c.release) {
				spec.Mapping.Columns[0] = fitting.After
			}
			assert.Equal(t, []string{c.wantName, c.wantFormat}, []string{spec.Mapping.Columns[0].Name, spec.Mapping.Columns[0].TimeFormat})
			translation, err := mapping.Translate(spec, c.release)
			require.NoError(t, err)
			assert.NoError(t, translation.Check(c.records))
			assert.Equal(t, c.wantName != "v", len(translation.Transforms) == 1)
		})
	}
}

func TestWhatPinotCannotExpressIsRefusedWithAWayOut(t *testing.T) {
	for name, c := range map[string]struct {
		mapping, field, words string
		records               *batch.Records
	}{
		"a file's name":      {`{columns: [{name: a, from_path: x, type: STRING}]}`, "columns[0].from_path", "give it an expression", nil},
		"serial dates":       {`{columns: [{name: a, source: v, type: TIMESTAMP, time_format: spreadsheet_serial}]}`, "columns[0].time_format", "derive the time", nil},
		"a newer function":   {`{columns: [{name: v, type: STRING}, {name: a, expression: "coalesce(v, 'x')"}]}`, "columns[1].expression", "uses coalesce", nil},
		"its own field":      {`{columns: [{name: v, type: STRING, drop: true}, {name: v, expression: upper(v)}]}`, "columns[1].name", "such as v_2", nil},
		"an unread namesake": {`{columns: [{name: v, source: w, type: STRING}]}`, "columns[0].name", "field named v", fieldOf(batch.StringCell, "a")},
		"another spelling":   {`{columns: [{name: a, source: V, type: STRING}]}`, "columns[0].source", "exact name", fieldOf(batch.StringCell, "a")},
		"a respelled number": {`{columns: [{name: v, type: STRING}]}`, "columns[0].type", `"1.50"`, fieldOf(batch.NumberCell, "1.5", "1.50")},
		"too many digits":    {`{columns: [{name: v, type: BIG_DECIMAL}]}`, "columns[0].type", "STRING", fieldOf(batch.NumberCell, "0.12345678901234567890")},
		"a skipped hour":     {`{time_zone: Europe/Berlin, columns: [{name: a, source: v, type: TIMESTAMP}]}`, "columns[0].type", "02:30", fieldOf(batch.TextCell, "2024-10-27 02:31:00", "2024-03-31 02:30:00")},
		"a null under OR":    {`{filter: v > 1 OR v < 0, columns: [{name: v, type: LONG}]}`, "columns[0].default", "default", fieldOf(batch.NullCell, "")},
		"a whole object":     {`{flatten: [w], columns: [{name: v, type: JSON}]}`, "columns[0].source", "Flatten it too", fieldOf(batch.ObjectCell, `{"a":1}`)},
		"JSON in text":       {`{flatten: [v], columns: [{name: a, source: v.a, type: LONG}]}`, "flatten", "jsonPathString", fieldOf(batch.StringCell, `{"a":1}`)},
	} {
		t.Run(name, func(t *testing.T) {
			translation, err := mapping.Translate(specOf(t, c.mapping), oldPinot)
			if c.records != nil {
				require.NoError(t, err)
				err = translation.Check(c.records)
			}
			faults := problem.All(err)
			require.Len(t, faults, 1)
			assert.Equal(t, "mapping."+c.field, faults[0].Field)
			assert.Contains(t, faults[0].Message, c.words)
		})
	}
}
