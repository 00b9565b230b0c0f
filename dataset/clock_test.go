package dataset_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/pinot/segment"
)

// instantOf returns "" for a format or a value that cannot be read.
func instantOf(t batch.Type, format, value string) string {
	clock, err := dataset.Column{Name: "at", Type: t, Declared: dataset.Declared{Format: format}}.Clock()
	v := &batch.Vector{Type: t}
	if err != nil || !segment.AddSpelled(v, value) {
		return ""
	}
	v.EndRow()
	if instants := clock.Instants(v, new(batch.Vector)); !instants.Nulls[0] {
		return instants.Format(0)
	}
	return ""
}

func TestAClockReadsPinotsTimeFormats(t *testing.T) {
	const day = "2024-01-02T00:00:00Z"
	for _, c := range [][4]string{
		{"INT", "1:DAYS:EPOCH", "19724", day},
		{"INT", "5:MINUTES:EPOCH", "5680512", day},
		{"INT", "EPOCH|MINUTES|5", "5680512", day},
		{"STRING", "EPOCH|SECONDS", "1704153600", day},
		{"LONG", "EPOCH", "1704153600000", day},
		{"LONG", "1:MILLISECONDS:TIMESTAMP", "1704153600000", day},
		{"LONG", "1:MICROSECONDS:EPOCH", "1704153600000999", day},
		{"STRING", "1:HOURS:SIMPLE_DATE_FORMAT:yyyy-MM-dd HH:mm tz(Europe/Berlin)", "2024-01-02 01:00", day},
		{"LONG", "SIMPLE_DATE_FORMAT|yyyyMMddHH", "2024010200", day},
		{"INT", "SIMPLE_DATE_FORMAT|yyyyMMdd", "20240230", ""},
		{"LONG", "1:DAYS:EPOCH", "9223372036854775807", ""},
		{"INT", "1:WEEKS:EPOCH", "2817", ""},
		{"INT", "0:DAYS:EPOCH", "1", ""},
		{"DOUBLE", "1:DAYS:EPOCH", "19724", ""},
		{"STRING", "SIMPLE_DATE_FORMAT|yyyyMMdd|Nowhere/Town", "20240102", ""},
	} {
		assert.Equal(t, c[3], instantOf(batch.Type(c[0]), c[1], c[2]), c)
	}
}

func FuzzClock(f *testing.F) {
	f.Add(uint8(1), "5:MINUTES:EPOCH", "5680512")
	f.Add(uint8(0), "SIMPLE_DATE_FORMAT|yyyy-MM-dd|UTC", "2024-01-02")
	f.Add(uint8(5), "EPOCH", "-1.5E+3")
	f.Fuzz(func(t *testing.T, kind uint8, format, value string) {
		dataType := batch.Types()[int(kind)%len(batch.Types())]
		if instant := instantOf(dataType, format, value); instant != "" {
			require.Contains(t, []batch.Type{batch.Int, batch.Long, batch.String, batch.Timestamp}, dataType)
		}
	})
}
