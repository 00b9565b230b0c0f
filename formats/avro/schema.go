package avro

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"decant/batch"
	"decant/formats/internal/source"
	"decant/formats/internal/value"
)

// node is one type of a schema. Named types may refer to themselves.
type node struct {
	// base is the Avro type's name, or "union".
	base string
	// children are a record's fields, a union's branches, or the one type of an array's or map's values.
	children []*node
	// names are a record's field names or an enum's symbols, and keys the field names as they open a JSON member.
	names []string
	keys  [][]byte
	size  int

	logical logical
	scale   int
	unit    time.Duration
}

type logical uint8

const (
	plain logical = iota
	decimal
	bigDecimal
	uuid
	date
	clock
	instant
	localTime
	interval
)

// declaration is the object form of a type. Only what decoding needs is read: writers are lax about names and
// defaults, and the data is sound all the same.
type declaration struct {
	Type          schemaJSON
	Name          string
	Namespace     *string
	Fields        []fieldDeclaration
	Symbols       []string
	Items, Values schemaJSON
	Size          json.Number
	LogicalType   json.RawMessage
	Scale         json.Number
}

type fieldDeclaration struct {
	Name string
	Type schemaJSON
}

type schemaJSON = json.RawMessage

type schemaParser struct{ named map[string]*node }

func parseSchema(text []byte) (*node, error) {
	return (&schemaParser{named: map[string]*node{}}).parse(text, "", 0)
}

func (p *schemaParser) parse(text schemaJSON, namespace string, depth int) (*node, error) {
	if depth > 2*source.MaxDepth { // a nullable type takes two
		return nil, source.TooDeep("the schema")
	}
	switch start := strings.TrimSpace(string(text[:min(len(text), 64)])); {
	case strings.HasPrefix(start, `"`):
		var name string
		if err := json.Unmarshal(text, &name); err != nil {
			return nil, err
		}
		return p.lookUp(name, namespace)
	case strings.HasPrefix(start, "["):
		var branches []schemaJSON
		if err := json.Unmarshal(text, &branches); err != nil {
			return nil, err
		}
		n := &node{base: "union"}
		return n, p.addChildren(n, namespace, depth, branches...)
	}
	var d declaration
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	return p.declare(&d, namespace, depth)
}

func (p *schemaParser) lookUp(name, namespace string) (*node, error) {
	switch name {
	case "null", "boolean", "int", "long", "float", "double", "bytes", "string":
		return &node{base: name}, nil
	}
	for _, full := range [...]string{namespace + "." + name, name, "." + name} {
		if n, ok := p.named[full]; ok {
			return n, nil
		}
	}
	return nil, fmt.Errorf("the schema does not define the type %q", name)
}

func (p *schemaParser) addChildren(n *node, namespace string, depth int, types ...schemaJSON) error {
	for _, text := range types {
		child, err := p.parse(text, namespace, depth+1)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	return nil
}

func (p *schemaParser) declare(d *declaration, namespace string, depth int) (*node, error) {
	n := &node{base: strings.Trim(string(d.Type), `"`), names: d.Symbols}
	switch n.base {
	case "array":
		return n, p.addChildren(n, namespace, depth, d.Items)
	case "map":
		return n, p.addChildren(n, namespace, depth, d.Values)
	case "record", "error", "enum", "fixed":
		namespace = p.register(n, d, namespace)
	default:
		inner, err := p.parse(d.Type, namespace, depth+1)
		if err != nil || inner.base != n.base {
			return inner, err
		}
	}
	switch n.base {
	case "fixed":
		size, err := d.Size.Int64()
		if n.size = int(size); err != nil || size < 0 {
			return nil, fmt.Errorf("the type %q has the size %q", d.Name, d.Size)
		}
	case "record", "error":
		n.base, n.names = "record", nil
		for _, field := range d.Fields {
			n.names, n.keys = append(n.names, field.Name), append(n.keys, append(value.Quote(nil, []byte(field.Name)), ':'))
			if err := p.addChildren(n, namespace, depth, field.Type); err != nil {
				return nil, err
			}
		}
	}
	return n, n.annotate(d)
}

// register makes a named type known, and returns the namespace of the types inside it.
func (p *schemaParser) register(n *node, d *declaration, namespace string) string {
	name := d.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if d.Namespace != nil {
		namespace = *d.Namespace
	}
	p.named[namespace+"."+name] = n
	return namespace
}

// annotate applies a logical type. One that is unknown, or does not suit its base type, is ignored, as Avro prescribes.
func (n *node) annotate(d *declaration) error {
	name := strings.Trim(string(d.LogicalType), `"`)
	family, unit, _ := strings.Cut(strings.TrimPrefix(name, "local-"), "-")
	n.unit = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}[unit]
	switch whole := n.base == "int" || n.base == "long"; {
	case name == "decimal" && (n.base == "bytes" || n.base == "fixed"):
		scale, _ := d.Scale.Int64() // absent means 0
		if scale < 0 || scale > value.MaxDecimalDigits {
			return fmt.Errorf("a decimal has the scale %d", scale)
		}
		n.logical, n.scale = decimal, int(scale)
	case name == "big-decimal" && n.base == "bytes":
		n.logical = bigDecimal
	case name == "uuid" && n.base == "fixed" && n.size == 16:
		n.logical = uuid
	case name == "duration" && n.base == "fixed" && n.size == 12:
		n.logical = interval
	case name == "date" && n.base == "int":
		n.logical = date
	case family == "time" && whole && n.unit != 0:
		n.logical = clock
	case family == "timestamp" && n.base == "long" && n.unit != 0:
		if n.logical = instant; strings.HasPrefix(name, "local-") {
			n.logical = localTime
		}
	}
	return nil
}

// required returns the one type of a nullable union, and any other type itself.
func (n *node) required() *node {
	if n.base != "union" {
		return n
	}
	var only *node
	for _, branch := range n.children {
		if branch.base != "null" {
			if only != nil {
				return n
			}
			only = branch
		}
	}
	if only == nil {
		return n
	}
	return only
}

// declaredType returns the type of a scalar or of the elements of an array of scalars, and otherwise "".
func (n *node) declaredType() batch.Type {
	if n = n.required(); n.base == "array" {
		n = n.children[0].required()
	}
	switch n.logical {
	case decimal, bigDecimal:
		return batch.BigDecimal
	case uuid, clock, interval:
		return batch.String
	case date, instant, localTime:
		return batch.Timestamp
	}
	return map[string]batch.Type{
		"boolean": batch.Boolean, "int": batch.Int, "long": batch.Long, "float": batch.Float, "double": batch.Double,
		"string": batch.String, "enum": batch.String, "bytes": batch.Bytes, "fixed": batch.Bytes,
	}[n.base]
}
