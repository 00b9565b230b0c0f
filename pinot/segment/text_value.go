package segment

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"

	"decant/batch"
)

// AddSpelled adds a value, spelled as in Pinot's schemas and query results, to the row of v that is under way. It
// reports whether the text is one of v's type.
func AddSpelled(v *batch.Vector, text string) bool {
	switch t := v.Type; {
	case t == batch.Boolean && (text == "true" || text == "false"):
		v.AddInt(map[string]int64{"true": 1}[text])
	case t == batch.Timestamp && strings.Contains(text, ":"):
		instant, err := time.Parse(time.DateTime, text)
		v.AddInt(instant.UnixMilli())
		return err == nil
	case t.Storage() == batch.InInts:
		n, err := strconv.ParseInt(text, 10, 8*widthOf(t))
		v.AddInt(n)
		return err == nil
	case t.Storage() == batch.InFloats:
		f, err := strconv.ParseFloat(text, 8*widthOf(t))
		v.AddFloat(f)
		return err == nil
	case t == batch.Bytes:
		data, err := hex.DecodeString(text)
		v.AddText(data)
		return err == nil
	case t == batch.BigDecimal:
		return addDecimal(v, text)
	default:
		v.AddText([]byte(text))
	}
	return true
}

// addDecimal spells out Java's exponents, of up to four digits and a sign.
func addDecimal(v *batch.Vector, text string) bool {
	if _, exponent, _ := strings.Cut(strings.ToUpper(text), "E"); len(exponent) > 5 || strings.Trim(text, "0123456789.+-eE") != "" {
		return false
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return false
	}
	places, exact := number.FloatPrec()
	v.AddText([]byte(number.FloatString(places)))
	return exact
}
