package xlsx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"decant/batch"
	"decant/formats/internal/source"
)

// The size of Excel's grid. Rows get room to spare, since other writers pass it.
const (
	gridColumns = 16_384
	gridRows    = 1 << 26
)

type cell struct {
	column int
	kind   batch.Kind
	text   string
}

// row holds the cells of one row that are not empty, from left to right.
type row struct {
	number int64
	cells  []cell
}

// texts returns the text of the cells from column first up to end.
func (r row) texts(first, end int) []string {
	texts := make([]string, end-first)
	for _, c := range r.cells {
		if c.column >= first && c.column < end {
			texts[c.column-first] = c.text
		}
	}
	return texts
}

func (r row) String() string {
	var texts []string
	for _, c := range r.cells {
		texts = append(texts, c.text)
	}
	return strings.Join(texts, ",")
}

// sheetReader streams the rows of a sheet that are not empty.
type sheetReader struct {
	*workbook
	part    *part
	number  int64
	scratch []byte
	// width is the number of cells in the last row.
	width int
	// uncalculated counts the formulas that were saved without a result.
	uncalculated int64
}

func (s *sheetReader) next() (row, error) {
	for {
		token, err := s.part.token()
		if err != nil {
			return row{}, err
		}
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "row" && s.part.depth == 3 {
			current, err := s.row(e)
			if err != nil || slices.ContainsFunc(current.cells, func(c cell) bool { return strings.TrimSpace(c.text) != "" }) {
				return current, err
			}
		}
	}
}

// row reads to the end of the <row> element just opened.
func (s *sheetReader) row(e xml.StartElement) (row, error) {
	number, err := strconv.ParseInt(attribute(e, "r"), 10, 64)
	if err != nil {
		number = s.number + 1
	}
	if number <= s.number || number > gridRows {
		return row{}, fmt.Errorf("row %d follows row %d", number, s.number)
	}
	s.number = number
	current, column, size := row{number: number, cells: make([]cell, 0, s.width)}, -1, 0
	for depth, afterCell := s.part.depth, false; ; afterCell = true {
		stored, found, err := s.nextCell(depth, afterCell)
		if !found {
			s.width = len(current.cells)
			return current, err
		}
		if column, err = columnOf(stored.reference, column); err != nil {
			return row{}, err
		}
		c, err := s.cell(stored)
		if err != nil {
			return row{}, err
		}
		if size += len(c.text); size > source.MaxRecordBytes {
			return row{}, source.RecordTooLong(number)
		}
		if c.column = column; c.text != "" {
			current.cells = append(current.cells, c)
		}
	}
}

// nextCell reads the next <c> element of the row that is open at the given depth, or else to the row's end.
func (s *sheetReader) nextCell(depth int, afterCell bool) (_ storedCell, found bool, _ error) {
	if afterCell && s.part.depth == depth {
		if c, ok := s.part.plainCell(); ok {
			return c, true, nil
		}
	}
	for s.part.depth >= depth {
		token, err := s.part.token()
		if err != nil {
			return storedCell{}, false, err
		}
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "c" {
			c, err := s.anyCell(e)
			return c, err == nil, err
		}
	}
	return storedCell{}, false, nil
}

// columnOf returns the column, from 0, of a reference such as "AB12"; without one, the column after the previous.
func columnOf(reference []byte, previous int) (int, error) {
	column := 0
	for i := 0; i < min(len(reference), 4) && (reference[i]|0x20)-'a' < 26; i++ {
		column = column*26 + int((reference[i]|0x20)-'a') + 1
	}
	if column == 0 {
		column = previous + 2
	}
	if column--; column <= previous || column >= gridColumns {
		return 0, fmt.Errorf("the cell %q is out of place", reference)
	}
	return column, nil
}

// anyCell reads to the end of the <c> element just opened.
func (s *sheetReader) anyCell(e xml.StartElement) (storedCell, error) {
	c := storedCell{reference: []byte(attribute(e, "r")), style: []byte(attribute(e, "s")), kind: []byte(attribute(e, "t"))}
	s.scratch = s.scratch[:0]
	for depth := s.part.depth; s.part.depth >= depth; {
		token, err := s.part.token()
		if inner, ok := token.(xml.StartElement); ok {
			switch name := inner.Name.Local; name {
			case "f":
				c.formula = true
			case "v", "is":
				s.scratch, err = s.part.text(s.scratch[:0], name)
			}
		}
		if err != nil {
			return storedCell{}, err
		}
	}
	c.value = s.scratch
	return c, nil
}

func (s *sheetReader) cell(c storedCell) (cell, error) {
	stored := string(c.value)
	if stored == "" {
		if c.formula && string(c.kind) != "str" {
			s.uncalculated++
		}
		return cell{}, nil
	}
	switch string(c.kind) {
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || i < 0 || i >= len(s.stringEnds)-1 {
			return cell{}, errors.New("a cell points to text that the workbook lacks")
		}
		text := s.strings[s.stringEnds[i]:s.stringEnds[i+1]]
		return cell{kind: batch.TextCell, text: text}, s.meter.Expand(len(text) / 8)
	case "b":
		return cell{kind: batch.BoolCell, text: strconv.FormatBool(stored == "1" || stored == "true")}, nil
	case "", "n":
		var format style
		if i, _ := strconv.Atoi(cmp.Or(string(c.style), "0")); i >= 0 && i < len(s.styles) {
			format = s.styles[i]
		}
		return s.workbook.number(stored, format), nil
	}
	// Inline text, the text of a formula, an ISO date, or an error such as #N/A, which a CSV export would hold too.
	return cell{kind: batch.TextCell, text: unescape(stored)}, nil
}

// content grades a sheet by its first rows.
type content uint8

const (
	nothing content = iota
	fewNotes
	table
)

func (w *workbook) content(s sheet) (content, error) {
	p, err := w.open(s.part)
	if err != nil {
		return nothing, err
	}
	defer p.file.Close()
	rows, wideRows := &sheetReader{workbook: w, part: p}, 0
	for n := 0; n < footerRows && wideRows < 2; n++ {
		next, err := rows.next()
		if errors.Is(err, io.EOF) {
			return min(content(n), fewNotes), nil
		}
		if err != nil {
			return nothing, err
		}
		if len(next.cells) > 1 {
			wideRows++
		}
	}
	return table, nil
}
