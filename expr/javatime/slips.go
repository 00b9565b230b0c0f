package javatime

import (
	"fmt"
	"strings"
)

// slip is one fault in a pattern.
type slip struct {
	at     int // bytes
	reason string
	// mended is the pattern without this fault, or empty.
	mended string
}

// repair mends one fault after another, and returns the result only if it is sound.
func repair(fault *slip, reading bool) string {
	for range 12 {
		mended := fault.mended
		if mended == "" || len(mended) > MaxPatternLength {
			return ""
		}
		if _, fault = check(mended, reading); fault == nil {
			return mended
		}
	}
	return ""
}

func check(source string, reading bool) ([]token, *slip) {
	if mended := fromStrftime(source); mended != source && !strings.Contains(source, "'") {
		return nil, &slip{at: strings.IndexByte(source, '%'), reason: "A time pattern uses letters, not % codes", mended: mended}
	}
	tokens, fault := tokenize(source)
	if fault != nil {
		return nil, fault
	}
	d := draft{source, tokens}
	rules := []func(int) *slip{d.unknownLetter, d.confusedLetter}
	if reading {
		rules = append(rules, d.unreadable)
	}
	for _, rule := range rules {
		for i, t := range tokens {
			if t.letter == 0 {
				continue
			}
			if fault := rule(i); fault != nil {
				return nil, fault
			}
		}
	}
	if !has(tokens, fieldLetters) {
		return nil, &slip{reason: "The time pattern has no date or time in it; an example is yyyy-MM-dd HH:mm:ss"}
	}
	return tokens, nil
}

func fromStrftime(source string) string {
	if !strings.Contains(source, "%") {
		return source
	}
	return strings.NewReplacer(
		"%Y", "yyyy", "%y", "yy", "%m", "MM", "%d", "dd", "%H", "HH", "%I", "hh", "%M", "mm", "%S", "ss", "%f", "SSSSSS",
		"%p", "a", "%b", "MMM", "%B", "MMMM", "%a", "EEE", "%A", "EEEE", "%j", "DDD", "%z", "Z", "%Z", "z",
		"%F", "yyyy-MM-dd", "%T", "HH:mm:ss",
	).Replace(source)
}

// draft is a pattern under inspection.
type draft struct {
	source string
	tokens []token
}

func (d draft) text(i int) string { return d.source[d.tokens[i].start:d.tokens[i].end] }

// replace reports a fault in token i that the given text mends.
func (d draft) replace(i int, with, format string, args ...any) *slip {
	t := d.tokens[i]
	fault := &slip{at: t.start, reason: fmt.Sprintf(format, args...)}
	if with != "" {
		fault.mended = d.source[:t.start] + with + d.source[t.end:]
	}
	return fault
}

// neighbour returns the field before (step -1) or after (step 1) token i.
func (d draft) neighbour(i, step int) token {
	for i += step; i >= 0 && i < len(d.tokens); i += step {
		if d.tokens[i].letter != 0 {
			return d.tokens[i]
		}
	}
	return token{}
}

func (d draft) afterColon(i int) bool { return i > 0 && d.tokens[i-1].literal == ":" }

func (d draft) unknownLetter(i int) *slip {
	t, text := d.tokens[i], d.text(i)
	switch {
	case t.letter == 'z' && t.count > 3:
		return d.replace(i, "ZZZ", "Long zone names (%s) are not supported", text)
	case t.count > maxFieldWidth && t.is(fieldLetters):
		return d.replace(i, "", "A letter in a time pattern may be repeated at most %d times", maxFieldWidth)
	case t.is(fieldLetters):
		return nil
	}
	// These come from java.time, .NET and Moment.js.
	foreign := map[string]string{
		"X": "Z", "XX": "Z", "XXX": "ZZ", "VV": "ZZZ", "uuuu": "yyyy", "uu": "yy", "A": "a", "tt": "a",
		"fff": "SSS", "ffffff": "SSSSSS", "fffffff": "SSSSSSS",
	}
	if ours, ok := foreign[text]; ok {
		return d.replace(i, ours, "Pinot's time patterns have %s in place of %s", ours, text)
	}
	word := t.end
	for j := i + 1; j < len(d.tokens) && d.tokens[j].letter != 0; j++ {
		if d.tokens[j].is(fieldLetters) && (t.letter < 'a' && d.tokens[j].count > 1 || t.letter == 'T') {
			break
		}
		word = d.tokens[j].end
	}
	fault := d.replace(i, "", "The letter %c means nothing in a time pattern, so it needs quotes", t.letter)
	fault.mended = d.source[:t.start] + "'" + d.source[t.start:word] + "'" + d.source[word:]
	return fault
}

// confusedLetter finds letters in the wrong case, which Joda accepts and takes for another field.
func (d draft) confusedLetter(i int) *slip {
	t, text := d.tokens[i], d.text(i)
	before, after := d.neighbour(i, -1), d.neighbour(i, 1)
	lower, upper := strings.ToLower(text), strings.ToUpper(text)
	switch {
	case t.letter == 'm' && !before.is(hourLetters) && !has(d.tokens, "M") && (before.is("yYdD") || after.is("yYdD")):
		return d.replace(i, upper, "%s is the minute, and %s the month", text, upper)
	case t.letter == 'M' && t.count <= 2 && before.is(hourLetters) && (d.afterColon(i) || !has(d.tokens, "m") && has(d.tokens[:i], "M")):
		return d.replace(i, lower, "%s is the month, and %s the minute", text, lower)
	case t.letter == 'D' && has(d.tokens, "M") && !has(d.tokens, "d"):
		return d.replace(i, lower, "%s is the day of the year, and %s the day of the month", text, lower)
	case t.letter == 'S' && before.letter == 'm' && !has(d.tokens, "s"):
		return d.replace(i, "ss", "%s is a fraction of a second, and ss the second", text)
	case t.letter == 's' && t.count > 2 && before.letter == 's':
		return d.replace(i, upper, "%s is the second, and %s its fraction", text, upper)
	case t.letter == 'x' && has(d.tokens, "MdD") && !has(d.tokens, "w"):
		return d.replace(i, strings.Repeat("y", t.count), "%s is the year of the week, which differs around New Year", text)
	}
	return nil
}

// unreadable finds fields that do not determine a time.
func (d draft) unreadable(i int) *slip {
	t, text := d.tokens[i], d.text(i)
	switch {
	case t.is("hK") && !has(d.tokens, "a"):
		return d.replace(i, strings.Repeat("H", t.count), "%s is a 12-hour clock, and without the letter a for AM or PM every time would be read as morning", text)
	case t.is("yY") && has(d.tokens, "w") && !has(d.tokens, "x"):
		return d.replace(i, strings.Repeat("x", t.count), "A week belongs to a week-based year (x), which differs from %s around New Year", text)
	case t.letter == 'w' && !has(d.tokens, yearLetters), t.letter == 'x' && !has(d.tokens, "w"):
		return d.replace(i, "", "A week needs both its year and its number, as in xxxx-'W'ww")
	case t.is("eE") && !has(d.tokens, "dDw"):
		return d.replace(i, "", "A day of the week (%s) needs the day of the month or the week too", text)
	}
	return nil
}

func (p *Pattern) findWarnings(reading bool) []string {
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, t := range p.tokens {
		switch {
		case t.letter == 'Y':
			warn("Y is the calendar year here and in Pinot, but the week-based year in most Java tools; y means the same everywhere.")
		case t.is("hK") && !has(p.tokens, "a"):
			warn("%c is a 12-hour clock and the pattern has no AM or PM; H is the 24-hour clock.", t.letter)
		case t.letter == 'w' && !has(p.tokens, "x") && has(p.tokens, "yY"):
			warn("Around New Year a week belongs to another year than its days; x is the year of the week.")
		}
		if reading && t.is(yearLetters) && t.count == 2 {
			warn("Two-digit years are read as %d to %d.", p.firstYear, p.firstYear+99)
		}
	}
	if reading && !has(p.tokens, yearLetters) {
		warn("The pattern has no year, so every time falls in %d.", p.defaultYear())
	}
	return warnings
}
