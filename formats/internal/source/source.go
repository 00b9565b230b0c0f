// Package source holds what every format's reader shares: the contract, the limits and the account of what was left out.
package source

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/layout"
)

// File is input that can be read at any offset.
type File interface {
	io.ReaderAt
	Size() int64
}

// Reader yields the records of one file.
type Reader interface {
	// Next replaces the content of its argument with the next records, and returns io.EOF when none are left.
	// A batch may hold only Faults. A file with a header or schema and no rows gives one empty batch with its Fields.
	Next(*batch.Records) error
	// Info is complete once Next has returned io.EOF.
	Info() Info
	Close() error
}

// Info says how a file was read and what was left out.
type Info struct {
	Format      string   `json:"format"`
	Compression string   `json:"compression,omitempty"`
	Dialect     *Dialect `json:"dialect,omitempty"`
	Sheets      []string `json:"sheets,omitempty"`
	Sheet       string   `json:"sheet,omitempty"`
	// Skipped holds the first MaxSkippedLines of SkippedCount lines.
	Skipped      []SkippedLine `json:"skipped,omitempty"`
	SkippedCount int64         `json:"skipped_count,omitempty"`
	Warnings     []string      `json:"warnings,omitempty"`
	// PresumedHeader is the line of a header that could as well be a record, or 0.
	PresumedHeader int64 `json:"-"`
}

// None stands for a delimiter, quote, escape or comment mark that the file does not have.
const None = "none"

// Dialect describes a CSV file. Each mark is the text itself, or None.
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	// Escape equals Quote when quotes are doubled.
	Escape   string `json:"escape"`
	Comment  string `json:"comment"`
	Encoding string `json:"encoding"`
	Header   bool   `json:"header"`
	// SkippedLines counts the lines above the header, or above the first row.
	SkippedLines int64 `json:"skipped_lines"`
}

// SkippedLine is a line that holds no record.
type SkippedLine struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// The reasons for which a line is skipped.
const (
	SkippedTitle  = "above the table"
	SkippedEmpty  = "empty"
	SkippedNote   = "comment"
	SkippedHeader = "repeats the header"
	SkippedFooter = "below the table"
	SkippedUnits  = "units, labels or a rule below the header"
	SkippedUpper  = "part of the header"
)

const maxSkippedText = 500

// Skip records a line that holds no record.
func (i *Info) Skip(line int64, reason string, text []byte) {
	i.SkippedCount++
	if len(i.Skipped) >= MaxSkippedLines {
		return
	}
	shown := Printable(text[:min(len(text), 4*maxSkippedText)])
	if utf8.RuneCountInString(shown) > maxSkippedText {
		shown = string([]rune(shown)[:maxSkippedText]) + "…"
	}
	i.Skipped = append(i.Skipped, SkippedLine{Line: line, Reason: reason, Text: shown})
}

// SkipSubheader records a row of units. Since it might have been meant as data, it gets a warning too.
func (i *Info) SkipSubheader(line int64, text []byte) {
	i.Skip(line, SkippedUnits, text)
	i.Warn("Line %d holds units, labels or a rule, not data, and was skipped.", line)
}

// SkipRepeatedHeader records a line that equals the header, with one warning if that may have been a record itself.
func (i *Info) SkipRepeatedHeader(line int64, text []byte, table layout.Table) {
	const warning = "Lines that repeat the header were skipped. If the file has no header and they are data, set the header to false."
	if i.Skip(line, SkippedHeader, text); !table.Certain && !slices.Contains(i.Warnings, warning) {
		i.Warnings = append(i.Warnings, warning)
	}
}

// WarnOfLayout tells of what stands above a table whose first row, or last row of the header, is at line.
func (i *Info) WarnOfLayout(line int64, table layout.Table) {
	if table.Presumed {
		i.PresumedHeader = line
	}
	if table.FiguresAbove > 1 {
		i.Warn("%s with figures stood above the table at line %d and were skipped. If they are data, set the number of lines to skip, or give them a file of their own.",
			Count(table.FiguresAbove, "row"), line)
	}
	if table.Upper > 0 {
		i.Warn("The header has %d rows, down to line %d. Their names were joined.", table.Upper+1, line)
	}
}

// IsFooter reports whether the table ends above a last row that the layout has judged, and warns of totals.
func (i *Info) IsFooter(line int64, footer layout.Footer) bool {
	switch footer {
	case layout.Total:
		i.Warn("Line %d is a row of totals and was skipped, so that sums do not count it twice.", line)
	case layout.PossibleTotal:
		i.Warn("Line %d may be a row of totals and was read as data. If it is one, leave it out with a filter.", line)
	}
	return footer == layout.Note || footer == layout.Total
}

// Warn adds a warning, formatted as by fmt.Sprintf.
func (i *Info) Warn(format string, args ...any) {
	i.Warnings = append(i.Warnings, fmt.Sprintf(format, args...))
}

// Clone returns a copy that can be added to without changing i.
func (i Info) Clone() Info {
	i.Skipped, i.Warnings = slices.Clone(i.Skipped), slices.Clone(i.Warnings)
	if i.Dialect != nil {
		i.Dialect = new(*i.Dialect)
	}
	return i
}

// Printable returns text as valid UTF-8, with each byte that is not written as \xNN so that none is lost.
func Printable(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02X`, text[0])
		} else {
			b.Write(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// Count returns "1 row" or "2 rows".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
