package delta

import (
	"encoding/json"
	"errors"
	"fmt"

	"decant/connectors/internal/lake"
	"decant/wording"
)

var scalars = map[string]lake.Kind{
	"void": lake.Void, "boolean": lake.Boolean, "byte": lake.Int, "short": lake.Int, "integer": lake.Int, "long": lake.Long,
	"float": lake.Float, "double": lake.Double, "date": lake.Date, "timestamp": lake.Instant, "timestamp_ntz": lake.WallTime,
	"string": lake.String, "binary": lake.Binary,
}

// complexType is a type that is written as an object.
type complexType struct {
	Type   string `json:"type"`
	Fields []struct {
		Name     string          `json:"name"`
		Type     json.RawMessage `json:"type"`
		Metadata struct {
			ID           int32  `json:"delta.columnMapping.id"`
			PhysicalName string `json:"delta.columnMapping.physicalName"`
		} `json:"metadata"`
	} `json:"fields"`
	Element json.RawMessage `json:"elementType"`
	Key     json.RawMessage `json:"keyType"`
	Value   json.RawMessage `json:"valueType"`
	// SQLType is how a user-defined type is stored.
	SQLType json.RawMessage `json:"sqlType"`
}

// parseSchema takes the mode of column mapping, which may be empty.
func parseSchema(text, mapping string) (lake.Schema, error) {
	if mapping != "" && mapping != "none" && mapping != "name" && mapping != "id" {
		return lake.Schema{}, lake.Unsupported("the column mapping mode "+wording.Value(mapping), "Copy it to a table that maps columns by name.")
	}
	root, err := schemaParser{mapped: mapping == "name" || mapping == "id"}.parse("", []byte(text), 0)
	if err == nil && len(root.Members) == 0 {
		err = errors.New("the schema has no columns")
	}
	return lake.Schema{Fields: root.Members, ByID: mapping == "id"}, err
}

type schemaParser struct{ mapped bool }

func (p schemaParser) parse(column string, text json.RawMessage, depth int) (lake.Type, error) {
	var name string
	if json.Unmarshal(text, &name) == nil {
		return lake.ScalarNamed(column, name, scalars)
	}
	var written complexType
	if err := errors.Join(lake.CheckDepth(depth), json.Unmarshal(text, &written)); err != nil {
		return lake.Type{}, err
	}
	switch written.Type {
	case "struct":
		return p.parseStruct(written, depth)
	case "array":
		element, err := p.parse(column, written.Element, depth+1)
		return lake.Type{Kind: lake.List, Element: &element}, err
	case "map":
		key, err := p.parse(column, written.Key, depth+1)
		if err != nil {
			return lake.Type{}, err
		}
		value, err := p.parse(column, written.Value, depth+1)
		return lake.MapOf(0, key, 0, value), err
	case "udt":
		return p.parse(column, written.SQLType, depth+1)
	}
	return lake.ScalarNamed(column, written.Type, nil)
}

func (p schemaParser) parseStruct(written complexType, depth int) (lake.Type, error) {
	parsed := lake.Type{Kind: lake.Struct}
	for _, member := range written.Fields {
		field := lake.Field{Name: member.Name, Stored: []string{member.Name}}
		if p.mapped && member.Metadata.PhysicalName == "" {
			return parsed, fmt.Errorf("the column %s has no physical name", wording.Value(member.Name))
		} else if p.mapped {
			field.ID, field.Stored[0] = member.Metadata.ID, member.Metadata.PhysicalName
		}
		var err error
		if field.Type, err = p.parse(member.Name, member.Type, depth+1); err != nil {
			return parsed, err
		}
		parsed.Members = append(parsed.Members, field)
	}
	return parsed, nil
}
