// Package xlsx streams one sheet of an Excel workbook. It reads the XML itself, because telling dates from numbers
// takes each cell's style, which the libraries only give for a sheet that is held whole.
package xlsx

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zip"

	"decant/batch"
	"decant/formats/internal/layout"
	"decant/formats/internal/source"
	"decant/problem"
)

const (
	formatName = "Excel"
	// The sample in which the table is looked for ends at the first of these.
	sampleRows  = 300
	sampleCells = 100_000
	// footerRows is the longest run of notes that is recognised below a table.
	footerRows = 20
)

// Options are the settings that a person has forced. The zero value of each means detect.
type Options struct {
	Sheet     string
	Header    *bool
	SkipLines *int
}

// Reader reads the records of one sheet.
type Reader struct {
	sheet sheetReader
	info  source.Info
	// ahead holds rows that have been read and not yet used, and atEnd says that the sheet has no others.
	ahead []row
	atEnd bool
	// line is the number of the last row that has been accounted for.
	line int64

	fields      []batch.Field
	header      []string
	firstColumn int
	layout      layout.Table
	started     bool
}

// NewReader chooses a sheet and finds the table in it.
func NewReader(archive *zip.Reader, meter *source.Meter, options Options) (source.Reader, error) {
	r := &Reader{info: source.Info{Format: "xlsx"}}
	if err := r.start(archive, meter, options); err != nil {
		_ = r.Close() // err says more
		return nil, source.Damaged(formatName, err)
	}
	return r, nil
}

func (r *Reader) start(archive *zip.Reader, meter *source.Meter, options Options) (err error) {
	if r.sheet.workbook, err = openWorkbook(archive, meter); err != nil {
		return err
	}
	chosen, err := r.chooseSheet(options.Sheet)
	if err != nil {
		return err
	}
	r.info.Sheet = chosen.name
	if r.sheet.part, err = r.sheet.open(chosen.part); err != nil {
		return err
	}
	for options.SkipLines != nil {
		if err := r.readAhead(1); err != nil {
			return err
		}
		if len(r.ahead) == 0 || r.ahead[0].number > int64(*options.SkipLines) {
			break
		}
		r.skip(r.take(), source.SkippedTitle)
	}
	if err := r.readAhead(sampleRows); err != nil {
		return err
	}
	if len(r.ahead) == 0 {
		return problem.New(problem.BadInput, "the sheet %q has no rows. Choose another sheet: %s.", chosen.name, r.sheetNames()).At("reader.sheet")
	}
	return r.findTable(options)
}

// readAhead tries to have count rows in r.ahead, but stops early once they are large.
func (r *Reader) readAhead(count int) error {
	for cells, size := 0, 0; !r.atEnd && len(r.ahead) < count && cells < sampleCells && size < source.MaxRecordBytes; {
		next, err := r.sheet.next()
		if r.atEnd = errors.Is(err, io.EOF); r.atEnd {
			break
		}
		if err != nil {
			return err
		}
		r.ahead, cells = append(r.ahead, next), cells+len(next.cells)
		for _, c := range next.cells {
			size += len(c.text)
		}
	}
	return nil
}

// take returns the first row ahead, and reports the empty ones before it.
func (r *Reader) take() row {
	next := r.ahead[0]
	r.ahead = r.ahead[1:]
	for r.line++; r.line < next.number; r.line++ {
		r.info.Skip(r.line, source.SkippedEmpty, nil)
	}
	return next
}

func (r *Reader) skip(skipped row, reason string) {
	r.info.Skip(skipped.number, reason, []byte(skipped.String()))
}

func span(rows []row) (first, end int) {
	first = gridColumns
	for _, r := range rows {
		first, end = min(first, r.cells[0].column), max(end, r.cells[len(r.cells)-1].column+1)
	}
	return first, end
}

// tableSpan is the span of the rows ahead without the notes at their end, which often start left of the table.
func (r *Reader) tableSpan() (first, end int) {
	for n := len(r.ahead); n > 0 && r.atEnd; n-- {
		if last := r.ahead[n-1]; len(last.cells) > 1 {
			return span(r.ahead[:n])
		} else if layout.Classify(last.cells[0].text) != layout.Text {
			break
		}
	}
	return span(r.ahead)
}

// locate runs the layout on the rows ahead, and returns the table with its top row as an index into them.
func (r *Reader) locate(header *bool, atTop bool) layout.Table {
	first, end := r.tableSpan()
	var rows []layout.Row
	var indexes []int
	for i, current := range r.ahead {
		if i > 0 && current.number > r.ahead[i-1].number+1 {
			rows, indexes = append(rows, layout.NewRow(nil)), append(indexes, i)
		}
		rows, indexes = append(rows, layout.NewRow(current.texts(first, end))), append(indexes, i)
	}
	found := layout.Find(rows, header, atTop)
	found.Start = indexes[min(found.Start-found.Upper, len(indexes)-1)]
	return found
}

func (r *Reader) findTable(options Options) error {
	whole := r.locate(options.Header, options.SkipLines != nil)
	for range whole.Start {
		r.skip(r.take(), source.SkippedTitle)
	}
	// Without its titles, the table may start further right.
	found := r.locate(options.Header, true)
	first, end := r.tableSpan()
	if end-first > source.MaxColumns {
		return source.TooManyColumns()
	}
	found.Columns, found.FiguresAbove = end-first, whole.FiguresAbove
	r.info.WarnOfLayout(r.ahead[found.Upper].number, found)
	r.firstColumn, r.layout, r.fields = first, found, source.UnnamedFields(end-first)
	if found.Header {
		var header []layout.Row
		for range found.Upper {
			upper := r.take()
			r.skip(upper, source.SkippedUpper)
			header = append(header, layout.NewRow(upper.texts(first, end)))
		}
		r.header = r.take().texts(first, end)
		r.fields = source.Fields(layout.JoinNames(append(header, layout.NewRow(r.header)), found.Columns))
		if found.Subheader {
			units := r.take()
			r.info.SkipSubheader(units.number, []byte(units.String()))
		}
	}
	return nil
}

// Info implements source.Reader.
func (r *Reader) Info() source.Info {
	info := r.info.Clone()
	if n := r.sheet.uncalculated; n > 0 {
		info.Warn("%s had no saved result and read as null. Open the workbook in Excel and save it again.", source.Count(n, "formula"))
	}
	return info
}

// Close implements source.Reader.
func (r *Reader) Close() error {
	if r.sheet.part == nil {
		return nil
	}
	_ = r.sheet.part.file.Close() // it only repeats what reading has reported
	return nil
}

// Next implements source.Reader.
func (r *Reader) Next(out *batch.Records) error {
	out.Reset(r.fields)
	for len(out.Data) < source.BatchBytes(len(r.fields)) && out.Len() < source.BatchRows(len(r.fields)) && len(out.Faults) < source.BatchFaults {
		if err := r.readAhead(1); err != nil {
			return source.Damaged(formatName, err)
		}
		if len(r.ahead) == 0 {
			break
		}
		if err := r.readRow(out); err != nil {
			return source.Damaged(formatName, err)
		}
	}
	if r.started && out.Len()+len(out.Faults) == 0 {
		return io.EOF
	}
	r.started = true
	return nil
}

func (r *Reader) readRow(out *batch.Records) error {
	afterEmptyRow := r.ahead[0].number > r.line+1
	current := r.take()
	first, end := span([]row{current})
	if footer := r.footer(current, afterEmptyRow); footer != layout.NoFooter {
		if err := r.readAhead(footerRows); err != nil {
			return err
		}
		if r.atEnd && !slices.ContainsFunc(r.ahead, func(below row) bool { return len(below.cells) > 1 }) && r.info.IsFooter(current.number, footer) {
			for r.skip(current, source.SkippedFooter); len(r.ahead) > 0; {
				r.skip(r.take(), source.SkippedFooter)
			}
			return nil
		}
	}
	switch {
	case first < r.firstColumn || end > r.firstColumn+len(r.fields):
		out.Faults = append(out.Faults, batch.Fault{
			Line: current.number, Cause: "more fields than the header", Text: current.String(),
			Reason: fmt.Sprintf("The row has a value outside the table's %s. Give that column a header, or clear the cell.", source.Count(len(r.fields), "column")),
		})
	case r.repeatsHeader(current):
		r.info.SkipRepeatedHeader(current.number, []byte(current.String()), r.layout)
	default:
		for i := range out.Columns {
			out.Columns[i] = append(out.Columns[i], batch.Cell{})
		}
		for _, c := range current.cells {
			out.Columns[c.column-r.firstColumn][out.Len()] = out.Store(c.kind, []byte(c.text))
		}
		out.Lines = append(out.Lines, current.number)
	}
	return nil
}

func (r *Reader) footer(current row, afterEmptyRow bool) layout.Footer {
	if len(current.cells) > 1 && !layout.IsTotalLabel([]byte(current.cells[0].text)) {
		return layout.NoFooter
	}
	first, end := span([]row{current})
	return r.layout.Footer(layout.NewRow(current.texts(min(first, r.firstColumn), end)), afterEmptyRow)
}

func (r *Reader) repeatsHeader(current row) bool {
	first := current.cells[0]
	return (len(r.header) > 1 || len(r.header) == 1 && r.layout.TypedFirst) && first.text == r.header[first.column-r.firstColumn] &&
		slices.Equal(current.texts(r.firstColumn, r.firstColumn+len(r.header)), r.header)
}
