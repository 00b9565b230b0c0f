package builtin

import (
	"strings"
	"time"

	"decant/batch"
	"decant/expr/javatime"
)

// maxCalendarMillis keeps calendar arithmetic, about 146 million years either way, clear of overflow.
const maxCalendarMillis = 1 << 62

// calendarField is a number that can be read off a time.
type calendarField struct {
	name, help, example string
	aliases             []string
	// extract is its name in EXTRACT, if it has one.
	extract string
	of      func(time.Time) int
}

func calendarFields() []calendarField {
	return []calendarField{
		{"year", "The year", "2023", nil, "YEAR", time.Time.Year},
		{"yearOfWeek", "The year to which the ISO week belongs", "2023", []string{"yow"}, "", func(t time.Time) int { year, _ := t.ISOWeek(); return year }},
		{"quarter", "The quarter, 1 to 4", "2", nil, "QUARTER", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }},
		{"month", "The month, 1 to 12", "4", []string{"monthOfYear"}, "MONTH", func(t time.Time) int { return int(t.Month()) }},
		{"week", "The ISO week, 1 to 53", "17", []string{"weekOfYear"}, "WEEK", func(t time.Time) int { _, week := t.ISOWeek(); return week }},
		{"dayOfYear", "The day of the year, 1 to 366", "116", []string{"doy"}, "DOY", time.Time.YearDay},
		{"dayOfMonth", "The day of the month, 1 to 31", "26", []string{"day"}, "DAY", time.Time.Day},
		{"dayOfWeek", "The day of the week, 1 for Monday to 7", "3", []string{"dow"}, "DOW", dayOfWeek},
		{"hour", "The hour, 0 to 23", "17", nil, "HOUR", time.Time.Hour},
		{"minute", "The minute, 0 to 59", "4", nil, "MINUTE", time.Time.Minute},
		{"second", "The second, 0 to 59", "5", nil, "SECOND", time.Time.Second},
		{"millisecond", "The millisecond, 0 to 999", "0", nil, "", func(t time.Time) int { return t.Nanosecond() / 1e6 }},
	}
}

func dayOfWeek(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

func calendarFunctions() []Function {
	millis, zone, unit := long("millis"), text("zone"), text("unit").constant()
	offset := func(name, help, result string, part func(seconds int) int) Function {
		kernel := func(b *Binding) Kernel {
			zoneOf := zoneArgument(b, 0)
			return func(r *Row) {
				if zone, ok := zoneOf(r); ok {
					_, seconds := time.UnixMilli(int64(r.intOr(1, 0))).In(zone).Zone()
					r.addInt(part(seconds))
				}
			}
		}
		return Function{
			Name: name, OnOlder: "It is wrong for zones west of UTC.",
			Help: help + " of a zone's offset from UTC, at a time or else at the start of 1970.", Example: name + "('Asia/Kolkata')", Result: result,
			Forms: forms(bound(batch.Int, kernel, zone), bound(batch.Int, kernel, zone, millis).newer()),
		}
	}
	all := []Function{{
		Name: "dateTrunc",
		Help: "The start of the millisecond, second, minute, hour, day, week, month, quarter or year in which a time falls. " +
			"The time counts MILLISECONDS unless another unit, such as 'SECONDS', is given, and so does the result.",
		Example: "toTimestamp(dateTrunc('month', " + exampleMillis + "))", Result: "2023-04-01T00:00:00Z",
		Forms: forms(bound(batch.Long, bindDateTrunc, unit, millis, text("inputUnit").constant().optional(), zone.optional(), text("outputUnit").constant().optional())),
	}, {
		Name: "timestampAdd", Aliases: []string{"dateAdd"}, Help: "A time moved by a number of the units that dateTrunc knows, in UTC.",
		Example: "toTimestamp(timestampAdd('month', 1, fromTimestamp('2024-01-31')))", Result: "2024-02-29T00:00:00Z",
		Forms: forms(bound(batch.Long, func(b *Binding) Kernel {
			unit := choice(b, 0, calendarUnit{}, calendarUnits())
			return func(r *Row) { r.addLong(unit.add(r, r.long(2), r.long(1))) }
		}, unit, long("count"), millis).spelled("dateAdd({0}, {1}, {2})")),
	}, {
		Name: "timestampDiff", Aliases: []string{"dateDiff"}, Help: "The number of whole units from one time to another, in UTC.",
		Example: "timestampDiff('day', fromTimestamp('2023-04-01'), " + exampleMillis + ")", Result: "25",
		Forms: forms(bound(batch.Long, func(b *Binding) Kernel {
			unit := choice(b, 0, calendarUnit{millis: 1}, calendarUnits())
			return func(r *Row) { r.addLong(unit.between(r, r.long(1), r.long(2))) }
		}, unit, long("fromMillis"), long("toMillis")).spelled("dateDiff({0}, {1}, {2})")),
	}}
	var extractable []option[calendarField]
	for _, field := range calendarFields() {
		if field.extract != "" {
			extractable = append(extractable, option[calendarField]{field.extract, field})
		}
		all = append(all, Function{
			Name: field.name, Aliases: field.aliases, Help: field.help + ", in UTC or a zone.",
			Example: field.name + "(" + exampleMillis + ", 'Europe/Paris')", Result: field.example,
			Forms: forms(bound(batch.Int, func(b *Binding) Kernel {
				zoneOf := zoneArgument(b, 1)
				return func(r *Row) {
					if zone, ok := zoneOf(r); ok {
						r.addInt(field.of(time.UnixMilli(r.long(0)).In(zone)))
					}
				}
			}, millis, zone.optional())),
		})
	}
	return append(all, Function{
		Name: "extract", Help: "The YEAR, QUARTER, MONTH, WEEK, DOY, DAY, DOW, HOUR, MINUTE or SECOND of a time, in UTC. Also written EXTRACT(field FROM millis).",
		Example: "EXTRACT(HOUR FROM " + exampleMillis + ")", Result: "15",
		Forms: forms(bound(batch.Int, func(b *Binding) Kernel {
			field := choice(b, 0, extractable[0].value, extractable)
			b.Pinot = field.name + "({1})"
			return func(r *Row) { r.addInt(field.of(time.UnixMilli(r.long(1)).UTC())) }
		}, text("field").constant(), millis)),
	},
		offset("timezoneHour", "The hours", "5", func(seconds int) int { return seconds / 3600 }),
		offset("timezoneMinute", "The minutes", "30", func(seconds int) int { return seconds / 60 % 60 }),
	)
}

func parseZone(name string) (*time.Location, error) {
	zone, ok := javatime.Zone(name)
	if !ok {
		return time.UTC, faultf("use a name such as 'Europe/Paris' or an offset such as '+05:30'.", "Unknown time zone %q", name)
	}
	return zone, nil
}

func zoneArgument(b *Binding, arg int) func(*Row) (*time.Location, bool) {
	return varying(b, arg, time.UTC, parseZone)
}

// calendarUnit is a number of either milliseconds or months.
type calendarUnit struct {
	millis int64
	months int
}

func calendarUnits() []option[calendarUnit] {
	return []option[calendarUnit]{
		{"millisecond", calendarUnit{millis: 1}}, {"second", calendarUnit{millis: millisPerSecond}}, {"minute", calendarUnit{millis: millisPerMinute}},
		{"hour", calendarUnit{millis: millisPerHour}}, {"day", calendarUnit{millis: millisPerDay}}, {"week", calendarUnit{millis: 7 * millisPerDay}},
		{"month", calendarUnit{months: 1}}, {"quarter", calendarUnit{months: 3}}, {"year", calendarUnit{months: 12}},
	}
}

func (r *Row) inCalendar(millis int64) bool {
	if millis < -maxCalendarMillis || millis > maxCalendarMillis {
		r.Fail("the time is millions of years away; check that it counts milliseconds")
	}
	return !r.null
}

func bindDateTrunc(b *Binding) Kernel {
	unit := choice(b, 0, calendarUnit{millis: 1}, calendarUnits())
	in := choice(b, 2, time.Millisecond, timeUnits())
	out := choice(b, 4, in, timeUnits())
	zoneOf := zoneArgument(b, 3)
	arguments := []string{"{0}", "{1}", "upper({2})", "{3}", "upper({4})"}
	b.Pinot = "dateTrunc(" + strings.Join(arguments[:len(b.Types)], ", ") + ")"
	return func(r *Row) {
		zone, ok := zoneOf(r)
		if millis := r.rescale(r.long(1), in, time.Millisecond); ok && r.inCalendar(millis) {
			r.addLong(r.rescale(unit.floor(millis, zone), time.Millisecond, out))
		}
	}
}

func offsetAt(millis int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return 0
	}
	_, seconds := time.UnixMilli(millis).In(zone).Zone()
	return int64(seconds) * millisPerSecond
}

func floorTo(value, step int64) int64 { return value - (value%step+step)%step }

// floor returns the start of the unit in which an instant falls.
func (u calendarUnit) floor(millis int64, zone *time.Location) int64 {
	offset := offsetAt(millis, zone)
	wall := millis + offset
	switch {
	case u.months > 0:
		year, month, _ := time.UnixMilli(wall).UTC().Date()
		wall = time.Date(year, month-(month-1)%time.Month(u.months), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	case u.millis < millisPerDay:
		return floorTo(wall, u.millis) - offset
	default:
		const firstMonday = 4 * millisPerDay
		wall = floorTo(wall-firstMonday, u.millis) + firstMonday
	}
	return instantOf(wall, offset, zone)
}

// instantOf returns when a zone's clocks show a time, preferring the given offset if they show it twice.
func instantOf(wall, offset int64, zone *time.Location) int64 {
	if offsetAt(wall-offset, zone) == offset {
		return wall - offset
	}
	instant, _ := javatime.Resolve(time.UnixMilli(wall).UTC(), zone)
	return instant.UnixMilli()
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

func sinceMidnight(millis int64) int64 { return millis - floorTo(millis, millisPerDay) }

func (u calendarUnit) add(r *Row, millis, count int64) int64 {
	if u.months == 0 {
		return r.sum(millis, r.product(count, u.millis))
	}
	if !r.inCalendar(r.sum(millis, r.product(count, int64(u.months)*31*millisPerDay))) {
		return 0
	}
	year, month, day := time.UnixMilli(millis).UTC().Date()
	month += time.Month(int(count) * u.months)
	return time.Date(year, month, min(day, daysIn(year, month)), 0, 0, 0, 0, time.UTC).UnixMilli() + sinceMidnight(millis)
}

// between counts the whole units from one time to another. A month from 31 January ends on the last day of February.
func (u calendarUnit) between(r *Row, from, to int64) int64 {
	switch {
	case u.months == 0:
		return r.difference(to, from) / u.millis
	case to < from:
		return -u.between(r, to, from)
	}
	fromYear, fromMonth, fromDay := time.UnixMilli(from).UTC().Date()
	toYear, toMonth, toDay := time.UnixMilli(to).UTC().Date()
	months := (toYear-fromYear)*12 + int(toMonth-fromMonth)
	fromDay = min(fromDay, daysIn(toYear, toMonth))
	if toDay < fromDay || toDay == fromDay && sinceMidnight(to) < sinceMidnight(from) {
		months--
	}
	return int64(months / u.months)
}
