package wording

import (
	"strings"
	"unicode"
)

// Inert puts an apostrophe before whatever a spreadsheet would run as a formula: at the start of the cell, and after
// each character at which one set to another delimiter would start a new cell.
func Inert(text string) string {
	var safe strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || (atStart && (unicode.IsSpace(r) || r == '"'))
	}
	return safe.String()
}
