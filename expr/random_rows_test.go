package expr_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"decant/batch"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomRows makes a table whose cells are drawn from everyday and awkward values, with a null now and then.
// The columns whose names start with "edge" hold what only survives one function: emoji, NaN and the like.
func randomRows(random *rand.Rand, rows int) table {
	cells := func(next func() string) []string {
		all := make([]string, rows)
		for i := range all {
			if all[i] = next(); random.IntN(12) == 0 {
				all[i] = null
			}
		}
		return all
	}
	among := func(choices ...string) []string { return cells(func() string { return oneOf(random, choices...) }) }
	between := func(low, high int64) []string {
		return cells(func() string { return strconv.FormatInt(low+random.Int64N(high-low), 10) })
	}
	pieces := func(separator string, most int, choices ...string) []string {
		return cells(func() string {
			parts := make([]string, 1+random.IntN(most))
			for i := range parts {
				parts[i] = oneOf(random, choices...)
			}
			return strings.Join(parts, separator)
		})
	}
	instant := func() string {
		// Month ends, leap days, New Year and the nights on which clocks change.
		day := must(time.Parse(time.DateOnly, oneOf(random, "2023-03-12", "2023-03-26", "2023-10-29", "2023-11-05", "2024-02-29", "2024-02-28",
			"2023-02-28", "2023-03-01", "2024-03-01", "2020-02-29", "2021-01-01", "2024-12-30", "2022-01-31", "2022-05-31", "2018-11-04", "1969-12-31")))
		if random.IntN(4) == 0 {
			day = day.AddDate(0, 0, -random.IntN(4000))
		}
		return strconv.FormatInt(day.UnixMilli()+random.Int64N(24*6)*600_000+oneOf[int64](random, 0, 0, 1, 12_340, 59_999), 10)
	}
	return table{
		"word":    column(batch.String, pieces("", 6, "", "a", "b", "ab", "A", "Z", " ", ",", "-", "é", "ß", "Ж", "語", "0", "42", "\t", "%", "_", "+")...),
		"src col": column(batch.String, among("a,b,,c", "a, b", ",a,", "ab-12 cd-345", " New  york ", "", "ada@example.com", `say "hi"`, "it's", "ﬁn²")...),
		"digits":  column(batch.String, among("0", "1", "7", "-12", " 42 ", "3.50", "1e3", "+5", "0.001", "true", "FALSE", "cafe", "aGk=", "2023-04-26 15:04:05.5", "2023-04-26")...),
		"stamp":   column(batch.String, among("2023-04-26 15:04:05", "2023-03-26 02:30:00", "2023-10-29 02:30:00", "2023-11-05 01:30:00", "2024-02-29 00:00:00", "2023-02-29 00:00:00", "1969-7-20 20:17:40")...),
		"zone":    column(batch.String, among(zones()...)...),
		"doc": column(batch.String, among(
			`{"a":1,"b":{"c":"x","d":[1,2,3]},"e":[{"k":"p","v":1.50},{"k":"q","v":2e3},{"k":"r"}]}`,
			` { "a" : "12", "b" : { "c" : null, "d" : [ ] }, "e" : [ { "k" : "p", "v" : -7 } ] } `,
			`{"a":-2.9,"b":{"c":"\u00e9\n\"\/\u001f","d":["x",null,true]},"odd key":false}`,
			`{"a":1,"a":9007199254740993,"b":{"b":{"c":3},"d":[[1],[2,3]]}}`, `[{"a":5},{"a":6},7]`, `{}`, `{"a":`)...),
		"small":   column(batch.Int, between(-3, 9)...),
		"count":   column(batch.Int, between(-20_000, 20_000)...),
		"big":     column(batch.Long, between(-100_000, 5_000_000)...),
		"millis":  column(batch.Long, cells(instant)...),
		"moment":  column(batch.Timestamp, cells(instant)...),
		"price":   column(batch.Double, among("0", "1", "-1", "0.5", "-0.5", "2.5", "2.675", "-2.675", "19.99", "1234.5678", "0.00042", "100", "12345678.9", "0.999")...),
		"ratio":   column(batch.Float, among("0", "0.1", "-1.5", "19.99", "300")...),
		"amount":  column(batch.BigDecimal, among("0", "12.50", "-0.01", "7", "128", "-129.5")...),
		"flag":    column(batch.Boolean, among("0", "1")...),
		"blob":    column(batch.Bytes, among("", "00", "c3a9", "616263", "61476b3d", "000204d2", "0001ff7f", "123e4567e89b12d3a456426614174000")...),
		"tags":    listColumn(batch.String, pieces("|", 4, "a", "b", "ab", "", "é", "Z")...),
		"scores":  listColumn(batch.Int, pieces("|", 4, "0", "1", "2", "-3", "100")...),
		"weights": listColumn(batch.Double, pieces("|", 3, "0.5", "2", "-1.25")...),

		"edgeText":   column(batch.String, pieces("", 4, "😀", "a", "𐐨", "\uffee", "İ", "ΟΔΟΣ ", "e\u0301", "\u00a0", "\u2003")...),
		"edgeNumber": column(batch.Double, among("NaN", "Infinity", "-Infinity", "-0", "1e300", "1e-300", "1e7", "9999999", "0.001", "0.49999999999999994")...),
	}
}

func zones() []string {
	return []string{"UTC", "Europe/Paris", "America/New_York", "Asia/Kolkata", "America/Sao_Paulo", "Australia/Lord_Howe", "+05:45", "-03:30"}
}
