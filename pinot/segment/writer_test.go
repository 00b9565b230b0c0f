package segment_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/pinot/segment"
	"decant/problem"
)

// unpack reads an archive as a single gzip member, with the standard library.
func unpack(t testing.TB, archive []byte) (paths []string, files map[string]string) {
	rest := bytes.NewReader(archive)
	member, err := gzip.NewReader(rest)
	require.NoError(t, err)
	member.Multistream(false)
	plain, err := io.ReadAll(member)
	require.NoError(t, err)
	require.Zero(t, rest.Len())

	files = map[string]string{}
	entries := tar.NewReader(bytes.NewReader(plain))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return paths, files
		}
		require.NoError(t, err)
		paths, files[header.FileInfo().Name()] = append(paths, header.Name), string(must(io.ReadAll(entries)))
	}
}

func metadataOf(t *testing.T, columns ...column) string {
	var archive bytes.Buffer
	writeAll(t, new(segment.Writer), &archive, columns...)
	_, files := unpack(t, archive.Bytes())
	return files["metadata.properties"]
}

func TestArchiveIsOneGzipMemberWithFoldersFirst(t *testing.T) {
	var archive bytes.Buffer
	summary := writeAll(t, new(segment.Writer), &archive, eventColumns(20_000)...)
	paths, _ := unpack(t, archive.Bytes())
	assert.Equal(t, []string{
		"events_0/", "events_0/v3/", "events_0/v3/creation.meta", "events_0/v3/index_map", "events_0/v3/metadata.properties", "events_0/v3/columns.psf",
	}, paths)
	assert.EqualValues(t, archive.Len(), summary.Bytes)
	assert.EqualValues(t, 20_000, summary.Rows)
}

func TestCRCFollowsOnlyTheContent(t *testing.T) {
	var w segment.Writer
	crc := func(values ...string) int64 {
		return writeAll(t, &w, io.Discard, column{segment.Column{Name: "c"}, vectorOf(batch.String, values...)}).CRC
	}
	first := crc("b", "a", "c")
	writeAll(t, &w, io.Discard, eventColumns(3000)...)
	assert.Equal(t, first, crc("b", "a", "c"))
	assert.NotEqual(t, first, crc("c", "a", "b"))
}

func TestSummaryCountsNaNAsNullAndLeavesTheVector(t *testing.T) {
	var w segment.Writer
	w.Start(segment.Meta{Name: "s", Table: "t", TimeColumn: "at"})
	ratios := vectorOf(batch.Double, "NaN", null, "1")
	require.NoError(t, w.Add(segment.Column{Name: "ratio"}, ratios))
	require.NoError(t, w.Add(segment.Column{Name: "at", Role: segment.DateTime}, vectorOf(batch.Timestamp, "1700000000005", null, "1700000000001")))
	summary, err := w.Finish(io.Discard)
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{"ratio": 2, "at": 1}, summary.Nulls)
	assert.Equal(t, [2]int64{1700000000001, 1700000000005}, [2]int64{summary.StartTime, summary.EndTime})
	assert.Equal(t, []bool{false, true, false}, ratios.Nulls)
}

func TestSortOrderIsStableAndMakesASortedColumn(t *testing.T) {
	numbers := vectorOf(batch.Int, "3", null, "-1", "3", null, "-1")
	assert.Equal(t, []int32{1, 4, 2, 5, 0, 3}, segment.SortOrder(numbers))
	assert.Equal(t, []int32{2, 5, 1, 4, 0, 3}, segment.Column{Role: segment.Metric}.SortOrder(numbers))
	assert.Equal(t, []int32{3, 2, 1, 0}, segment.SortOrder(vectorOf(batch.String, "ｗ", "👍", null, "a")))
	assert.Empty(t, segment.SortOrder(vectorOf(batch.String)))

	c := segment.Column{Name: "c"}
	sorted, _ := sortedCopy(c, numbers, nil)
	assert.Contains(t, metadataOf(t, column{c, sorted}), "column.c.isSorted = true")
	assert.Contains(t, metadataOf(t, column{c, numbers}), "column.c.isSorted = false")
}

func TestBoundsAreWrittenOnlyWhenSafe(t *testing.T) {
	c := segment.Column{Name: "c"}
	safe := metadataOf(t, column{c, vectorOf(batch.String, "👍", "a b", "m,m")})
	assert.Contains(t, safe, "column.c.minValue = a b\ncolumn.c.maxValue = \\uD83D\\uDC4D\n")
	unsafe := metadataOf(t, column{c, vectorOf(batch.String, "a", "z,z")})
	assert.Contains(t, unsafe, "column.c.minMaxValueInvalid = true")
	assert.NotContains(t, unsafe, "minValue")
}

func TestWriterRefusesWhatPinotCannotServe(t *testing.T) {
	one := func(t batch.Type, value string) *batch.Vector { return vectorOf(t, value) }
	c, at := segment.Column{Name: "c"}, segment.Column{Name: "at", Role: segment.DateTime}
	for want, columns := range map[string][]column{
		"a list can hold only":         {{c, listsOf(batch.Boolean, []string{"1"})}},
		"only a dimension":             {{segment.Column{Name: "c", Role: segment.Metric}, listsOf(batch.Int, []string{"1"})}},
		"a metric must be a number":    {{segment.Column{Name: "c", Role: segment.Metric}, one(batch.String, "a")}},
		"must be a TIMESTAMP":          {{segment.Column{Name: "c", Role: segment.DateTime}, one(batch.Long, "1")}},
		"BIG_DECIMAL only as a metric": {{c, one(batch.BigDecimal, "1")}},
		"not one of Pinot's":           {{c, one("TEXT", "a")}},
		"not a decimal":                {{segment.Column{Name: "c", Role: segment.Metric}, one(batch.BigDecimal, "1e5")}},
		"at most 32767 places":         {{segment.Column{Name: "c", Role: segment.Metric}, one(batch.BigDecimal, "0."+strings.Repeat("1", 32768))}},
		"not UTF-8":                    {{c, one(batch.String, "\xff")}},
		"cannot load a column named":   {{segment.Column{Name: "a = b"}, one(batch.Int, "1")}},
		"added twice":                  {{c, one(batch.Int, "1")}, {c, one(batch.Int, "1")}},
		"has 2 rows":                   {{c, one(batch.Int, "1")}, {segment.Column{Name: "d"}, vectorOf(batch.Int, "1", "2")}},
		"has no rows":                  {{c, vectorOf(batch.Int)}},
		"holds 1970-12-31":             {{at, one(batch.Timestamp, strconv.FormatInt(segment.MinTime-1, 10))}},
		"holds 2071-01-01":             {{at, one(batch.Timestamp, strconv.FormatInt(segment.MaxTime+1, 10))}},
		"empty in every row":           {{at, one(batch.Timestamp, null)}},
		"time column at was not added": {{c, one(batch.Int, "1")}},
		"needs a column":               {},
	} {
		var w segment.Writer
		w.Start(segment.Meta{Name: "s", Table: "t", TimeColumn: "at"})
		for _, c := range columns {
			_ = w.Add(c.Column, c.Vector) // Finish must refuse even if this error is overlooked.
		}
		_, err := w.Finish(io.Discard)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, problem.Invalid, problem.CodeOf(segment.Check(c, batch.Bytes, true)))
}

func TestMetaCannotAddProperties(t *testing.T) {
	for _, meta := range []segment.Meta{
		{Name: "../s", Table: "t"},
		{Name: "s", Table: "t\nsegment.total.docs = 9"},
		{Name: "s", Table: "t", Custom: map[string]string{"k": "a,b"}},
		{Name: "s", Table: "t", Custom: map[string]string{"k": "${sys:user.home}"}},
		{Name: "s", Table: "t", Custom: map[string]string{"k = v": "a"}},
	} {
		var w segment.Writer
		w.Start(meta)
		require.NoError(t, w.Add(segment.Column{Name: "c"}, vectorOf(batch.Int, "1")))
		_, err := w.Finish(io.Discard)
		assert.Error(t, err, "%+v", meta)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestFinishReportsAFailedWriteAndRecovers(t *testing.T) {
	var w segment.Writer
	columns := eventColumns(20_000)
	writeAll(t, &w, io.Discard, columns...)
	_, err := w.Finish(fullDisk{})
	require.ErrorIs(t, err, io.ErrShortWrite)

	var archive bytes.Buffer
	writeAll(t, &w, &archive, columns...)
	_, files := unpack(t, archive.Bytes())
	assert.Contains(t, files["metadata.properties"], "segment.total.docs = 20000")
}
