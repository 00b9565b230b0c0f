package mapping_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/mapping"
)

// Most of the Mapper's behaviour is tested from files, in package ingest.

func recordsOf(kind batch.Kind, rows int, texts map[string]string) *batch.Records {
	records := &batch.Records{}
	for name, text := range texts {
		records.Widen(append(records.Fields, batch.Field{Name: name}))
		for range rows {
			last := len(records.Columns) - 1
			records.Columns[last] = append(records.Columns[last], records.Store(kind, []byte(text)))
		}
	}
	for row := range rows {
		records.Lines = append(records.Lines, int64(row+1))
	}
	return records
}

func TestAWarmMapperAllocatesNothingPerRow(t *testing.T) {
	texts := map[string]string{"INT": "-12", "DOUBLE": "19.99", "BOOLEAN": "true", "TIMESTAMP": "2023-04-26T10:00:00.123Z", "STRING": "text"}
	var spec dataset.Spec
	for name := range texts {
		spec.Mapping.Columns = append(spec.Mapping.Columns, dataset.Column{Name: name, Type: batch.Type(name)})
	}
	mapper, err := mapping.New(spec, time.Time{})
	require.NoError(t, err)
	records := recordsOf(batch.TextCell, 1000, texts)
	require.Equal(t, 1000, mapper.Apply("a", records).Rows())
	assert.Less(t, testing.AllocsPerRun(5, func() { mapper.Apply("a", records) }), 20.0)
}

// FuzzConvert requires any text to end as exactly one stored or rejected row, whatever the column's type.
func FuzzConvert(f *testing.F) {
	for _, seed := range []string{"1,234.5", "2023-04-26", `[1,"a",null]`, "1e400", "ff", "NaN", " ", "1;2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range batch.Types() {
			for _, split := range []string{"", ";"} {
				column := dataset.Column{Name: "x", Type: kind, Split: split, MultiValue: split != ""}
				mapper, err := mapping.New(dataset.Spec{Mapping: dataset.Mapping{Columns: []dataset.Column{column}}}, time.Time{})
				require.NoError(t, err)
				output := mapper.Apply("a", recordsOf(batch.TextCell, 2, map[string]string{"x": text}))
				require.Equal(t, 2, output.Rows()+len(output.Rejects))
				if !column.MultiValue {
					require.Equal(t, output.Rows(), output.Vectors[0].Values())
				}
			}
		}
	})
}
