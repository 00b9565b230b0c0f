package builtin

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"decant/batch"
)

const (
	millisPerSecond = 1000
	millisPerMinute = 60 * millisPerSecond
	millisPerHour   = 60 * millisPerMinute
	millisPerDay    = 24 * millisPerHour

	// exampleMillis is 2023-04-26T15:04:05Z.
	exampleMillis = "1682521445000"
)

// epochFunctions treat a time as a count of units since 1970.
func epochFunctions() []Function {
	millis := long("millis")
	all := []Function{{
		Name: "now", UsesClock: true, Help: "The time at which the load started, in epoch milliseconds.", Example: "now() > " + exampleMillis, Result: "true",
		Forms: forms(bound(batch.Long, func(b *Binding) Kernel { return func(r *Row) { r.addLong(b.Now.UnixMilli()) } }).spelled("now()")),
	}, {
		Name: "ago", UsesClock: true, Help: "now() less an ISO 8601 duration of days, hours, minutes and seconds, such as 'P7D' or 'PT1H30M'.",
		Example: "now() - ago('PT1H')", Result: "3600000",
		Forms: forms(bound(batch.Long, func(b *Binding) Kernel {
			duration := fixed(b, 0, 0, parseDuration)
			return func(r *Row) { r.addLong(b.Now.UnixMilli() - duration) }
		}, text("duration").constant())),
	}, {
		Name: "toTimestamp", Help: "Epoch milliseconds as a TIMESTAMP.", Example: "toTimestamp(" + exampleMillis + ")", Result: "2023-04-26T15:04:05Z",
		Forms: forms(form(batch.Timestamp, func(r *Row) { r.Copy(0) }, millis)),
	}, {
		Name: "fromTimestamp", Help: "A TIMESTAMP as epoch milliseconds.", Example: "fromTimestamp('2023-04-26 15:04:05')", Result: exampleMillis,
		Forms: forms(form(batch.Long, func(r *Row) { r.Copy(0) }, param("time", batch.Timestamp))),
	}, {
		Name: "round", Help: "A whole number, such as a time, cut towards zero to a multiple of a step. For fractions, see roundDecimal.",
		Example: "round(1682521445000, 3600000)", Result: "1682521200000",
		Forms: forms(bound(batch.Long, func(b *Binding) Kernel {
			if b.Given[0].Type.IsNumber() && b.Given[0].Type != batch.Int && b.Given[0].Type != batch.Long {
				b.Warnings = append(b.Warnings, "round drops the fraction and cuts to a multiple of its second argument; roundDecimal rounds to decimal places.")
			}
			return func(r *Row) { r.addLong(r.quotient(r.long(0), r.long(1)) * r.long(1)) }
		}, long("number"), long("step"))),
	}}
	for _, unit := range []struct {
		name   string
		millis int64
		// The example's time in this unit, and that in tens.
		count, tens string
		// The two again in milliseconds.
		countMillis, tensMillis string
	}{
		{"Seconds", millisPerSecond, "1682521445", "168252144", "1682521445000", "1682521440000"},
		{"Minutes", millisPerMinute, "28042024", "2804202", "1682521440000", "1682521200000"},
		{"Hours", millisPerHour, "467367", "46736", "1682521200000", "1682496000000"},
		{"Days", millisPerDay, "19473", "1947", "1682467200000", "1682208000000"},
	} {
		units := strings.ToLower(unit.name)
		add := func(name, help, arguments, result string, compute func(*Row) int64, params ...Param) {
			name = fmt.Sprintf(name, unit.name)
			all = append(all, Function{
				Name: name, Help: fmt.Sprintf(help, units), Example: name + "(" + arguments + ")", Result: result,
				Forms: forms(form(batch.Long, func(r *Row) { r.addLong(compute(r)) }, params...)),
			})
		}
		buckets := func(r *Row) int64 { return r.quotient(r.long(0)/unit.millis, r.long(1)) }
		add("toEpoch%s", "Epoch milliseconds as whole %s since 1970.", exampleMillis, unit.count,
			func(r *Row) int64 { return r.long(0) / unit.millis }, millis)
		add("toEpoch%sRounded", "Epoch milliseconds as %s since 1970, cut to a multiple of a step.", exampleMillis+", 10", unit.tens+"0",
			func(r *Row) int64 { return buckets(r) * r.long(1) }, millis, long("step"))
		add("toEpoch%sBucket", "Epoch milliseconds as a count of buckets, each of so many %s.", exampleMillis+", 10", unit.tens,
			buckets, millis, long("size"))
		add("fromEpoch%s", "A count of %s since 1970 as epoch milliseconds.", unit.count, unit.countMillis,
			func(r *Row) int64 { return r.product(r.long(0), unit.millis) }, long(units))
		add("fromEpoch%sBucket", "A count of buckets, each of so many %s, as epoch milliseconds.", unit.tens+", 10", unit.tensMillis,
			func(r *Row) int64 { return r.product(r.product(r.long(0), r.long(1)), unit.millis) }, long("buckets"), long("size"))
	}
	return all
}

func parseDuration(duration string) (int64, error) {
	const count = `([-+]?\d{1,9})`
	parts := regexp.MustCompile(`^([-+]?)P(?:` + count + `D)?(?:T(?:` + count + `H)?(?:` + count + `M)?(?:([-+]?\d{1,12}(?:\.\d{1,3})?)S)?)?$`).
		FindStringSubmatch(strings.ToUpper(duration))
	if parts == nil || strings.HasSuffix(parts[0], "P") || strings.HasSuffix(parts[0], "T") {
		return 0, faultf("write days, hours, minutes and seconds as in 'P7D' or 'P1DT2H30M'.", "%q is not a duration", duration)
	}
	var millis int64
	for i, unit := range []int64{millisPerDay, millisPerHour, millisPerMinute} {
		n, _ := strconv.ParseInt(parts[2+i], 10, 64) // 0 when absent
		millis += n * unit
	}
	seconds, _ := strconv.ParseFloat(parts[5], 64)
	if millis += int64(math.Round(seconds * millisPerSecond)); parts[1] == "-" {
		return -millis, nil
	}
	return millis, nil
}

// timeUnits are the units in which Pinot counts from 1970.
func timeUnits() []option[time.Duration] {
	return []option[time.Duration]{
		{"MILLISECONDS", time.Millisecond}, {"SECONDS", time.Second}, {"MINUTES", time.Minute}, {"HOURS", time.Hour},
		{"DAYS", 24 * time.Hour}, {"MICROSECONDS", time.Microsecond}, {"NANOSECONDS", time.Nanosecond},
	}
}

// rescale converts a count from one unit to another, cutting towards zero.
func (r *Row) rescale(count int64, from, to time.Duration) int64 {
	if from < to {
		return count / int64(to/from)
	}
	return r.product(count, int64(from/to))
}
