package javatime

import (
	"time"
	_ "time/tzdata" // zones must work in an image that has no zone files
)

// Zone returns the zone with an IANA name such as Europe/Paris, or an offset such as +05:30.
func Zone(name string) (*time.Location, bool) {
	if name == "" || name == "Local" || len(name) > 64 {
		return nil, false
	}
	if name[0] == '+' || name[0] == '-' {
		seconds, n := readOffset([]byte(name))
		return time.FixedZone(string(appendOffset(nil, seconds, true)), seconds), n == len(name)
	}
	if name[0] < 'A' || name[0] > 'Z' { // the zone directory also holds files such as localtime
		return nil, false
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil
}

// Resolve returns, in UTC, the instant at which the clocks of a zone (nil for UTC) show what wall shows in UTC.
// Of two such instants it takes the earlier. If the clocks skipped that time, it returns false and the instant
// that they would have meant had they not jumped.
func Resolve(wall time.Time, zone *time.Location) (time.Time, bool) {
	if zone == nil || zone == time.UTC {
		return wall, true
	}
	before := offsetAt(wall.Add(-24*time.Hour), zone)
	early := wall.Add(-before)
	after := offsetAt(early, zone)
	if after == before {
		return early, true
	}
	if late := wall.Add(-after); offsetAt(late, zone) == after {
		return late, true
	}
	return early, false
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// readOffset reads Z, +01, +0130 or +01:30. It returns a length of 0 for anything else.
func readOffset(text []byte) (seconds, length int) {
	if hasPrefixFold(text, "Z") {
		return 0, 1
	}
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return 0, 0
	}
	hours, n := digits(text[1:], 2)
	if n != 2 || hours > 23 {
		return 0, 0
	}
	seconds, length = hours*3600, 3
	start := length
	if hasPrefixFold(text[start:], ":") {
		start++
	}
	if minutes, n := digits(text[start:], 2); n == 2 && minutes < 60 {
		seconds, length = seconds+minutes*60, start+2
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, length
}

// readAbbreviation knows the abbreviations that Joda knows; most others name several zones.
func readAbbreviation(text []byte, r *reading) (int, bool) {
	hours := 0
	switch string(text[:min(3, len(text))]) {
	case "UTC", "GMT":
	case "EDT":
		hours = -4
	case "EST", "CDT":
		hours = -5
	case "CST", "MDT":
		hours = -6
	case "MST", "PDT":
		hours = -7
	case "PST":
		hours = -8
	default:
		return 0, false
	}
	return 3, r.set(offset, hours*3600)
}

func (p *Pattern) readZoneName(text []byte, r *reading) (int, bool) {
	n := 0
	for n < len(text) && (isLetter(text[n]) || text[n]-'0' <= 9 || text[n] == '/' || text[n] == '_' || text[n] == '-' || text[n] == '+') {
		n++
	}
	name := string(text[:n])
	if known, ok := p.zones.Load(name); ok {
		r.zone, ok = known.(*time.Location)
		return n, ok
	}
	zone, ok := Zone(name)
	if ok {
		p.zones.Store(name, zone)
		r.zone = zone
	}
	return n, ok
}
