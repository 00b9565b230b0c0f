package literal

import "math/big"

// Unit is a way in which a number stands for a time.
type Unit uint8

// The units.
const (
	NoUnit Unit = iota
	Days
	Hours
	Minutes
	Seconds
	Millis
	Micros
	Nanos
	// Serial is a spreadsheet's count of days since 1899-12-30.
	Serial
	// DateDigits is 20230426; the next three add the hour, the minute and the second.
	DateDigits
	HourDigits
	MinuteDigits
	SecondDigits

	// UnitCount sizes an array indexed by Unit.
	UnitCount
)

var unitFormats = [UnitCount]string{
	Days: "epoch_days", Hours: "epoch_hours", Minutes: "epoch_minutes", Seconds: "epoch_seconds", Millis: "epoch_millis",
	Micros: "epoch_micros", Nanos: "epoch_nanos", Serial: "spreadsheet_serial",
	DateDigits: "yyyyMMdd", HourDigits: "yyyyMMddHH", MinuteDigits: "yyyyMMddHHmm", SecondDigits: "yyyyMMddHHmmss",
}

// Format returns the unit's name as a Spec's time_format.
func (u Unit) Format() string { return unitFormats[u] }

// UnitOf returns the unit that a time_format names, or NoUnit.
func UnitOf(format string) Unit {
	for unit := Days; unit < UnitCount; unit++ {
		if unitFormats[unit] == format {
			return unit
		}
	}
	return NoUnit
}

// IsWallClock reports whether the unit gives a local reading, to which a time zone applies.
func (u Unit) IsWallClock() bool { return u >= Serial || u == Days }

const (
	firstPlausibleSecond = 315_532_800   // 1980
	lastPlausibleSecond  = 4_102_444_800 // 2100
	serialOfEpoch        = 25_569
	// The years 1 to 9999, which RFC 3339 can spell.
	earliestMillis = -62_135_596_800_000
	latestMillis   = 253_402_300_799_999
)

// UnitBySize returns the one unit in which a whole number is a time in the decades around now, or NoUnit. The ranges
// do not overlap. HourDigits and MinuteDigits are never chosen, because they share theirs with Seconds.
func UnitBySize(value int64) Unit {
	within := func(perSecond int64) bool {
		return value >= firstPlausibleSecond*perSecond && value < lastPlausibleSecond*perSecond
	}
	switch {
	case value < 3652:
		return NoUnit
	case value < serialOfEpoch: // until 2040
		return Days
	case value < 73_051: // 1970 to 2100
		return Serial
	case within(1):
		return Seconds
	case within(1e3):
		return Millis
	case within(1e6):
		return Micros
	case within(1e9):
		return Nanos
	case DateDigits.Fits(value):
		return DateDigits
	case SecondDigits.Fits(value):
		return SecondDigits
	default:
		return NoUnit
	}
}

// Fits reports whether value spells a date from 1900 to 2099 in one of the four digit units.
func (u Unit) Fits(value int64) bool {
	scale := powersOfTen[2*(u-DateDigits)]
	if value < 1900_00_00*scale || value >= 2100_00_00*scale {
		return false
	}
	_, ok := u.fromDigits(value)
	return ok
}

func (u Unit) fromDigits(value int64) (int64, bool) {
	if value < 0 || value >= 1e8*powersOfTen[2*(u-DateDigits)] {
		return 0, false
	}
	value *= powersOfTen[2*(SecondDigits-u)]
	date, hour, minute, second := int(value/1e6), value/1e4%100, value/100%100, value%100
	days, ok := epochDay(date/1e4, date/100%100, date%100)
	return days*MillisPerDay + (hour*3600+minute*60+second)*1000, ok && date >= 1000_00_00 && hour < 24 && minute < 60 && second < 60
}

var nanosPerUnit = [UnitCount]int64{
	Days: MillisPerDay * 1e6, Hours: 3600e9, Minutes: 60e9, Seconds: 1e9, Millis: 1e6, Micros: 1e3, Nanos: 1, Serial: MillisPerDay * 1e6,
}

// FromWhole converts a count of units to epoch milliseconds. Cut says that a part of a millisecond was dropped.
func (u Unit) FromWhole(value int64) (millis int64, cut, ok bool) {
	if u >= DateDigits {
		millis, ok = u.fromDigits(value)
		return millis, false, ok
	}
	if perMilli := nanosPerMilli / nanosPerUnit[u]; perMilli > 1 {
		if millis = value / perMilli; value%perMilli < 0 {
			millis--
		}
		return millis, value%perMilli != 0, millis >= earliestMillis && millis <= latestMillis
	}
	if u == Serial {
		value -= serialOfEpoch
	}
	size := nanosPerUnit[u] / nanosPerMilli
	return value * size, false, value >= earliestMillis/size && value <= latestMillis/size
}

// FromNumber is FromWhole for a number that may have a fraction. No float takes part, so no digit is lost.
func (u Unit) FromNumber(n *Number) (millis int64, cut, ok bool) {
	if whole, fits := n.Int(); fits {
		return u.FromWhole(whole)
	}
	if n.IsWhole() || u >= DateDigits {
		return 0, false, false
	}
	var count, divisor, remainder big.Int
	count.SetString(string(n.Digits), 10)
	if count.Mul(&count, big.NewInt(nanosPerUnit[u])); n.Negative {
		count.Neg(&count)
	}
	divisor.Exp(big.NewInt(10), big.NewInt(int64(6-n.Exponent)), nil)
	if u == Serial { // a spreadsheet's fraction of a day is a float's approximation, so take the nearest millisecond
		count.Add(&count, remainder.Rsh(&divisor, 1))
	}
	count.DivMod(&count, &divisor, &remainder)
	millis, cut = count.Int64(), remainder.Sign() != 0
	if u == Serial {
		millis, cut = millis-serialOfEpoch*MillisPerDay, false
	}
	return millis, cut, count.IsInt64() && millis >= earliestMillis && millis <= latestMillis
}

// Truncated returns the part of n before the decimal mark, if it fits 64 bits.
func (n *Number) Truncated() (int64, bool) {
	whole := *n
	if whole.Exponent < 0 {
		whole.Digits, whole.Exponent = whole.Digits[:max(0, len(whole.Digits)+whole.Exponent)], 0
	}
	return whole.Int()
}
