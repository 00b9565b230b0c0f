// Package wording spells counts, lists and values the same way in every message.
package wording

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Number groups a count's digits: 1,234,567.
func Number[T int | int64](n T) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count joins a number to the words that fit it: "1 row", "2 rows".
func Count[T int | int64](n T, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// List joins the first few items: "a, b and c", or "a, b, … and 40 more".
func List(items []string) string {
	const most = 12
	switch last := len(items) - 1; {
	case last <= 0:
		return strings.Join(items, "")
	case last > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// Value quotes the start of a user's value for use in a sentence.
func Value(text string) string {
	const most = 60
	return strconv.Quote(Clip(text, most))
}

// Clip returns text, or its first characters and an ellipsis if it is longer than most bytes.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return text[:most] + "…"
}
