package hudi

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"decant/connectors/internal/lake"
)

// metaColumns are Hudi's own bookkeeping.
var metaColumns = []string{
	"_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name", "_hoodie_operation",
}

// schemaAt returns the schema of the last commit up to a version that has one.
func schemaAt(commits []commit, version string, settings properties) (lake.Schema, error) {
	text := settings["hoodie.table.create.schema"]
	for _, c := range commits {
		if c.time <= version && c.Extra.Evolved != "" {
			return lake.Schema{}, lake.Unsupported("schema on read (hoodie.schema.on.read.enable)", "Copy it to a table without that setting.")
		}
		// A commit that only deletes may record the schema "null".
		if c.time <= version && strings.HasPrefix(strings.TrimSpace(c.Extra.Schema), "{") {
			text = c.Extra.Schema
		}
	}
	return parseSchema(text)
}

func parseSchema(text string) (lake.Schema, error) {
	root, err := (&schemaParser{named: map[string]namedType{}}).parse("", []byte(text), 0)
	fields := slices.DeleteFunc(root.Members, func(field lake.Field) bool { return slices.Contains(metaColumns, field.Name) })
	if err == nil && len(fields) == 0 {
		err = errors.New("the schema has no columns")
	}
	return lake.Schema{Fields: fields}, err
}

var scalars = map[string]lake.Kind{
	"null": lake.Void, "boolean": lake.Boolean, "int": lake.Int, "long": lake.Long, "float": lake.Float, "double": lake.Double,
	"string": lake.String, "enum": lake.String, "bytes": lake.Binary, "fixed": lake.Binary,
}

var logicalTypes = map[string]lake.Kind{
	"decimal": lake.Decimal, "date": lake.Date, "uuid": lake.UUID, "time-millis": lake.String, "time-micros": lake.String,
	"timestamp-millis": lake.Instant, "timestamp-micros": lake.Instant, "timestamp-nanos": lake.Instant,
	"local-timestamp-millis": lake.WallTime, "local-timestamp-micros": lake.WallTime, "local-timestamp-nanos": lake.WallTime,
}

// complexType is an Avro type that is written as an object.
type complexType struct {
	Type      string `json:"type"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Logical   string `json:"logicalType"`
	Scale     uint8  `json:"scale"`
	Fields    []struct {
		Name    string          `json:"name"`
		Aliases []string        `json:"aliases"`
		Type    json.RawMessage `json:"type"`
	} `json:"fields"`
	Items  json.RawMessage `json:"items"`
	Values json.RawMessage `json:"values"`
}

// namedType is a type that later ones may refer to, with the number of types that it is made of.
type namedType struct {
	lake.Type
	parts int
}

type schemaParser struct {
	named map[string]namedType
	// parts counts the types so far, as references would expand.
	parts int
}

const maxParts = 100_000

func (p *schemaParser) parse(column string, text json.RawMessage, depth int) (lake.Type, error) {
	if p.parts++; p.parts > maxParts {
		return lake.Type{}, errors.New("the schema is too large")
	}
	if err := lake.CheckDepth(depth); err != nil {
		return lake.Type{}, err
	}
	var name string
	if json.Unmarshal(text, &name) == nil {
		if known, found := p.named[name]; found {
			p.parts += known.parts
			return known.Type, nil
		}
		return lake.ScalarNamed(column, name, scalars)
	}
	var branches []json.RawMessage
	if json.Unmarshal(text, &branches) == nil {
		if branches = slices.DeleteFunc(branches, func(branch json.RawMessage) bool { return string(branch) == `"null"` }); len(branches) != 1 {
			return lake.ScalarNamed(column, "union", nil)
		}
		return p.parse(column, branches[0], depth+1)
	}
	var written complexType
	if err := json.Unmarshal(text, &written); err != nil {
		return lake.Type{}, err
	}
	before := p.parts
	parsed, err := p.parseComplex(column, written, depth)
	if written.Name != "" {
		known := namedType{parsed, p.parts - before}
		p.named[written.Name], p.named[written.Namespace+"."+written.Name] = known, known
	}
	return parsed, err
}

func (p *schemaParser) parseComplex(column string, written complexType, depth int) (lake.Type, error) {
	if kind, known := logicalTypes[written.Logical]; known {
		return lake.Type{Kind: kind, Scale: int(written.Scale)}, nil
	} else if written.Logical == "variant" {
		return lake.ScalarNamed(column, written.Logical, nil)
	}
	switch written.Type {
	case "record":
		parsed := lake.Type{Kind: lake.Struct}
		for _, member := range written.Fields {
			kind, err := p.parse(member.Name, member.Type, depth+1)
			if err != nil {
				return parsed, err
			}
			parsed.Members = append(parsed.Members, lake.Field{Name: member.Name, Stored: append([]string{member.Name}, member.Aliases...), Type: kind})
		}
		return parsed, nil
	case "array":
		element, err := p.parse(column, written.Items, depth+1)
		return lake.Type{Kind: lake.List, Element: &element}, err
	case "map":
		value, err := p.parse(column, written.Values, depth+1)
		return lake.Type{Kind: lake.Map, Element: &value}, err
	}
	return lake.ScalarNamed(column, written.Type, scalars)
}
