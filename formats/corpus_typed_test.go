package formats_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/formats"
	"decant/testenv/corpus"
)

func corpusFile(t *testing.T, elements ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(corpus.Path(t, elements...))
	require.NoError(t, err)
	return data
}

// declared returns the Type that an Arrow or Avro type calls for, or "" when it is not a plain one.
func declared(name string) batch.Type {
	name, _, _ = strings.Cut(strings.NewReplacer("(", "[").Replace(strings.Trim(name, `"`)), "[")
	return map[string]batch.Type{
		"int8": batch.Int, "int16": batch.Int, "int32": batch.Int, "int": batch.Int, "int64": batch.Long, "long": batch.Long,
		"halffloat": batch.Float, "float": batch.Float, "double": batch.Double, "bool": batch.Boolean, "string": batch.String,
		"binary": batch.Bytes, "fixed_size_binary": batch.Bytes, "decimal128": batch.BigDecimal, "timestamp": batch.Timestamp,
	}[name]
}

func TestCorpusParquetAndAvro(t *testing.T) {
	for _, folder := range []string{"parquet-testing", "avro"} {
		var files []struct {
			File, Values string
			Rows         int
			Columns      []string
			Types        []json.RawMessage
		}
		require.NoError(t, json.Unmarshal(corpusFile(t, folder, "expected.json"), &files))
		require.NotEmpty(t, files)
		for _, want := range files {
			t.Run(want.File, func(t *testing.T) {
				got := read(t, corpusFile(t, folder, want.File), formats.Options{})
				require.Equal(t, want.Columns, got.names())
				require.Len(t, got.rows, want.Rows)
				for i, name := range want.Types {
					if typ := declared(string(name)); typ != "" {
						assert.Equal(t, typ, got.fields[i].Type, want.Columns[i])
					}
				}
				if want.Values != "" {
					assert.Equal(t, expectedValues(t, folder, want.Values, want.Columns), got.rows)
				}
			})
		}
	}
}

func expectedValues(t *testing.T, folder, name string, columns []string) (rows [][]string) {
	t.Helper()
	data := corpusFile(t, folder, name)
	if filepath.Ext(name) == ".csv" {
		rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		require.NoError(t, err)
		for _, row := range rows {
			for i := range row {
				if row[i] == "" {
					row[i] = null
				}
			}
		}
		return rows[1:]
	}
	for line := range bytes.Lines(data) {
		var record map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(line, &record))
		var row []string
		for _, column := range columns {
			row = append(row, strings.Trim(string(record[column]), `"`))
		}
		rows = append(rows, row)
	}
	return rows
}

// The rows here agree with pyarrow, fastavro and openpyxl.
func TestCorpusFirstRows(t *testing.T) {
	for name, want := range map[string]string{
		"parquet-testing/nullable.impala.parquet":             `1¦[1,2,3]¦[[1,2],[3,4]]¦{"k1":1,"k2":100}¦[{"k1":1}]¦{"A":1,"b":[1],"C":{"d":[[{"E":10,"F":"aaa"},{"E":-10,"F":"bbb"}],[{"E":11,"F":"c"}]]},"g":{"foo":{"H":{"i":[1.1]}}}}`,
		"parquet-testing/nested_maps.snappy.parquet":          `{"a":{"1":true,"2":false}}¦1¦1`,
		"parquet-testing/map_no_value.parquet":                `{"1":null,"2":null,"3":null}¦[1,2,3]¦[1,2,3]`,
		"parquet-testing/repeated_no_annotation.parquet":      `1¦<null>`,
		"parquet-testing/fixed_length_decimal_legacy.parquet": `1.00`,
		"parquet-testing/int96_from_spark.parquet":            `2024-01-01T20:34:56.123456Z`,
		"parquet-testing/datapage_v2.snappy.parquet":          `abc¦1¦2¦true¦[1,2,3]`,
		"parquet-testing/nulls.snappy.parquet":                `{"b_c_int":null}`,
		"avro/withUnion.avro":                                 `textValue¦<null>`,
		"xlsx-readxl/iris-excel-xlsx.xlsx":                    `5.1¦3.5¦1.4¦0.2¦setosa`,
		"xlsx-readxl/datetime-rounding.xlsx":                  `2016-04-28T11:30:00¦2016-04-28 11:30:00`,
	} {
		assert.Equal(t, want, strings.Join(read(t, corpusFile(t, name), formats.Options{}).rows[0], "¦"), name)
	}
}

func TestCorpusExcel(t *testing.T) {
	var files []struct {
		File   string
		Sheets []struct {
			Name          string
			FirstRow      int64 `json:"first_row"`
			Rows, Columns int64
		}
	}
	require.NoError(t, json.Unmarshal(corpusFile(t, "xlsx-readxl", "expected.json"), &files))
	require.NotEmpty(t, files)
	for _, file := range files {
		for _, want := range file.Sheets {
			t.Run(file.File+"/"+want.Name, func(t *testing.T) {
				data := corpusFile(t, "xlsx-readxl", file.File)
				box, err := tryRead(t, data, formats.Options{Sheet: want.Name, Header: new(false), SkipLines: new(0)})
				if want.Rows == 0 {
					require.ErrorContains(t, err, "has no rows")
					return
				}
				require.NoError(t, err)
				lastRow := want.FirstRow + want.Rows - 1
				assert.Equal(t, []int64{want.FirstRow, lastRow, want.Columns}, []int64{box.lines[0], box.lines[len(box.lines)-1], int64(len(box.fields))})

				// Left to detection, every row is a record, the header, or listed as skipped.
				got := read(t, data, formats.Options{Sheet: want.Name})
				accounted := int64(len(got.rows)) + got.info.SkippedCount
				if !got.fields[0].Unnamed {
					accounted++
				}
				assert.Equal(t, lastRow, accounted)
				assert.Empty(t, got.faults)
			})
		}
	}
}

func TestCorpusORCIsRefusedByName(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(corpus.Path(t, "orc"), "*.orc"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		_, err := tryRead(t, corpusFile(t, "orc", filepath.Base(path)), formats.Options{})
		require.ErrorContains(t, err, "it is an ORC file", path)
	}
}
