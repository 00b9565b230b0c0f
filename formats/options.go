package formats

import (
	"slices"
	"strings"

	"decant/formats/csv"
	"decant/formats/internal/charset"
	"decant/formats/internal/source"
	"decant/problem"
)

// The formats.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
	JSON      = "json"
	Parquet   = "parquet"
	Avro      = "avro"
	Excel     = "xlsx"
)

// None is the Delimiter, Quote, Escape or Comment of a file that has none.
const None = source.None

const (
	maxDelimiterBytes = 8
	maxSkipLines      = 1_000_000
)

// Options force how a file is read. The zero value of each means detect.
type Options struct {
	Format string
	// Delimiter is the text itself, None, or a name: comma, semicolon, tab (or \t), pipe, space, colon.
	Delimiter string
	// Quote and Escape are one character each, or None. Doubled quotes are understood whatever the Escape.
	Quote, Escape string
	// Comment starts a line that is not data, or is None.
	Comment  string
	Encoding string
	// Header and SkipLines, the number of lines above the header or the first row, apply to CSV and Excel.
	Header    *bool
	SkipLines *int
	// Sheet is the name of an Excel sheet, or else its number from 1.
	Sheet string
}

// Choice is one value of an option, with the label that a form shows for it.
type Choice struct{ Value, Label string }

// Formats lists the values of Options.Format.
func Formats() []Choice {
	return []Choice{{CSV, "CSV"}, {JSONLines, "JSON Lines"}, {JSON, "JSON"}, {Parquet, "Parquet"}, {Avro, "Avro"}, {Excel, "Excel"}}
}

// Delimiters lists the usual values of Options.Delimiter.
func Delimiters() []Choice {
	return []Choice{{",", "Comma"}, {";", "Semicolon"}, {"\t", "Tab"}, {"|", "Bar"}, {" ", "Space"}, {":", "Colon"}, {None, "None (one column)"}}
}

// Encodings lists the usual values of Options.Encoding. Any label of the WHATWG Encoding Standard is accepted too.
func Encodings() []Choice {
	return []Choice{
		{"utf-8", "UTF-8"}, {"utf-16le", "UTF-16, little-endian"}, {"utf-16be", "UTF-16, big-endian"},
		{"windows-1252", "Western European (Windows-1252, Latin-1)"}, {"iso-8859-15", "Western European (Latin-9)"},
		{"windows-1250", "Central European (Windows-1250)"}, {"iso-8859-2", "Central European (Latin-2)"},
		{"windows-1251", "Cyrillic (Windows-1251)"}, {"koi8-r", "Cyrillic (KOI8-R)"}, {"windows-1253", "Greek (Windows-1253)"},
		{"windows-1254", "Turkish (Windows-1254)"}, {"windows-1255", "Hebrew (Windows-1255)"}, {"windows-1256", "Arabic (Windows-1256)"},
		{"windows-1257", "Baltic (Windows-1257)"}, {"windows-1258", "Vietnamese (Windows-1258)"}, {"windows-874", "Thai (Windows-874)"},
		{"shift_jis", "Japanese (Shift JIS)"}, {"euc-jp", "Japanese (EUC-JP)"}, {"gbk", "Simplified Chinese (GBK)"},
		{"big5", "Traditional Chinese (Big5)"}, {"euc-kr", "Korean (EUC-KR)"},
		{"macintosh", "Mac Roman"}, {"cp850", "DOS Western European (850)"}, {"cp437", "DOS United States (437)"},
	}
}

// Validate returns a problem.List with an entry, at "reader.delimiter" and so on, for each option that is wrong.
func (o Options) Validate() error {
	var faults problem.List
	if o.Format != "" && !slices.ContainsFunc(Formats(), func(c Choice) bool { return c.Value == o.Format }) {
		faults.Add("reader.format", "The format %q is not known. Use csv, jsonl, json, parquet, avro or xlsx.", o.Format)
	}
	delimiter := o.csv().Delimiter
	if len(delimiter) > maxDelimiterBytes || strings.ContainsAny(delimiter, "\r\n\x00") || source.Printable([]byte(delimiter)) != delimiter {
		faults.Add("reader.delimiter", "The delimiter must be 1 to %d characters without a line break, or tab, space or none.", maxDelimiterBytes)
	}
	for _, mark := range [...]struct{ name, value string }{{"quote", o.Quote}, {"escape", o.Escape}} {
		switch {
		case mark.value == "" || mark.value == None:
		case len(mark.value) != 1 || mark.value[0] <= ' ' || mark.value[0] > '~':
			faults.Add("reader."+mark.name, "The %s must be one visible ASCII character, or none.", mark.name)
		case delimiter != None && strings.Contains(delimiter, mark.value):
			faults.Add("reader."+mark.name, "The %s must differ from the delimiter.", mark.name)
		}
	}
	if strings.ContainsAny(o.Comment, "\r\n") {
		faults.Add("reader.comment", "The comment mark cannot hold a line break. Use text such as #, or none.")
	}
	if _, known := charset.Canonical(o.Encoding); o.Encoding != "" && !known {
		faults.Add("reader.encoding", "The encoding %q is not known. Use a name such as utf-8, utf-16 or windows-1252.", o.Encoding)
	}
	if o.SkipLines != nil && (*o.SkipLines < 0 || *o.SkipLines > maxSkipLines) {
		faults.Add("reader.skip_lines", "The number of lines to skip must be from 0 to %d.", maxSkipLines)
	}
	return faults.Err()
}

func (o Options) csv() csv.Options {
	return csv.Options{
		Delimiter: csv.DelimiterNamed(o.Delimiter), Quote: o.Quote, Escape: o.Escape, Comment: o.Comment,
		Header: o.Header, SkipLines: o.SkipLines,
	}
}
