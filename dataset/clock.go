package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/expr/javatime"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
)

// Clock reads a time column's values as instants, as Pinot's DateTimeFormatSpec does.
type Clock struct {
	column Column
	// format is in the spelling that every release's dateTimeConvert takes.
	format string
	// tick is what a value counts, unless it follows a pattern.
	tick    time.Duration
	pattern *javatime.Pattern
	zone    *time.Location
}

var (
	epochFormat   = regexp.MustCompile(`^(?:(\d+):(\w+):EPOCH|EPOCH(?:\|(\w+)(?:\|(\d+))?)?)$`)
	patternFormat = regexp.MustCompile(`^(?:\d+:\w+:SIMPLE_DATE_FORMAT:\s*(.+?)(?:\s+tz\(\s*(.+?)\s*\))?\s*|SIMPLE_DATE_FORMAT\|([^|]+)(?:\|(.+))?)$`)
)

// Clock returns the Clock of a resolved column that HoldsTimes.
func (c Column) Clock() (*Clock, error) {
	format := c.Declared.Format
	if c.Type == batch.Timestamp || strings.HasSuffix(format, "TIMESTAMP") && c.Type == batch.Long {
		format = "EPOCH"
	}
	clock := &Clock{column: c}
	isReadable := !c.MultiValue && slices.Contains([]batch.Type{batch.Timestamp, batch.Int, batch.Long, batch.String}, c.Type)
	if m := epochFormat.FindStringSubmatch(format); m != nil && isReadable {
		unit := cmp.Or(m[2], m[3], "MILLISECONDS")
		size, _ := strconv.ParseInt(cmp.Or(m[1], m[4], "1"), 10, 16)
		clock.format, clock.tick = fmt.Sprintf("%d:%s:EPOCH", size, unit), time.Duration(size)*pinot.TimeUnit(unit)
		if clock.tick > 0 && (clock.tick%time.Millisecond == 0 || time.Millisecond%clock.tick == 0) {
			return clock, nil
		}
	} else if m := patternFormat.FindStringSubmatch(format); m != nil && isReadable {
		pattern, zone := cmp.Or(m[1], m[3]), cmp.Or(m[2], m[4], "UTC")
		clock.format = "1:MILLISECONDS:SIMPLE_DATE_FORMAT:" + pattern + " tz(" + zone + ")"
		clock.pattern, _ = javatime.Compile(pattern)
		if clock.zone, _ = Zone(zone); clock.pattern != nil && clock.zone != nil {
			return clock, nil
		}
	}
	return nil, problem.New(problem.Invalid, "Decant cannot read the time format %s of the %s column %s.", c.Declared.Format, c.Type, c.Name)
}

// Clock returns the Clock of a resolved Spec's time column and that column's place among the stored ones, or nil and -1.
func (s Spec) Clock() (*Clock, int) {
	for i, column := range s.Mapping.Stored() {
		if column.Name == s.Table.Time() {
			if clock, err := column.Clock(); err == nil { // Validate reports the error
				return clock, i
			}
		}
	}
	return nil, -1
}

// Instants returns a TIMESTAMP for each row of v, and null for a value that is not a time. The result is v itself if
// that is a TIMESTAMP, and otherwise space.
func (c *Clock) Instants(v, space *batch.Vector) *batch.Vector {
	if v.Type == batch.Timestamp {
		return v
	}
	space.Reset(batch.Timestamp, false)
	var digits []byte
	for row, null := range v.Nulls {
		var millis int64
		ok := !null
		switch {
		case null:
		case v.Type == batch.String:
			millis, ok = c.read(v.TextAt(row))
		case c.pattern != nil:
			digits = strconv.AppendInt(digits[:0], v.Ints[row], 10)
			millis, ok = c.read(digits)
		default:
			millis, ok = c.count(v.Ints[row])
		}
		if ok {
			space.AddInt(millis)
			space.EndRow()
		} else {
			space.AddNullRow()
		}
	}
	return space
}

func (c *Clock) read(text []byte) (millis int64, ok bool) {
	if c.pattern != nil {
		instant, ok := c.pattern.Parse(text, c.zone)
		return instant.UnixMilli(), ok
	}
	ticks, err := strconv.ParseInt(string(text), 10, 64)
	millis, ok = c.count(ticks)
	return millis, ok && err == nil
}

func (c *Clock) count(ticks int64) (millis int64, ok bool) {
	if c.tick < time.Millisecond {
		return ticks / int64(time.Millisecond/c.tick), true
	}
	length := c.tick.Milliseconds()
	return ticks * length, ticks <= math.MaxInt64/length && ticks >= math.MinInt64/length
}

// CountsDays reports whether the column's unit is the day, in which case a hybrid table's boundary never goes by hours.
func (c *Clock) CountsDays() bool { return strings.HasSuffix(c.format, ":DAYS:EPOCH") }

// BoundsSegments reports whether the time range in a segment's record can be trusted. Pinot leaves the 5 of a format
// such as 5:MINUTES:EPOCH out of it.
func (c *Clock) BoundsSegments() bool { return strings.HasPrefix(c.format, "1:") }

// DaySQL is the expression for a row's day, counted from 1970 in UTC.
func (c *Clock) DaySQL() string { return c.convertSQL("DAYS") }

func (c *Clock) convertSQL(unit string) string {
	return fmt.Sprintf("dateTimeConvert(%s, %s, '1:%[3]s:EPOCH', '1:%[3]s')", pinot.Quote(c.column.Name), pinot.Literal(c.format), unit)
}

// WithinSQL is the condition for the rows from one instant until, not including, another.
func (c *Clock) WithinSQL(from, to int64) string {
	if c.pattern != nil || c.column.Type == batch.String {
		return fmt.Sprintf("%s BETWEEN %d AND %d", c.convertSQL("MILLISECONDS"), from, to-1)
	}
	firstTickFrom := func(millis int64) int64 {
		nanos := min(max(millis, 0), segment.MaxTime+1) * int64(time.Millisecond)
		if c.column.Type == batch.Int {
			return min((nanos+int64(c.tick)-1)/int64(c.tick), math.MaxInt32)
		}
		return (nanos + int64(c.tick) - 1) / int64(c.tick)
	}
	return fmt.Sprintf("%s >= %d AND %[1]s < %[3]d", pinot.Quote(c.column.Name), firstTickFrom(from), firstTickFrom(to))
}

// ClockOf returns the Clock of a table's time column.
func ClockOf(table *pinot.Table) (*Clock, error) {
	name := table.TableConfig.Segments.TimeColumn
	i := slices.IndexFunc(table.Schema.DateTimes, func(f pinot.FieldSpec) bool { return f.Name == name })
	if i < 0 {
		return nil, problem.New(problem.Conflict, "Table %s has no time column among its datetime columns, so its rows belong to no day. "+
			"Load the corrected input into a new table.", table.TableConfig.Name)
	}
	field := table.Schema.DateTimes[i]
	return Column{Name: name, Type: batch.Type(field.DataType), Declared: declaredBy(table, field, DateTime)}.Clock()
}
