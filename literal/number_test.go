package literal_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/literal"
)

func TestScanNumber(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ text, withPoint, withComma string }{
		{"12", "12", "12"}, {" -0.50 ", "-0.5", refused}, {"-0", "0", "0"}, {".5", "0.5", refused}, {"5.", "5", refused},
		{"1,234", "1234", "1.234"}, {"1.234", "1.234", "1234"}, {"0,234", refused, "0.234"},
		{"1,234.5", "1234.5", refused}, {"1.234,5", refused, "1234.5"}, {"1\u00a0234,5", refused, "1234.5"},
		{"1'234.5", "1234.5", refused}, {"12,34,567", "1234567", refused}, {"1,23", refused, "1.23"}, {"1,2345", refused, "1.2345"},
		{"1,234 567", refused, refused}, {"1.2.3", refused, refused}, {"1.5e3", "1500", refused}, {"1,5E-3", refused, "0.0015"},
		{"(7.25)", "-7.25", refused}, {"7.25-", "-7.25", refused}, {"18-", refused, refused}, {"−7", "-7", "-7"},
		{"-$5", "-5", "-5"}, {"$-5", "-5", "-5"}, {"($1,200.00)", "-1200", refused}, {"5,20 €", refused, "5.2"}, {"12%", "12", "12"},
		{"123456789012345678901234.5", "123456789012345678901234.5", refused},
		{"1e99999", refused, refused}, {"1e", refused, refused}, {"-", refused, refused}, {"", refused, refused}, {"0x10", refused, refused},
	} {
		for mark, want := range map[byte]string{'.': c.withPoint, ',': c.withComma} {
			var n literal.Number
			got := refused
			if n.Scan([]byte(c.text), mark) {
				got = string(n.AppendPlain(nil))
			}
			assert.Equal(t, want, got, "%q with %c", c.text, mark)
		}
	}
}

func TestIntStopsAt64Bits(t *testing.T) {
	for text, want := range map[string]bool{
		"9223372036854775807": true, "-9223372036854775808": true, "9223372036854775808": false, "-9223372036854775809": false,
		"9e18": true, "1e19": false, "99999999999999999999": false, "1.5": false,
	} {
		var n literal.Number
		require.True(t, n.Scan([]byte(text), '.'))
		_, fits := n.Int()
		assert.Equal(t, want, fits, text)
	}
}

func TestFloatKnowsWhenDigitsAreLost(t *testing.T) {
	for text, want := range map[string]bool{
		"19.99": true, "0.30000000000000004": true, "0.10000000000000001": true, "1.000000000000000056e-01": true,
		"99999999999999.99": false, "1234567890123456.75": false, "9007199254740993": false, "1e-400": false, "1e400": false,
	} {
		var n literal.Number
		require.True(t, n.Scan([]byte(text), '.'))
		_, exact := n.Float(64)
		assert.Equal(t, want, exact, text)
	}
}

func TestEveryFloatSurvivesItsOwnSpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var n literal.Number
	for range 20_000 {
		want := math.Float64frombits(random.Uint64())
		if math.IsNaN(want) || math.IsInf(want, 0) {
			continue
		}
		require.True(t, n.Scan(strconv.AppendFloat(nil, want, "efg"[random.IntN(3)], -1, 64), '.'))
		got, exact := n.Float(64)
		require.True(t, exact && got == want, "%v gave %v", want, got)
	}
}

// FuzzNumber holds the fast path to the general one, and both to math/big.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-12.50", "1,234.5", "1e-7", "($5)", "999999999999999999", "1 234,5 €", "007"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var n literal.Number
		n.Scan([]byte(text), ',')
		isNumber := n.Scan([]byte(text), '.')
		short, isShort := literal.ScanShort([]byte(text))
		if !isNumber {
			require.False(t, isShort)
			return
		}
		require.True(t, literal.MayBeNumber([]byte(text)))
		plain, ok := new(big.Rat).SetString(string(n.AppendPlain(nil)))
		require.True(t, ok)
		if want, ok := new(big.Rat).SetString(text); ok && !n.LeadingZero {
			require.Zero(t, want.Cmp(plain))
		}
		general, _ := n.Float(64)
		if fast, exact := short.Float(); isShort && exact {
			require.Zero(t, fast-general)
		}
		if whole, fits := n.Int(); fits {
			require.Zero(t, plain.Cmp(new(big.Rat).SetInt64(whole)))
		}
		for unit := literal.Days; unit < literal.UnitCount; unit++ {
			unit.FromNumber(&n)
		}
	})
}
