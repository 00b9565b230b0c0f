package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"decant/connectors/internal/lake"
	"decant/wording"
)

var scalars = map[string]lake.Kind{
	"unknown": lake.Void, "boolean": lake.Boolean, "int": lake.Int, "long": lake.Long, "float": lake.Float, "double": lake.Double,
	"date": lake.Date, "time": lake.String, "timestamp": lake.WallTime, "timestamp_ns": lake.WallTime, "timestamptz": lake.Instant,
	"timestamptz_ns": lake.Instant, "string": lake.String, "uuid": lake.UUID, "binary": lake.Binary,
}

// complexType is a type that is written as an object. A schema is one.
type complexType struct {
	Type      string          `json:"type"`
	SchemaID  int             `json:"schema-id"`
	Fields    []member        `json:"fields"`
	ElementID int32           `json:"element-id"`
	Element   json.RawMessage `json:"element"`
	KeyID     int32           `json:"key-id"`
	Key       json.RawMessage `json:"key"`
	ValueID   int32           `json:"value-id"`
	Value     json.RawMessage `json:"value"`
}

type member struct {
	ID      int32           `json:"id"`
	Name    string          `json:"name"`
	Type    json.RawMessage `json:"type"`
	Default json.RawMessage `json:"initial-default"`
}

// mappedName gives a field's names in files that have no field ids.
type mappedName struct {
	ID     int32        `json:"field-id"`
	Names  []string     `json:"names"`
	Fields []mappedName `json:"fields"`
}

// schemaParser has the name mapping, by field id.
type schemaParser map[int32][]string

func (p schemaParser) learn(mapped []mappedName) {
	for _, field := range mapped {
		p[field.ID] = field.Names
		p.learn(field.Fields)
	}
}

func (m metadata) parser() (schemaParser, error) {
	var mapped []mappedName
	if text := m.Properties["schema.name-mapping.default"]; text != "" {
		if err := json.Unmarshal([]byte(text), &mapped); err != nil {
			return nil, fmt.Errorf("name mapping: %w", err)
		}
	}
	p := schemaParser{}
	p.learn(mapped)
	return p, nil
}

func (m metadata) allSchemas() []complexType {
	if len(m.Schemas) == 0 {
		m.OnlySchema.SchemaID = m.CurrentSchemaID
		return []complexType{m.OnlySchema}
	}
	return m.Schemas
}

func (m metadata) schema(id int) (lake.Schema, error) {
	schemas := m.allSchemas()
	i := slices.IndexFunc(schemas, func(schema complexType) bool { return schema.SchemaID == id })
	if i < 0 || len(schemas[i].Fields) == 0 {
		return lake.Schema{}, fmt.Errorf("it has no schema %d", id)
	}
	p, err := m.parser()
	if err != nil {
		return lake.Schema{}, err
	}
	fields, err := p.parseMembers(schemas[i].Fields, 0)
	return lake.Schema{Fields: fields, ByID: true}, err
}

func (p schemaParser) parseMembers(members []member, depth int) ([]lake.Field, error) {
	fields := make([]lake.Field, len(members))
	for i, written := range members {
		kind, err := p.parse(written.Name, written.Type, depth+1)
		if err != nil {
			return nil, err
		}
		fields[i] = lake.Field{Name: written.Name, ID: written.ID, Stored: p[written.ID], Type: kind}
		initial := gjson.ParseBytes(written.Default)
		if initial.Type == gjson.JSON {
			return nil, lake.Unsupported("a default value for the nested column "+wording.Value(written.Name), "Copy the table, which writes the value into its files.")
		}
		if fields[i].Default, err = valueOf(kind, initial); err != nil {
			return nil, fmt.Errorf("the default of %s: %w", written.Name, err)
		}
	}
	return fields, nil
}

func valueOf(kind lake.Type, value gjson.Result) (lake.Value, error) {
	switch value.Type {
	case gjson.Null:
		return lake.Value{}, nil
	case gjson.String:
		return kind.Parse(value.Str)
	}
	return kind.Parse(value.Raw)
}

func (p schemaParser) parse(column string, text json.RawMessage, depth int) (lake.Type, error) {
	var name string
	if json.Unmarshal(text, &name) == nil {
		if strings.HasPrefix(name, "fixed[") {
			name = "binary"
		}
		return lake.ScalarNamed(column, name, scalars)
	}
	var written complexType
	if err := errors.Join(lake.CheckDepth(depth), json.Unmarshal(text, &written)); err != nil {
		return lake.Type{}, err
	}
	switch written.Type {
	case "struct":
		members, err := p.parseMembers(written.Fields, depth)
		return lake.Type{Kind: lake.Struct, Members: members}, err
	case "list":
		element, err := p.parse(column, written.Element, depth+1)
		return lake.Type{Kind: lake.List, Element: &element}, err
	case "map":
		key, err := p.parse(column, written.Key, depth+1)
		if err != nil {
			return lake.Type{}, err
		}
		value, err := p.parse(column, written.Value, depth+1)
		return lake.MapOf(written.KeyID, key, written.ValueID, value), err
	}
	return lake.ScalarNamed(column, written.Type, nil)
}

// keySchema has a column for each field that an equality delete compares. One that the table has dropped since still counts.
func (m metadata) keySchema(current lake.Schema, ids []int32) (lake.Schema, error) {
	key := lake.Schema{ByID: true}
	for _, id := range ids {
		field, found := narrow(current.Fields, id)
		for _, earlier := range slices.Backward(m.allSchemas()) {
			if found {
				break
			}
			if schema, err := m.schema(earlier.SchemaID); err == nil {
				field, found = narrow(schema.Fields, id)
				field.Name = fmt.Sprint("\x00", id) // A partition column may have its name now.
			}
		}
		if !found {
			return key, fmt.Errorf("an equality delete compares field %d, which no schema has", id)
		}
		key.Fields = append(key.Fields, field)
	}
	if len(ids) == 0 {
		return key, errors.New("an equality delete compares no field")
	}
	return key, nil
}

// narrow returns the column that leads to a field, without the other members on the way.
func narrow(fields []lake.Field, id int32) (lake.Field, bool) {
	for _, field := range fields {
		if field.ID == id {
			return field, field.Type.Kind < lake.Struct
		}
		if inner, found := narrow(field.Type.Members, id); found {
			field.Type.Members = []lake.Field{inner}
			return field, true
		}
	}
	return lake.Field{}, false
}
