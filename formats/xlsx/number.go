package xlsx

import (
	"math"
	"strconv"
	"strings"
	"time"

	"decant/batch"
	"decant/formats/internal/value"
)

// style is what a cell's number format says about its number.
type style struct {
	date, clock, elapsed bool
	// digits is the width of a format such as 00000, with which codes keep their leading zeros.
	digits int
}

// builtInFormat returns a format like the built-in one with this id, as far as dates and times go.
func builtInFormat(id int) string {
	switch {
	case id == 22:
		return "y h"
	case id == 46:
		return "[h]"
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return "h"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 74, id == 81:
		return "y"
	}
	return ""
}

func styleOf(code string) style {
	var s style
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return style{digits: len(code)}
	}
	code = strings.NewReplacer("general", "", "am/pm", "h", "a/p", "h").Replace(strings.ToLower(code))
	month := false
	// skipTo returns the position of the next closer, or of the end.
	skipTo := func(i int, closer string) int {
		inside, _, _ := strings.Cut(code[i+1:], closer)
		return i + 1 + len(inside)
	}
	for i := 0; i < len(code) && code[i] != ';'; i++ {
		switch code[i] {
		case '\\', '_', '*':
			i++
		case '"':
			i = skipTo(i, `"`)
		case '[':
			end := skipTo(i, "]")
			s.elapsed = s.elapsed || end > i+1 && strings.Trim(code[i+1:end], "hms") == ""
			i = end
		case 'y', 'd':
			s.date = true
		case 'h', 's':
			s.clock = true
		case 'm':
			month = true
		}
	}
	s.date = s.date || month && !s.clock && !s.elapsed
	return s
}

const (
	millisPerDay = 86_400_000
	// lastDay is 9999-12-31.
	lastDay = 2958465
)

// number spells a stored number as its style means it.
func (w *workbook) number(stored string, s style) cell {
	f, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return cell{kind: batch.TextCell, text: stored}
	}
	if (s.date || s.clock || s.elapsed) && math.Abs(f) <= lastDay+1 {
		return w.time(f, s)
	}
	text := stored
	// Whole numbers keep the digits that were written. Others are binary fractions, of which Excel shows 15 digits.
	if digits := strings.TrimPrefix(stored, "-"); strings.Trim(digits, "0123456789") != "" || digits[0] == '0' {
		if f != math.Trunc(f) {
			f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', 14, 64), 64)
		}
		text = string(batch.AppendFloat(nil, f, 64))
	}
	if len(text) < s.digits && strings.Trim(text, "0123456789") == "" {
		return cell{kind: batch.TextCell, text: strings.Repeat("0", s.digits-len(text)) + text}
	}
	return cell{kind: batch.NumberCell, text: text}
}

// time spells a number of days, rounded to the millisecond, which is all that Excel keeps.
func (w *workbook) time(days float64, s style) cell {
	millis := int64(math.Round(days * millisPerDay))
	if (s.elapsed || !s.date && days < 1) && math.Abs(days) < 100_000 {
		return cell{kind: batch.TextCell, text: string(value.Clock(nil, time.Duration(millis)*time.Millisecond))}
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case w.from1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case days >= 60 && days < 61:
		return cell{kind: batch.TextCell, text: "1900-02-29"} // a day that only Excel has
	case days > 0 && days < 60:
		epoch = epoch.AddDate(0, 0, 1)
	}
	millis += epoch.UnixMilli()
	if !s.clock && millis%millisPerDay == 0 {
		return cell{kind: batch.TimeCell, text: string(value.Date(nil, millis/millisPerDay))}
	}
	return cell{kind: batch.TimeCell, text: string(value.Timestamp(nil, millis, time.Millisecond, false))}
}
