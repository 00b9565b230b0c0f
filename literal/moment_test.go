package literal_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/literal"
)

func spell(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }

func settled(text string) string {
	var m literal.Moment
	if !m.Scan([]byte(text)) {
		return ""
	}
	if millis, ok := m.Settled(); ok {
		return spell(millis)
	}
	return ""
}

func TestScanMoment(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2023-04-26T00:00:00Z": {
			"2023-04-26", "2023/04/26", "2023.4.26", "2023-04-26 12:00AM", "2023-04-26T00:00:00Z", "26/04/2023", "4/26/2023", "26.04.2023",
			"26 Apr 2023", "26-APR-23", "26APR2023", "April 26, 2023", "Apr. 26th, 2023", "Wednesday, April 26, 2023", "2023-Apr-26",
			"2023年4月26日", "2023-04-25 24:00:00", "20230426T000000Z",
		},
		"2023-04-26T13:05:09Z": {
			"2023-04-26T13:05:09Z", "2023-04-26T13:05:09.000Z", "2023-04-26 13:05:09", "2023-04-26T18:35:09+05:30", "2023-04-26 14:05:09+0100", "2023-04-26 06:05:09-07", "4/26/2023 1:05:09 PM",
			"4/26/2023, 1:05:09\u202fp.m.", "Wed, 26 Apr 2023 13:05:09 GMT", "26/Apr/2023:15:05:09 +0200", "Wed Apr 26 13:05:09 UTC 2023",
			"Wed Apr 26 13:05:09 2023", "2023-04-26 13:05:09 +0000 UTC", "2023-04-26T15:05:09+02:00[Europe/Oslo]", "2023-04-26 09:05:09 EDT",
			"Wed Apr 26 2023 15:05:09 GMT+0200 (Central European Summer Time)", "April 26, 2023 at 1:05:09 PM",
		},
		"2024-02-29T12:00:00.123Z": {"2024-02-29T12:00:00.123Z", "2024-02-29 12:00:00.123", "2024-02-29T12:00:00,123456789012Z", "2/29/2024 12:00:00.1239 PM"},
		"": {
			"03/04/2023", "2023-02-29", "2023-13-01", "2023-04-26 25:00", "2023-04-26 13:00 PM", "2023-04-26 10", "2023-04-26x", "2023-04",
			"1.2.10", "10.0.0.1", "555-12-1234", "May 2023", "Marching 4, 2023", "2023-04-26 10:00 CST", "0000-00-00", "2023-04-261",
			"2023-04-26T25:00:00Z", "2023-04-26T10:00:00.12xZ",
		},
	} {
		for _, text := range spellings {
			assert.Equal(t, want, settled(text), text)
		}
	}
}

func TestMomentAgreesWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	layouts := []string{time.RFC3339Nano, "2006-01-02 15:04:05.000 -0700", "Jan 2, 2006 3:04:05.000 PM -07:00", "2 January 2006 15:04:05.000Z07:00"}
	for range 20_000 {
		millis := time.Date(2, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() + random.Int64N(9990*365*literal.MillisPerDay)
		zone := time.FixedZone("", (random.IntN(96)-48)*900)
		text := time.UnixMilli(millis).In(zone).Format(layouts[random.IntN(len(layouts))])
		require.Equal(t, spell(millis), settled(text), text)
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]string{
		"19473": "2023-04-26T00:00:00Z", "45042.5": "2023-04-26T12:00:00Z", "20230426": "2023-04-26T00:00:00Z",
		"1682467200": "2023-04-26T00:00:00Z", "1682467200000": "2023-04-26T00:00:00Z", "1682467200000000": "2023-04-26T00:00:00Z",
		"1682467200000000000": "2023-04-26T00:00:00Z", "1.682467200123E9": "2023-04-26T00:00:00.123Z", "20230426131415": "2023-04-26T13:14:15Z",
	} {
		var n literal.Number
		require.True(t, n.Scan([]byte(text), '.'))
		whole, _ := n.Truncated()
		millis, cut, ok := literal.UnitBySize(whole).FromNumber(&n)
		assert.True(t, ok && !cut, text)
		assert.Equal(t, want, spell(millis), text)
	}
	millis, cut, _ := literal.Nanos.FromWhole(-1)
	assert.True(t, cut && millis == -1, "a cut goes towards the past")
	_, _, ok := literal.Seconds.FromWhole(1682467200000)
	assert.False(t, ok, "the year 55000")
}

func TestInZoneAcrossClockChanges(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, c := range []struct {
		wall, want string
		doubtful   bool
	}{
		{"2023-03-26T01:30:00Z", "2023-03-26T00:30:00Z", false}, {"2023-03-26T02:30:00Z", "2023-03-26T01:30:00Z", true},
		{"2023-03-26T03:30:00Z", "2023-03-26T01:30:00Z", false}, {"2023-10-29T02:30:00Z", "2023-10-29T00:30:00Z", true},
	} {
		wall, err := time.Parse(time.RFC3339, c.wall)
		require.NoError(t, err)
		millis, doubtful := literal.InZone(wall.UnixMilli(), berlin)
		assert.Equal(t, c.want, spell(millis))
		assert.Equal(t, c.doubtful, doubtful, c.wall)
	}
}

// FuzzMoment also requires the same instant as package time wherever that reads the text.
func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"2023-04-26T00:00:00.5+05:30", "Wed Apr 26 13:05:09 UTC 2023", "1/2/03 4pm", "2023年4月26日"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := settled(text)
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && got != "" {
			require.Equal(t, spell(want.UnixMilli()), got)
		}
	})
}
