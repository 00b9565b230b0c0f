package minion

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/dataset"
	"decant/formats"
	"decant/mapping"
	"decant/pinot"
	"decant/wording"
)

// HeadBytes is how much of a file's start is examined.
const HeadBytes = 64 << 10

// File is what Decant's reader found at the start of a file.
type File struct {
	Name   string
	Info   formats.Info
	Fields []string
	// Head is the first HeadBytes, after decompression.
	Head []byte
}

// Reading is how to tell a minion to read a file.
type Reading struct {
	Format  string
	Options map[string]string
}

// plainURL has no character that Pinot takes for a part of a URL or a glob.
var plainURL = regexp.MustCompile(`^s3://[A-Za-z0-9._-]+(/[A-Za-z0-9._=@:,+-]+)+$`)

// ReadingOf returns how a minion reads the file to the same records as Decant, or else why it cannot, as the rest of a
// sentence that starts with the file's name.
func ReadingOf(file File, m dataset.Mapping, release pinot.Capabilities) (reading Reading, obstacle string) {
	info, text := file.Info, bytes.TrimLeft(file.Head, " \t\r\n")
	isText := slices.Contains([]string{formats.CSV, formats.JSON, formats.JSONLines}, info.Format)
	switch {
	case !plainURL.MatchString(file.Name):
		return reading, "has a space or a sign in its name that Pinot cannot fetch"
	case info.Compression != "" && (info.Compression != "gzip" || !isText):
		return reading, "is packed with " + info.Compression + ", and Pinot unpacks only text in gzip"
	case (info.Compression != "") != strings.HasSuffix(file.Name, ".gz"):
		return reading, "must end in .gz if, and only if, it is compressed"
	case info.Format == formats.Avro || info.Format == formats.Parquet:
		return Reading{Format: info.Format}, ""
	case !isText:
		return reading, "is in the format " + info.Format + ", which Pinot does not read"
	case !isUTF8(file.Head) || info.Dialect != nil && info.Dialect.Encoding != "utf-8":
		return reading, "is not in UTF-8, the only encoding that Pinot reads"
	case info.Format == formats.CSV:
		return csvReading(file, m, release)
	case info.Format == formats.JSON && !bytes.HasPrefix(text, []byte("[")) || skippedText(info, "") != "":
		return reading, "is neither one JSON object on each line nor one list of objects"
	}
	return Reading{Format: formats.JSON}, ""
}

// isUTF8 allows for a last character that the head cuts short. Text in UTF-16 is valid UTF-8, but full of zeros.
func isUTF8(head []byte) bool {
	if len(head) == HeadBytes {
		head = bytes.TrimRightFunc(head, func(r rune) bool { return r == utf8.RuneError })
	}
	return utf8.Valid(head) && bytes.IndexByte(head, 0) < 0
}

// skippedText names the first line that Decant skips and Pinot would take for a row. Pinot passes over comments if it is told their mark.
func skippedText(info formats.Info, comment string) string {
	for _, line := range info.Skipped {
		if line.Text != "" && (comment == "" || !strings.HasPrefix(line.Text, comment)) {
			return fmt.Sprintf("line %d (%s)", line.Line, line.Reason)
		}
	}
	return ""
}

// headerObstacle compares the fields that the Mapping reads with the names under which Pinot would find them.
func headerObstacle(fields, names []string, m dataset.Mapping) string {
	isNeeded := m.Needs()
	for i, place := range mapping.Match(mapping.FieldsOf(m.Columns), fields) {
		if column := m.Columns[i]; place >= 0 && isNeeded(column) && !slices.Contains(names, column.Field()) {
			return "has no header cell that is exactly " + wording.Value(column.Field()) + ", with no space or byte order mark, so Pinot would store nulls for it"
		}
	}
	return ""
}

func csvReading(file File, m dataset.Mapping, release pinot.Capabilities) (Reading, string) {
	dialect, reading := file.Info.Dialect, Reading{Format: formats.CSV}
	// These are the options that differ from what Pinot assumes unasked.
	options := map[string]string{}
	differs := func(option, value string, usual ...string) {
		if !slices.Contains(usual, value) {
			options[option] = value
		}
	}
	differs("delimiter", dialect.Delimiter, ",", formats.None)
	differs("quoteCharacter", dialect.Quote, `"`, formats.None)
	differs("escapeCharacter", dialect.Escape, dialect.Quote, formats.None)
	differs("commentMarker", dialect.Comment, "", formats.None)
	marks := []string{options["delimiter"], options["quoteCharacter"], options["escapeCharacter"], options["commentMarker"]}
	marks = slices.DeleteFunc(marks, func(mark string) bool { return mark == "" })
	switch skipped := skippedText(file.Info, options["commentMarker"]); {
	case !dialect.Header:
		return reading, "has no header, and Pinot would take its first row for one"
	case skipped != "":
		return reading, "has a " + skipped + " that Pinot would not skip"
	case slices.ContainsFunc(marks, func(mark string) bool { return utf8.RuneCountInString(mark) > 1 }):
		return reading, "has a delimiter or other mark of several characters, and Pinot takes only one"
	case len(marks) > 0 && !release.MinionReaderOptions:
		return reading, fmt.Sprintf("is written with %s, and the minions of Pinot %s read only CSV with commas and double quotes (1.5 reads others)",
			wording.Value(marks[0]), release.Version)
	}
	rows := headRows(file.Head, options)
	if len(rows) == 0 {
		return reading, "starts with a header that Pinot cannot read"
	}
	if release.MinionReaderOptions {
		// Unasked, Pinot drops lines that it cannot parse, trims values and cuts them at semicolons.
		options["stopOnError"], options["ignoreSurroundingSpaces"], options["multiValueDelimiterEnabled"] = "true", "false", "false"
		reading.Options = options
	}
	if obstacle := headerObstacle(file.Fields, rows[0], m); obstacle != "" || release.MinionReaderOptions {
		return reading, obstacle
	}
	return reading, valueObstacle(rows, m)
}

// headRows splits the head as plainly as Pinot does, which keeps a byte order mark and the spaces around a name.
func headRows(head []byte, options map[string]string) (rows [][]string) {
	if quote := options["quoteCharacter"]; quote != "" {
		head = bytes.ReplaceAll(head, []byte(quote), []byte(`"`))
	}
	reader := csv.NewReader(bytes.NewReader(head))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	for mark, setting := range map[string]*rune{"delimiter": &reader.Comma, "commentMarker": &reader.Comment} {
		if options[mark] != "" {
			*setting, _ = utf8.DecodeRuneInString(options[mark])
		}
	}
	for row, err := reader.Read(); err == nil; row, err = reader.Read() {
		rows = append(rows, row)
	}
	if len(head) >= HeadBytes && len(rows) > 1 {
		return rows[:len(rows)-1] // it is cut short
	}
	return rows
}

// valueObstacle finds text that a reader without options cuts or trims.
func valueObstacle(rows [][]string, m dataset.Mapping) string {
	isNeeded := m.Needs()
	for _, column := range m.Columns {
		place := slices.Index(rows[0], column.Field())
		if place < 0 || column.IsDerived() || !isNeeded(column) {
			continue
		}
		for _, row := range rows[1:] {
			switch value := strings.Join(row[min(place, len(row)):min(place+1, len(row))], ""); {
			case strings.Contains(value, ";"):
				return fmt.Sprintf("has %s in column %s, which this release of Pinot cuts at each semicolon", wording.Value(value), column.Name)
			case column.Type == batch.String && !column.Trim && strings.TrimSpace(value) != value:
				return fmt.Sprintf("has %s in column %s, whose outer spaces this release of Pinot removes", wording.Value(value), column.Name)
			}
		}
	}
	return ""
}

// FindSemicolon describes the first value of CSV records that a reader without options fails at, or returns "".
func FindSemicolon(records *batch.Records, m dataset.Mapping) string {
	for i, field := range records.Fields {
		if !slices.ContainsFunc(m.Stored(), func(c dataset.Column) bool { return c.Field() == field.Name }) {
			continue
		}
		if row := slices.IndexFunc(records.Columns[i], func(cell batch.Cell) bool { return bytes.IndexByte(cell.In(records.Data), ';') >= 0 }); row >= 0 {
			return fmt.Sprintf("line %d, field %s: this release of Pinot cuts the value at its semicolon", records.Lines[row], field.Name)
		}
	}
	return ""
}
