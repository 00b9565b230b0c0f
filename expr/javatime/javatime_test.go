package javatime_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/expr/javatime"
)

func compile(t testing.TB, source string) *javatime.Pattern {
	t.Helper()
	pattern, err := javatime.Compile(source)
	require.NoError(t, err, source)
	return pattern
}

func TestR17UnquotedTIsRefusedWithItsRepair(t *testing.T) {
	_, err := javatime.Compile("yyyy-MM-ddTHH:mm:ss")
	assert.EqualError(t, err, "The letter T means nothing in a time pattern, so it needs quotes; write yyyy-MM-dd'T'HH:mm:ss")
}

func TestR18PackedDigits(t *testing.T) {
	got, ok := compile(t, "yyyyMMddHH").Parse([]byte("2023042615"), nil)
	require.True(t, ok)
	assert.Equal(t, time.Date(2023, 4, 26, 15, 0, 0, 0, time.UTC), got)
}

func TestSlipsAreRepaired(t *testing.T) {
	for source, want := range map[string]struct {
		offset int
		repair string
	}{
		"yyyy-mm-dd":                   {5, "yyyy-MM-dd"},
		"mm/dd/yyyy HH:mm":             {0, "MM/dd/yyyy HH:mm"},
		"YYYY-MM-DD":                   {8, "YYYY-MM-dd"},
		"yyyy-MM-dd HH:MM:SS":          {14, "yyyy-MM-dd HH:mm:ss"},
		"yyyymmddhhmmss":               {4, "yyyyMMddHHmmss"},
		"yyyyMMddHHMM":                 {10, "yyyyMMddHHmm"},
		"yyyy-MM-dd hh:mm":             {11, "yyyy-MM-dd HH:mm"},
		"YYYY-MM-DDThh:mm:ss.sssXXX":   {10, "YYYY-MM-dd'T'HH:mm:ss.SSSZZ"},
		"xxxx-MM-dd":                   {0, "yyyy-MM-dd"},
		"yyyy-Www":                     {5, "xxxx-'W'ww"},
		"%Y-%m-%dT%H:%M:%S":            {0, "yyyy-MM-dd'T'HH:mm:ss"},
		"yyyy-MM-dd HH:mm UTC":         {17, "yyyy-MM-dd HH:mm 'UTC'"},
		"yyyy年MM月dd日 h:mm tt":          {17, "yyyy年MM月dd日 h:mm a"},
		"yyyy-MM-dd'T":                 {10, ""},
		"EEE":                          {0, ""},
		"":                             {0, ""},
		strings.Repeat("yyyy-MM ", 26): {200, ""},
	} {
		_, err := javatime.Compile(source)
		var refused *javatime.Error
		if assert.ErrorAs(t, err, &refused, source) {
			assert.Equal(t, want.offset, refused.Offset, source)
			assert.Equal(t, want.repair, refused.Repair, source)
		}
	}
}

func TestWarnings(t *testing.T) {
	assert.Empty(t, compile(t, "yyyy-MM-dd HH:mm").Warnings())
	assert.Contains(t, compile(t, "YYYY-MM-dd").Warnings()[0], "week-based year")
	assert.Contains(t, compile(t, "dd/MM/yy").Warnings()[0], "Two-digit years")
	assert.Contains(t, compile(t, "MMM d").Warnings()[0], "falls in 2000")
	clock, err := javatime.CompileForWriting("h:mm")
	require.NoError(t, err)
	assert.Contains(t, clock.Warnings()[0], "12-hour clock")
}

func TestParse(t *testing.T) {
	paris, ok := javatime.Zone("Europe/Paris")
	require.True(t, ok)
	for _, c := range [][3]string{
		{"MM/dd/yyyy", "4/6/2023", "2023-04-05T22:00:00Z"},
		{"d MMM yyyy h:mm a", "26 APRIL 2023 12:05 am", "2023-04-25T22:05:00Z"},
		{"dd.MM.yy", "01.02.20", "2020-01-31T23:00:00Z"},
		{"dd.MM.yy", "01.02.1920", "1920-02-01T00:00:00Z"},
		{"yyyy-MM-dd'T'HH:mm:ss.SSSSSSZ", "2023-04-26T15:04:05.1234Z", "2023-04-26T15:04:05.1234Z"},
		{"yyyy-MM-dd HH:mmZ", "2023-04-26 15:00-03:30", "2023-04-26T18:30:00Z"},
		{"EEE, dd MMM yyyy HH:mm z", "Wed, 26 Apr 2023 15:00 PDT", "2023-04-26T22:00:00Z"},
		{"yyyy-MM-dd ZZZ", "2023-04-26 Asia/Tokyo", "2023-04-25T15:00:00Z"},
		{"xxxx-'W'ww-e", "2020-W53-5", "2020-12-31T23:00:00Z"},
		{"yyyy-MM-dd HH:mm", "2023-10-29 02:30", "2023-10-29T00:30:00Z"}, // the earlier of two
		{"yyyy-MM-dd HH:mm", "2023-03-26 02:30", ""},                     // skipped
		{"yyyy-MM-dd", "2023-02-29", ""},
		{"yyyy-MM-dd", "23-04-26", ""},
		{"yyyy-MM-dd", "2023-04-26 ", ""},
		{"yyyy-MM-dd", "2023-04", ""},
		{"yyyyMMddHH", "202304261", ""},
		{"yyyy-DDD", "2023-366", ""},
		{"xxxx-'W'ww", "2023-W53", ""},
		{"EEE yyyy-MM-dd", "Mon 2023-04-26", ""},
		{"HH:mm a", "15:00 AM", ""},
		{"HH:mm", "24:00", ""},
		{"yyyy-MM-dd ZZZ", "2023-04-26 Nowhere", ""},
	} {
		got, ok := compile(t, c[0]).Parse([]byte(c[1]), paris)
		if assert.Equal(t, c[2] != "", ok, c) && ok {
			assert.Equal(t, c[2], got.Format(time.RFC3339Nano), c)
		}
	}
}

func TestZoneTakesNothingFromTheMachine(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "Europe", "+5", "+24:00", "Europe/../UTC"} {
		_, ok := javatime.Zone(name)
		assert.False(t, ok, name)
	}
}

func TestAgreesWithGoAndReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zone, _ := javatime.Zone("America/St_Johns")
	pattern := compile(t, "EEEE yyyy MMM dd DDD hh:mm:ss.SSS a ZZ")
	for range 2000 {
		instant := time.UnixMilli(random.Int64N(4e12)).In(zone)
		text := pattern.Append(nil, instant)
		require.Equal(t, instant.Format("Monday 2006 Jan 02 002 03:04:05.000 PM -07:00"), string(text))
		back, ok := pattern.Parse(text, nil)
		require.True(t, ok && back.Equal(instant), "%s", text)
	}
}

func TestParseAndAppendDoNotAllocate(t *testing.T) {
	zone, _ := javatime.Zone("Europe/Paris")
	pattern, text, buffer := compile(t, "EEE d MMMM yyyy HH:mm:ss.SSS"), []byte("Wed 26 April 2023 15:04:05.678"), make([]byte, 0, 64)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		instant, _ := pattern.Parse(text, zone)
		buffer = pattern.Append(buffer[:0], instant.In(zone))
	}))
	assert.Equal(t, text, buffer)
}

func FuzzPattern(f *testing.F) {
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "2023-04-26T15:04:05.678+02:00")
	f.Add("YYYY-MM-DDThh:mm", "2023")
	f.Add("EEE MMM d h a z xxxx ww ZZZ", "Wed Apr 26 3 PM UTC 2023 17 UTC")
	f.Fuzz(func(t *testing.T, source, text string) {
		pattern, err := javatime.Compile(source)
		if err != nil {
			var refused *javatime.Error
			require.ErrorAs(t, err, &refused)
			require.LessOrEqual(t, refused.Offset, utf8.RuneCountInString(source))
			if refused.Repair != "" {
				compile(t, refused.Repair)
			}
			return
		}
		instant, _ := pattern.Parse([]byte(text), nil)
		require.NotEmpty(t, pattern.Append(nil, instant))
	})
}

func BenchmarkParse(b *testing.B) {
	pattern, text := compile(b, "yyyy-MM-dd HH:mm:ss"), []byte("2023-04-26 15:04:05")
	b.ReportAllocs()
	for b.Loop() {
		pattern.Parse(text, nil)
	}
}
