package csv

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"decant/batch"
	"decant/formats/internal/layout"
	"decant/formats/internal/source"
	"decant/problem"
)

const (
	sampleBytes = 64 << 10
	// sampleLines is how many lines a sample grows to hold when they are long, up to wideSampleBytes.
	sampleLines     = 12
	wideSampleBytes = 2 << 20
	layoutRows      = 300
	layoutCells     = 100_000
)

// commentRule says how sure it is that a line starting with the comment mark is a comment.
type commentRule uint8

const (
	commentsUnseen commentRule = iota // the sample has none
	commentsSeen
	commentsCertain
)

// table is what the start of a file says about the rest.
type table struct {
	syntax
	comment  string
	comments commentRule
	fields   []batch.Field
	// header has the names as written, and headerStart the first bytes of their line.
	header      []string
	headerStart []byte
	layout      layout.Table
}

// sample is the start of a file's text.
type sample struct {
	text  []byte
	atEnd bool
}

// start works out r.table and consumes the lines above the first row.
func (r *Reader) start(options Options) error {
	if options.SkipLines != nil {
		if err := r.skipLines(*options.SkipLines); err != nil {
			return err
		}
	}
	s, err := r.takeSample()
	if err != nil {
		return err
	}
	if delimiter, next := separatorLine(s.text); next > 0 {
		r.info.Skip(r.line, "names the delimiter", bytes.TrimSpace(s.text[:next]))
		r.line++
		s.text = s.text[next:]
		if options.Delimiter == "" {
			options.Delimiter = delimiter
		}
	}
	r.syntax = sniff(s, options)
	rows := r.sampleRows(s, options)
	found := layout.Find(rows.cells, options.Header, options.SkipLines != nil)
	if found.Start == len(rows.cells) && !s.atEnd {
		return problem.New(problem.Limit, "no row starts within the limit of %d MiB of empty and comment lines. Set the number of lines to skip.", wideSampleBytes>>20)
	}
	if found.Start == len(rows.cells) {
		return problem.New(problem.BadInput, "it has no rows, only empty, skipped or comment lines. Check that the export finished.")
	}
	if found.Columns > source.MaxColumns {
		return source.TooManyColumns()
	}
	if r.layout = found; found.TypedFirst && r.comments == commentsSeen {
		r.comments = commentsCertain
	}
	first := rows.records[found.Start]
	top := rows.records[found.Start-found.Upper].start
	r.skipAbove(s.text[:top], source.SkippedTitle)
	r.describe(found)
	r.skipAbove(s.text[top:first.start], source.SkippedUpper)
	r.info.WarnOfLayout(r.line, found)
	r.warnOfShape(rows, found)
	next := first.start
	r.fields = source.UnnamedFields(found.Columns)
	if found.Header {
		if err := r.readHeader(s.text[top:first.end], s.text[first.start:first.end], rows.cells[found.Start-found.Upper:found.Start+1]); err != nil {
			return err
		}
		r.line, next = r.line+int64(first.breaks)+1, first.next
		if found.Subheader && rows.records[found.Start+1].start == next {
			units := rows.records[found.Start+1]
			r.info.SkipSubheader(r.line, s.text[units.start:units.end])
			r.line, next = r.line+int64(units.breaks)+1, units.next
		}
	}
	if found.Columns == 1 && options.Delimiter != "" && options.Delimiter != source.None {
		r.suggestDelimiter(s, options)
	}
	r.input.Unread(s.text[next:])
	return nil
}

func (r *Reader) skipLines(n int) error {
	for size := sampleBytes; n > 0; {
		var err error
		if r.text, r.atEnd, err = r.input.Fill(r.text[:0], size); err != nil {
			return err
		}
		used := 0
		for ; n > 0 && used < len(r.text); n-- {
			next := r.skipLine(used, source.SkippedTitle)
			if next == used {
				break
			}
			used = next
		}
		r.input.Unread(r.text[used:])
		switch {
		case r.atEnd:
			return nil
		case used == 0 && size > source.MaxRecordBytes:
			return source.RecordTooLong(r.line)
		case used == 0:
			size = source.NextWindow(size)
		}
	}
	return nil
}

// takeSample consumes enough text to judge by: more when lines are long, or when it starts with many that are not rows.
func (r *Reader) takeSample() (s sample, err error) {
	for size := sampleBytes; ; size = source.NextWindow(size) {
		if s.text, s.atEnd, err = r.input.Fill(s.text, size); err != nil {
			return s, err
		}
		lines, records := countLines(s.text)
		switch {
		case s.atEnd:
			s.text = bytes.TrimRight(s.text, "\x1A")
			return s, nil
		case records > sampleLines || size >= wideSampleBytes && (lines > 0 || bytes.ContainsAny(s.text[size/2:], "\r\n")):
			return s, nil
		case size > source.MaxRecordBytes && lineEnd(s.text, 0) == len(s.text):
			return s, source.RecordTooLong(r.line)
		case size > source.MaxRecordBytes:
			return s, nil
		}
	}
}

// countLines counts the whole lines that are neither empty nor comments, and those of them that end outside quotes.
// It stops when there are enough.
func countLines(text []byte) (lines, records int) {
	quotes := 0
	for i := 0; i < len(text) && records <= sampleLines; {
		end := lineEnd(text, i)
		if end > i && end < len(text) && text[i] != '#' {
			lines++
			if quotes += bytes.Count(text[i:end], []byte{'"'}); quotes%2 == 0 {
				records++
			}
		}
		i = end + 1
	}
	return lines, records
}

// separatorLine reads the "sep=;" line with which a file tells Excel its delimiter.
func separatorLine(text []byte) (delimiter string, next int) {
	end := lineEnd(text, 0)
	line := strings.Trim(string(text[:min(end, 100)]), `"`)
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") {
		return "", 0
	}
	_, size := utf8.DecodeRuneInString(line[4:])
	delimiter = line[4 : 4+size]
	if strings.Trim(line[4:], delimiter) != "" || !utf8.ValidString(delimiter) || delimiter == "\x00" {
		return "", 0
	}
	return delimiter, afterBreak(text, end)
}

func (r *Reader) skipAbove(text []byte, usualReason string) {
	for i := 0; i < len(text); r.line++ {
		end := lineEnd(text, i)
		line, reason := text[i:end], usualReason
		if len(bytes.Trim(line, " \t"+r.delimiter)) == 0 {
			reason = source.SkippedEmpty
		} else if r.comments != commentsUnseen && startsWithMark(line, r.comment) {
			reason = source.SkippedNote
		}
		r.info.Skip(r.line, reason, line)
		i = afterBreak(text, end)
	}
}

// readHeader names the fields after the rows of a header, which is written as text and ends in lastLine.
func (r *Reader) readHeader(text, lastLine []byte, header []layout.Row) error {
	if !utf8.Valid(text) {
		return problem.New(problem.BadInput, "the header at line %d holds bytes that are not text in the file's encoding. Set the encoding, or mend the line.", r.line).At("reader.encoding")
	}
	r.fields = source.Fields(layout.JoinNames(header, r.layout.Columns))
	r.header = layout.JoinNames(header[len(header)-1:], r.layout.Columns)
	for len(r.header) > 0 && r.header[len(r.header)-1] == "" {
		r.header = r.header[:len(r.header)-1]
	}
	r.headerStart = bytes.Clone(lastLine[:min(len(lastLine), 16)])
	return nil
}

func (r *Reader) describe(found layout.Table) {
	d := &source.Dialect{
		Delimiter: source.None, Quote: source.None, Escape: source.None, Comment: source.None,
		Header: found.Header, SkippedLines: r.line - 1,
	}
	if r.delimiter != "" {
		d.Delimiter = r.delimiter
	}
	if r.quote != 0 {
		d.Quote, d.Escape = string(r.quote), string(r.quote)
	}
	if r.escape != 0 {
		d.Escape = string(r.escape)
	}
	if r.comments != commentsUnseen {
		d.Comment = r.comment
	}
	r.info.Dialect = d
}
