package mapping

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/expr/javatime"
	"decant/literal"
)

const (
	epochMillis = "epoch_millis"
	// isoTime has groups for the date, hour, minute, second and milliseconds.
	isoTime   = `^(\d{4}-\d\d-\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,3})\d*)?)?)?`
	isoOffset = ` ?(Z|[+-]\d\d(?::?\d\d)?)`
	// A part that is left out becomes the zero beside it.
	isoParts   = `$1 0$2 0$3 0$4 $5\0`
	isoPattern = "yyyy-MM-dd HHH mmm sss SSSS"
)

var (
	isoWithoutOffset = regexp.MustCompile(isoTime + `$`)
	isoWithOffset    = regexp.MustCompile(isoTime + isoOffset + `$`)
	// Pinot 1.x reads these by itself. It would read a time without an offset in the zone of its own machine.
	isoForPinot = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)$`)
	// From 2001 to 2286, the first 13 digits of a count of seconds or of any finer unit are its milliseconds.
	epochDigits = map[literal.Unit]*regexp.Regexp{
		literal.Micros: regexp.MustCompile(`^\d{16}$`), literal.Nanos: regexp.MustCompile(`^\d{19}$`),
	}
)

// readTime leaves a value of epoch milliseconds or, on Pinot 1.x, perhaps one of ISO 8601 text.
func (r *reading) readTime(mapping *dataset.Mapping) {
	zoneName := cmp.Or(r.column.TimeZone, mapping.TimeZone, "UTC")
	zone, _ := dataset.Zone(zoneName)
	r.wayOut = "give the column a time format that fits every value"
	switch unit := literal.UnitOf(r.column.TimeFormat); {
	case r.column.TimeFormat == "":
		r.readISO(zoneName, zone == time.UTC)
	case unit == literal.Serial:
		r.obstacle, r.setting = "it does not know a spreadsheet's serial dates; derive the time with an expression", "time_format"
		r.alike = func(batch.Kind, string) bool { return true }
	case unit == literal.NoUnit || unit > literal.Serial:
		pattern, err := javatime.Compile(r.column.TimeFormat)
		r.wrap("fromDateTime(trim(%s), %s, %s)", r.column.TimeFormat, zoneName)
		r.alike = func(kind batch.Kind, text string) bool {
			if err != nil || kind == batch.TimeCell {
				return false
			}
			_, fits := pattern.Parse([]byte(strings.TrimSpace(text)), zone)
			return fits
		}
	default:
		r.readEpoch(unit, zoneName, zone == time.UTC)
	}
}

func (r *reading) readISO(zoneName string, isUTC bool) {
	switch {
	case r.direct && r.release.NewerTransforms:
		r.alike = func(_ batch.Kind, text string) bool { return isoForPinot.MatchString(text) }
	case isUTC:
		// A time without an offset takes the Z that is added; any other leaves it over.
		r.wrap("fromDateTime(regexpReplace(concat(%s, 'Z', ''), %s, %s), %s)", isoTime+isoOffset+`Z?$`, isoParts+" $6", isoPattern+" Z")
		r.alike = func(_ batch.Kind, text string) bool {
			return isoWithOffset.MatchString(text) || isoWithoutOffset.MatchString(text)
		}
	default:
		r.wrap("fromDateTime(regexpReplace(%s, %s, %s), %s, %s)", isoTime+`$`, isoParts, isoPattern, zoneName)
		zone, _ := dataset.Zone(zoneName)
		r.alike = func(_ batch.Kind, text string) bool {
			return isoWithoutOffset.MatchString(text) && existsIn(text, zone)
		}
	}
}

// existsIn reports whether the clocks of a zone ever showed a time. Pinot fails on one that they skipped.
func existsIn(text string, zone *time.Location) bool {
	var moment literal.Moment
	if !moment.Scan([]byte(text)) {
		return false
	}
	wall, _ := moment.Millis(literal.YearFirst)
	instant, _ := literal.InZone(wall, zone)
	_, offset := time.UnixMilli(instant).In(zone).Zone()
	return instant+int64(offset)*1000 == wall
}

func (r *reading) readEpoch(unit literal.Unit, zoneName string, isUTC bool) {
	// A source that calls a value a time, as Avro does, gives Pinot the count behind it.
	r.alike = func(kind batch.Kind, text string) bool {
		return kind == batch.TimeCell || wholeNumber.MatchString(text)
	}
	switch unit {
	case literal.Millis:
		if !r.direct {
			r.wrap("CAST(%s AS LONG)")
		}
	case literal.Seconds:
		r.wrap("CAST(roundDecimal(times(%s, 1000), 1) AS LONG)")
		r.alike = func(kind batch.Kind, text string) bool {
			_, fraction, _ := strings.Cut(text, ".")
			_, err := strconv.ParseFloat(text, 64)
			return err == nil && kind != batch.TimeCell && len(fraction) <= 9 && !strings.HasPrefix(fraction[min(3, len(fraction)):], "9")
		}
	case literal.Micros, literal.Nanos:
		// Division would go through a double, which cannot hold nanoseconds.
		r.wrap("CAST(substr(CAST(%s AS LONG), 0, 13) AS LONG)")
		r.alike = func(kind batch.Kind, text string) bool {
			return epochDigits[unit].MatchString(text) || kind == batch.TimeCell && text >= "2001-09-10" && text < "2286"
		}
	case literal.Minutes:
		r.wrap("fromEpochMinutes(%s)")
	case literal.Hours:
		r.wrap("fromEpochHours(%s)")
	default:
		if r.wrap("fromEpochDays(%s)"); !isUTC {
			r.wrap("fromDateTime(toDateTime(%s, 'yyyy-MM-dd'), 'yyyy-MM-dd', %s)", zoneName)
		}
	}
}
