package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

// assembler puts a nested value together as JSON from the definition and repetition levels of its leaves.
type assembler struct {
	text, scratch []byte
	// limit is the length of text at which the record, whose number is line, is too long.
	limit int
	line  int64
}

// cell appends one record's value of a top-level field to out.Data.
func (a *assembler) cell(out *batch.Records, n *node, line int64) batch.Cell {
	for _, leaf := range n.leaves {
		if _, repeats := leaf.levels(); repeats != 0 {
			panic(errors.New("the columns of a nested field are out of step"))
		}
	}
	start := len(out.Data)
	a.text, a.limit, a.line = out.Data, start+source.MaxRecordBytes, line
	a.field(n)
	out.Data, a.text = a.text, nil
	switch out.Data[start] {
	case '{':
		return batch.NewCell(batch.ObjectCell, start, len(out.Data))
	case '[':
		return batch.NewCell(batch.ArrayCell, start, len(out.Data))
	}
	return batch.Cell{}
}

// field writes a node as its parent holds it: absent, once or repeated.
func (a *assembler) field(n *node) {
	switch {
	case n.repetition == format.Repeated:
		a.repeat(n, "[]", func() { a.present(n) })
	case a.absent(n):
		a.text = append(a.text, "null"...)
	default:
		a.present(n)
	}
}

// absent reports whether n has no value here, and if so passes the entry that each of its leaves has for that.
func (a *assembler) absent(n *node) bool {
	if defined, _ := n.leaves[0].levels(); defined >= n.defined {
		return false
	}
	for _, leaf := range n.leaves {
		if defined, _ := leaf.levels(); defined >= n.defined {
			panic(errors.New("the columns of a nested field disagree"))
		}
		leaf.entry++
	}
	return true
}

func (a *assembler) repeat(n *node, brackets string, item func()) {
	a.text = append(a.text, brackets[0])
	for more := !a.absent(n); more; {
		item()
		if len(a.text) > a.limit {
			panic(source.RecordTooLong(a.line))
		}
		if more = n.leaves[0].continues(n.repeats); more {
			a.text = append(a.text, ',')
		}
	}
	a.text = append(a.text, brackets[1])
}

func (a *assembler) present(n *node) {
	switch n.shape {
	case leafShape:
		kind := a.scalar(n.leaves[0])
		a.text = value.JSON(a.text, kind, a.scratch)
	case structShape:
		separator := byte('{')
		for _, child := range n.children {
			a.text, separator = append(append(a.text, separator), child.key...), ','
			a.field(child)
		}
		a.text = append(a.text, '}')
	case listShape:
		repeated, element := n.children[0], n.element()
		a.repeat(repeated, "[]", func() {
			if element == repeated {
				a.present(element)
			} else {
				a.field(element)
			}
		})
	case mapShape:
		entry := n.children[0]
		a.repeat(entry, "{}", func() {
			switch kind := a.scalar(entry.leaves[0]); kind {
			case batch.BinaryCell:
				a.text = value.JSON(a.text, kind, a.scratch)
			default:
				a.text = value.Quote(a.text, a.scratch)
			}
			a.text = append(a.text, ':')
			a.field(entry.children[1])
		})
	}
}

// scalar leaves the text of the leaf's next entry in a.scratch.
func (a *assembler) scalar(leaf *column) (kind batch.Kind) {
	leaf.levels()
	a.scratch, kind = leaf.appendNext(a.scratch[:0])
	return kind
}
