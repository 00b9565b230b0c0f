package arrowrows

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/problem"
)

func TestRescaleKeepsTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n, stored, wanted := (random.Int64N(2001)-1000)*[]int64{1, 1000}[random.IntN(2)], random.IntN(12)-3, random.IntN(8)-1
		text := string(Rescale(strconv.AppendInt([]byte("0."), n, 10), 2, stored, wanted)[2:])
		require.True(t, json.Valid([]byte(text)), text)
		want, _ := new(big.Rat).SetString(strconv.FormatInt(n, 10) + "e" + strconv.Itoa(-stored))
		got, _ := new(big.Rat).SetString(text)
		require.Zero(t, want.Cmp(got), "%d at scale %d became %s", n, stored, text)
		_, fraction, _ := strings.Cut(text, ".")
		require.True(t, len(fraction) == max(wanted, 0) || len(fraction) > wanted && !strings.HasSuffix(fraction, "0"), "%s at scale %d", text, wanted)
	}
}

func TestNamesAreNeitherEmptyNorRepeated(t *testing.T) {
	number := Type{Class: Decimal}
	var names []string
	var cursors []bool
	for _, column := range Describe([]Column{{Name: "id", Type: number}, {Name: "id", Type: number}, {Name: "id_2", Type: number}, {}}) {
		names, cursors = append(names, column.Name), append(cursors, column.CanBeCursor)
	}
	assert.Equal(t, []string{"id", "id_3", "id_2", "column_4"}, names)
	assert.Equal(t, []bool{true, false, true, false}, cursors)
}

func numbers(allocator memory.Allocator, count int) arrow.RecordBatch {
	builder := array.NewRecordBuilder(allocator, arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil))
	defer builder.Release()
	builder.Field(0).(*array.Int64Builder).AppendValues(make([]int64, count), nil)
	return builder.NewRecordBatch()
}

func TestReadingAheadIsBoundedAndCloseFreesAll(t *testing.T) {
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	var made atomic.Int32
	parts := make([]Part, 50)
	for i := range parts {
		parts[i] = func(_ context.Context, emit func(arrow.RecordBatch) error) (err error) {
			for err == nil {
				made.Add(1)
				rows := numbers(allocator, 100*batchRows)
				err = emit(rows)
				rows.Release()
			}
			return err
		}
	}
	rows := Read(t.Context(), []Column{{Name: "n", Type: Type{Class: Decimal, Scale: 2}}}, parts, nil)
	var records batch.Records
	require.NoError(t, rows.Next(&records))
	assert.Equal(t, batchRows, records.Len())
	assert.Less(t, testing.AllocsPerRun(50, func() { _ = rows.Next(&records) }), 10.0, "nothing is allocated per row")
	require.NoError(t, rows.Close())
	assert.LessOrEqual(t, int(made.Load()), Parallel+1)
	allocator.AssertSize(t, 0)
}

func TestTheEndOfRows(t *testing.T) {
	columns, broken := []Column{{Name: "n", Type: Type{Class: Instant, Scale: 99}}}, errors.New("broken")
	var records batch.Records

	empty := Read(t.Context(), columns, nil, nil)
	require.NoError(t, empty.Next(&records))
	assert.Equal(t, []batch.Field{{Name: "n", Type: batch.Timestamp}}, records.Fields)
	assert.ErrorIs(t, empty.Next(&records), io.EOF)

	failing := Read(t.Context(), columns, []Part{func(context.Context, func(arrow.RecordBatch) error) error { return broken }}, nil)
	assert.ErrorIs(t, failing.Next(&records), broken)

	unreadable := Read(t.Context(), columns, []Part{func(_ context.Context, emit func(arrow.RecordBatch) error) error {
		return emit(numbers(memory.DefaultAllocator, 1))
	}}, nil)
	assert.Equal(t, problem.BadInput, problem.CodeOf(unreadable.Next(&records)))
	assert.NoError(t, errors.Join(empty.Close(), failing.Close(), unreadable.Close()))
}

func FuzzAppendJSON(f *testing.F) {
	for _, seed := range []string{`{"a b": [undefined, -Infinity, 1.10]}`, `"\ud800"`, `"\`, "1 2", "null", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, kind := AppendJSON([]byte("["), text, Variant)
		require.True(t, utf8.Valid(out))
		nested := append(Nest(out, 1, kind), ']')
		require.True(t, json.Valid(nested) || len(text) > 10000, "%s", nested)
	})
}
