package builtin

import (
	"errors"
	"strings"
	"time"

	"decant/batch"
	"decant/expr/javatime"
)

// timeTextFunctions read and write times as text.
func timeTextFunctions() []Function {
	input, pattern, zone := text("text"), text("pattern"), text("zone")
	return []Function{{
		Name: "fromDateTime",
		Help: "Reads text, or a number's digits, by a time pattern and gives epoch milliseconds. The zone, UTC by default, applies unless the text has its own. " +
			"Text that does not fit gives the default, or without one fails the row. A TIMESTAMP has been read already, and passes through.",
		Example: "toTimestamp(fromDateTime(2023042615, 'yyyyMMddHH'))", Result: "2023-04-26T15:00:00Z",
		Forms: forms(
			bound(batch.Long, bindAlreadyRead, param("time", batch.Timestamp).only(batch.Timestamp), pattern).spelled("fromTimestamp({0})"),
			bound(batch.Long, bindFromDateTime, input, pattern, zone.optional()),
			bound(batch.Long, bindFromDateTime, input, pattern, zone, long("default").nullable()).newer(),
		),
	}, {
		Name: "toDateTime", Help: "Writes epoch milliseconds by a time pattern, in UTC or a zone.",
		Example: "toDateTime(" + exampleMillis + ", 'yyyy-MM-dd HH:mm', 'Asia/Tokyo')", Result: "2023-04-27 00:04",
		Forms: forms(bound(batch.String, bindToDateTime, long("millis"), pattern, zone.optional())),
	}, {
		Name: "fromIso8601", Newer: true, Help: "Reads an ISO 8601 time that has Z or an offset, and gives epoch milliseconds.",
		Example: "fromIso8601('2023-04-26T17:04:05+02:00')", Result: exampleMillis,
		Forms: forms(
			form(batch.Long, func(r *Row) { r.Copy(0) }, param("time", batch.Timestamp).only(batch.Timestamp)).spelled("fromTimestamp({0})"),
			form(batch.Long, fromISO8601, input),
		),
	}, {
		Name: "toIso8601", Newer: true, Help: "Writes epoch milliseconds as an ISO 8601 time in UTC.", Example: "toIso8601(" + exampleMillis + ")", Result: "2023-04-26T15:04:05Z",
		Forms: forms(form(batch.String, toISO8601, long("millis"))),
	}, {
		Name: "dateTimeConvert", OnOlder: "It always gives text.",
		Help: "Converts a time from one of Pinot's formats, such as '1:SECONDS:EPOCH' or '1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd tz(Asia/Tokyo)', to another, " +
			"cut to a granularity such as '15:MINUTES'. The result is a LONG for an EPOCH format, else a STRING.",
		Example: "dateTimeConvert(1682521445, '1:SECONDS:EPOCH', '1:MINUTES:SIMPLE_DATE_FORMAT:yyyy-MM-dd HH:mm', '15:MINUTES')", Result: "2023-04-26 15:00",
		Forms: forms(bound(Any, bindDateTimeConvert, param("time", Any), text("inputFormat").constant(), text("outputFormat").constant(), text("granularity").constant())),
	}}
}

// compilePattern gives a refusal the repair both as a pattern and as it must be typed in an expression.
func compilePattern(compile func(string) (*javatime.Pattern, error), source string) (*javatime.Pattern, error) {
	pattern, err := compile(source)
	refused, ok := errors.AsType[*javatime.Error](err)
	if !ok {
		return pattern, err
	}
	fault := &Fault{Message: refused.Reason, Offset: refused.Offset}
	if refused.Repair != "" {
		fault.Hint = "write '" + strings.ReplaceAll(refused.Repair, "'", "''") + "'"
		if strings.Contains(refused.Repair, "'") {
			fault.Hint += ", which is the pattern " + refused.Repair + " with its quotes doubled"
		}
		fault.Hint += "."
	}
	return nil, fault
}

func patternArgument(b *Binding, arg int, compile func(string) (*javatime.Pattern, error)) func(*Row) (*javatime.Pattern, bool) {
	return varying(b, arg, nil, func(source string) (*javatime.Pattern, error) {
		pattern, err := compilePattern(compile, source)
		if err == nil && b.Constants[arg] != nil {
			b.Warnings = append(b.Warnings, pattern.Warnings()...)
		}
		return pattern, err
	})
}

func bindAlreadyRead(b *Binding) Kernel {
	patternArgument(b, 1, javatime.Compile) // so that a bad pattern is refused whatever type the column turns out to have
	return func(r *Row) { r.Copy(0) }
}

func bindFromDateTime(b *Binding) Kernel {
	patternOf, zoneOf := patternArgument(b, 1, javatime.Compile), zoneArgument(b, 2)
	if b.Given[0].Type == batch.Timestamp {
		b.refuse(0, faultf("give the column its zone, or make it a STRING.", "fromDateTime reads text, but this is already a TIMESTAMP"))
	}
	nullWanted := isNullLiteral(b, 3)
	if nullWanted {
		b.Pinot = "nullIf(fromDateTime({0}, {1}, {2}, " + leastLong + "), " + leastLong + ")"
	}
	return func(r *Row) {
		pattern, patternOK := patternOf(r)
		zone, zoneOK := zoneOf(r)
		if !patternOK || !zoneOK {
			return
		}
		// Pinot takes a default that is null in this row like any other null argument.
		if t, ok := pattern.Parse(r.text(0), zone); ok && (nullWanted || !r.has(3) || !r.IsNull(3)) {
			r.addLong(t.UnixMilli())
		} else if r.has(3) {
			r.Copy(3)
		} else {
			failPattern(r, r.text(0), pattern, zone)
		}
	}
}

func failPattern(r *Row, text []byte, pattern *javatime.Pattern, zone *time.Location) {
	if _, ok := pattern.Parse(text, nil); ok {
		r.Fail("%s never happened in %s, where the clocks skipped it", quote(text), zone)
	} else {
		r.Fail("%s is not a time in the pattern %s", quote(text), pattern)
	}
}

func bindToDateTime(b *Binding) Kernel {
	patternOf, zoneOf := patternArgument(b, 1, javatime.CompileForWriting), zoneArgument(b, 2)
	return func(r *Row) {
		pattern, patternOK := patternOf(r)
		if zone, ok := zoneOf(r); ok && patternOK {
			r.addAppended(pattern.Append(r.Out.Text, time.UnixMilli(r.long(0)).In(zone)))
		}
	}
}

func fromISO8601(r *Row) {
	input := string(r.text(0))
	t, err := time.Parse(time.RFC3339, input)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04Z07:00", input)
	}
	if r.addLong(t.UnixMilli()); err != nil {
		r.Fail("%s is not a time such as 2023-04-26T15:04:05Z", quote(r.text(0)))
	}
}

func toISO8601(r *Row) {
	t, layout := time.UnixMilli(r.long(0)).UTC(), "2006-01-02T15:04:05.000Z"
	if t.Nanosecond() == 0 {
		layout = time.RFC3339
	}
	if t.Year() > 9999 {
		r.Out.Text = append(r.Out.Text, '+')
	}
	r.addAppended(t.AppendFormat(r.Out.Text, layout))
}
