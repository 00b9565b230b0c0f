package builtin

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/expr/javatime"
)

// timeFormat is one of Pinot's date-time formats: a pattern, a count of so many units, or else a TIMESTAMP.
type timeFormat struct {
	pattern *javatime.Pattern
	zone    *time.Location
	span
}

// span is a number of time units. The zero span belongs to a format that counts nothing.
type span struct {
	size int64
	unit time.Duration
}

func parseSpan(size, unit string) (span, error) {
	n, err := strconv.ParseInt(size, 10, 32)
	if err != nil || n <= 0 {
		return span{1, time.Millisecond}, faultf("write a size and a unit, as in '15:MINUTES'.", "%q is not a size", size)
	}
	duration, err := pick(unit, timeUnits())
	return span{n, duration}, err
}

func parseGranularity(granularity string) (span, error) {
	size, unit, _ := strings.Cut(granularity, ":")
	if before, after, piped := strings.Cut(granularity, "|"); piped {
		size, unit = after, before
	}
	return parseSpan(size, unit)
}

// parseTimeFormat reads size:unit:kind[:pattern [tz(zone)]], or kind|unit|size, or kind|pattern|zone.
func parseTimeFormat(format string, compile func(string) (*javatime.Pattern, error)) (f timeFormat, err error) {
	var kind, size, unit, pattern, zone string
	if format != "" && format[0]-'0' <= 9 {
		parts := append(strings.SplitN(format, ":", 4), "", "", "")
		size, unit, kind = parts[0], parts[1], parts[2]
		pattern, zone, _ = strings.Cut(parts[3], "tz(")
		pattern, zone = strings.TrimSpace(pattern), strings.Trim(zone, ") ")
	} else {
		parts := append(strings.SplitN(format, "|", 3), "", "")
		kind, pattern, zone = parts[0], parts[1], parts[2]
		unit, size = cmp.Or(pattern, "MILLISECONDS"), cmp.Or(zone, "1")
	}
	switch kind {
	case "TIMESTAMP":
	case "EPOCH":
		f.span, err = parseSpan(size, unit)
	case "SIMPLE_DATE_FORMAT":
		if f.zone, err = parseZone(cmp.Or(zone, "UTC")); err == nil {
			f.pattern, err = compilePattern(compile, pattern)
		}
		if fault, ok := errors.AsType[*Fault](err); ok && fault.Offset >= 0 {
			fault.Offset += strings.Index(format, pattern)
		}
	default:
		err = faultf("write it like '1:SECONDS:EPOCH', '1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd' or 'TIMESTAMP'.", "Unknown time format %q", format)
	}
	return f, err
}

func bindDateTimeConvert(b *Binding) Kernel {
	in := fixed(b, 1, timeFormat{}, func(format string) (timeFormat, error) { return parseTimeFormat(format, javatime.Compile) })
	out := fixed(b, 2, timeFormat{}, func(format string) (timeFormat, error) { return parseTimeFormat(format, javatime.CompileForWriting) })
	granularity := fixed(b, 3, span{}, parseGranularity)
	if b.Types[0].MultiValue {
		b.refuse(0, faultf("", "dateTimeConvert needs one time, not a list"))
	}
	if b.Result = one(batch.String); out.size > 0 {
		b.Result = one(batch.Long)
	}
	alreadyRead := b.Types[0].Type == batch.Timestamp
	if alreadyRead {
		b.Pinot = "dateTimeConvert(fromTimestamp({0}), '1:MILLISECONDS:EPOCH', {2}, {3})"
	}
	var spelled []byte
	return func(r *Row) {
		var millis int64
		if v, i := r.at(0); alreadyRead {
			millis = v.Ints[i]
		} else {
			spelled = appendSpelling(spelled[:0], v, i)
			millis = in.read(r, spelled)
		}
		if r.inCalendar(millis) {
			out.write(r, millis, granularity)
		}
	}
}

func (f timeFormat) read(r *Row, text []byte) int64 {
	switch {
	case f.pattern != nil:
		t, ok := f.pattern.Parse(text, f.zone)
		if !ok {
			failPattern(r, text, f.pattern, f.zone)
		}
		return t.UnixMilli()
	case f.size > 0:
		count, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			r.Fail("%s is not a whole number", quote(text))
		}
		return r.rescale(r.product(count, f.size), f.unit, time.Millisecond)
	}
	millis, ok := parseTimestamp(text)
	if !ok {
		r.Fail("%s is not a time such as 2023-04-26 15:00:00", quote(text))
	}
	return millis
}

func (f timeFormat) write(r *Row, millis int64, granularity span) {
	if f.pattern != nil {
		r.addAppended(f.pattern.Append(r.Out.Text, time.UnixMilli(granularity.floorOnClock(millis, f.zone)).In(f.zone)))
		return
	}
	step := r.rescale(granularity.size, granularity.unit, time.Millisecond)
	if millis = r.quotient(millis, step) * step; f.size > 0 {
		r.addLong(r.rescale(millis, time.Millisecond, f.unit) / f.size)
	} else {
		r.addAppended(appendTimestamp(r.Out.Text, millis))
	}
}

// floorOnClock cuts one field of the clock or calendar to a multiple of the size, so that 7:HOURS starts anew each
// day and 10:DAYS each month.
func (s span) floorOnClock(millis int64, zone *time.Location) int64 {
	offset := offsetAt(millis, zone)
	wall := millis + offset
	var start int64
	switch s.unit {
	case time.Millisecond:
		start = floorTo(wall, millisPerSecond)
	case time.Second:
		start = floorTo(wall, millisPerMinute)
	case time.Minute:
		start = floorTo(wall, millisPerHour)
	case time.Hour:
		start = floorTo(wall, millisPerDay)
	case 24 * time.Hour:
		start = calendarUnit{months: 1}.floor(wall, time.UTC)
	default:
		return millis
	}
	return instantOf(start+floorTo(wall-start, s.size*s.unit.Milliseconds()), offset, zone)
}
