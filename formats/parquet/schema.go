package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

// maxLeaves bounds the stored columns, of which a nested field has several.
const maxLeaves = 5 * source.MaxColumns

type shape uint8

const (
	leafShape shape = iota
	structShape
	listShape
	mapShape
)

// node is one element of the schema.
type node struct {
	name string
	// key is the name as it opens a member of a JSON object.
	key        []byte
	shape      shape
	repetition format.FieldRepetitionType
	// defined is the definition level from which the node is present, and repeats the repetition level that adds to it.
	defined, repeats byte
	children         []*node
	// leaves are the stored columns under the node.
	leaves []*column
}

type schemaBuilder struct {
	elements []format.SchemaElement
	leaves   []*column
	variants bool
}

func (b *schemaBuilder) node(parent *node, depth int) (*node, error) {
	if len(b.elements) == 0 {
		return nil, errors.New("the schema ends early")
	}
	if depth > 2*source.MaxDepth { // a list takes two elements
		return nil, source.TooDeep("the schema")
	}
	e := &b.elements[0]
	b.elements = b.elements[1:]
	n := &node{name: e.Name, key: append(value.Quote(nil, []byte(source.Printable([]byte(e.Name)))), ':')}
	if parent != nil {
		n.repetition, n.defined, n.repeats = e.RepetitionType.V, parent.defined, parent.repeats
		if n.repetition != format.Required {
			n.defined++
		}
		if n.repetition == format.Repeated {
			n.repeats++
		}
	}
	first := len(b.leaves)
	if parent != nil && e.NumChildren.V == 0 && e.Type.Valid {
		leaf, err := newColumn(e, n)
		if err != nil {
			return nil, err
		}
		if b.leaves = append(b.leaves, leaf); len(b.leaves) > maxLeaves {
			return nil, source.TooManyColumns()
		}
		n.leaves = b.leaves[first:]
		return n, nil
	}
	for range e.NumChildren.V {
		child, err := b.node(n, depth+1)
		if err != nil {
			return nil, err
		}
		if len(child.leaves) > 0 { // an empty group stores nothing
			n.children = append(n.children, child)
		}
	}
	n.leaves, n.shape = b.leaves[first:], structShape
	wrapsRepeated := len(n.children) == 1 && n.children[0].repetition == format.Repeated
	switch logicalType(e).(type) {
	case *format.ListType:
		if wrapsRepeated {
			n.shape = listShape
		}
	case *format.MapType:
		if wrapsRepeated {
			// A map without values, or whose keys are not scalars, reads as a list of its entries.
			n.shape = listShape
			if entry := n.children[0]; len(entry.children) == 2 && entry.children[0].isFlat() {
				n.shape = mapShape
			}
		}
	case *format.VariantType:
		b.variants = true
	}
	return n, nil
}

func (n *node) isFlat() bool { return n.shape == leafShape && n.repetition != format.Repeated }

// element returns the node that holds a list's values. In files from before the three-level form was settled, that is
// the repeated node itself.
func (n *node) element() *node {
	repeated := n.children[0]
	if len(repeated.children) != 1 || repeated.name == "array" || repeated.name == n.name+"_tuple" ||
		repeated.children[0].repetition == format.Repeated {
		return repeated
	}
	return repeated.children[0]
}

// declaredType returns the type of a scalar, or of the elements of a list of scalars.
func (n *node) declaredType() batch.Type {
	if n.shape == leafShape || n.shape == listShape && n.repetition != format.Repeated && n.element().shape == leafShape {
		return n.leaves[0].typ
	}
	return ""
}

// nesting returns the number of levels of JSON that the node makes.
func (n *node) nesting() int {
	levels := 0
	switch n.shape {
	case leafShape:
	case structShape:
		for _, child := range n.children {
			levels = max(levels, child.nesting())
		}
		levels++
	case listShape:
		if levels = n.element().nesting(); n.element() != n.children[0] {
			levels++
		}
	case mapShape:
		levels = 1 + n.children[0].children[1].nesting()
	}
	if n.repetition == format.Repeated {
		levels++
	}
	return levels
}
