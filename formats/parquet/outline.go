package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"decant/batch"
	"decant/formats/internal/source"
)

// Outline describes a column, or a part of one, in the shape in which the Reader gives its values.
type Outline struct {
	Name string
	// ID is the field id, by which table formats know a column whatever its name.
	ID    int32
	HasID bool
	// Type is a scalar's. Scale is a decimal's, and Zoned marks a time that is spelled with Z.
	Type  batch.Type
	Scale int
	Zoned bool
	// At most one of these is set: a struct's members in their order, a list's element, or a map's value.
	Members        []Outline
	Element, Value *Outline
}

// ReadOutline returns the outline of each of the Reader's Fields.
func ReadOutline(file source.File) (_ []Outline, err error) {
	defer wordFailure(&err)
	meta, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	builder := schemaBuilder{elements: meta.Schema}
	root, err := builder.node(nil, 0)
	if err != nil {
		return nil, err
	}
	elements := outliner{}
	elements.pair(root, meta.Schema)
	return elements.members(root), nil
}

// outliner knows the element that each node was made from.
type outliner map[*node]*format.SchemaElement

// pair walks the elements of n, which is nil for a group that stores nothing, and returns those after them.
func (o outliner) pair(n *node, elements []format.SchemaElement) []format.SchemaElement {
	e, rest := &elements[0], elements[1:]
	var children []*node
	if n != nil {
		o[n], children = e, n.children
	}
	for range e.NumChildren.V {
		var child *node
		if len(children) > 0 && children[0].name == rest[0].Name {
			child, children = children[0], children[1:]
		}
		rest = o.pair(child, rest)
	}
	return rest
}

func (o outliner) members(n *node) []Outline {
	members := make([]Outline, len(n.children))
	for i, child := range n.children {
		members[i] = o.field(child)
	}
	return members
}

func (o outliner) field(n *node) Outline {
	once := o.once(n)
	if n.repetition == format.Repeated {
		return Outline{Name: once.Name, ID: once.ID, HasID: once.HasID, Element: &once}
	}
	return once
}

func (o outliner) once(n *node) Outline {
	e := o[n]
	outline := Outline{Name: n.name, ID: e.FieldID, HasID: e.FieldID != 0}
	switch n.shape {
	case leafShape:
		outline.Type, outline.Zoned = n.leaves[0].typ, e.Type.V == format.Int96
		switch logical := logicalType(e).(type) {
		case *format.DecimalType:
			outline.Scale = int(logical.Scale)
		case *format.TimestampType:
			outline.Zoned = logical.IsAdjustedToUTC
		}
	case structShape:
		outline.Members = o.members(n)
	case listShape:
		if element := n.element(); element == n.children[0] {
			outline.Element = new(o.once(element))
		} else {
			outline.Element = new(o.field(element))
		}
	case mapShape:
		outline.Value = new(o.field(n.children[0].children[1]))
	}
	return outline
}
