// Command schemagen writes the JSON Schema of a Manifest: its shape from the Go types, its descriptions and choices from their
// source, and each connection's settings from its connector.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"decant/connectors"
	"decant/connectors/all"
	"decant/dataset"
	"decant/manifest"
)

// schema is the part of JSON Schema, draft 7, that a Manifest needs. That is the draft which editors know best.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Default     string             `json:"default,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// Others is false, or the schema of a map's values.
	Others json.RawMessage `json:"additionalProperties,omitempty"`
	AllOf  []*schema       `json:"allOf,omitempty"`
	If     *schema         `json:"if,omitempty"`
	Then   *schema         `json:"then,omitempty"`
}

func typed(types ...string) *schema { return &schema{Type: types} }

func object() *schema {
	return &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: json.RawMessage("false")}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: schemagen MODULE FILE")
	}
	source, err := readSource(os.Args[1], "batch", "dataset", "manifest", "stream")
	if err != nil {
		log.Fatal(err)
	}
	root := source.describe(reflect.TypeFor[manifest.Manifest]())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "Decant manifest"
	addConnectors(root.Properties["connections"].Items, all.Registry())
	refine(root.Properties["datasets"].Items)
	if err := os.WriteFile(os.Args[2], append(encode(root), '\n'), 0o644); err != nil {
		log.Fatal(err)
	}
}

func encode(s *schema) []byte {
	text, err := json.MarshalIndent(s, "", " ")
	if err != nil {
		log.Fatal(err)
	}
	return text
}

func (s source) describe(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[dataset.Overrides]():
		return typed("object")
	case kind == reflect.Pointer:
		return s.describe(t.Elem())
	case kind == reflect.Slice:
		return &schema{Type: []string{"array"}, Items: s.describe(t.Elem())}
	case kind == reflect.Map:
		return &schema{Type: []string{"object"}, Others: encode(s.describe(t.Elem()))}
	case kind == reflect.Struct:
		described := object()
		described.Description = s.comments[nameOf(t)]
		s.addFields(described, t)
		return described
	case kind == reflect.Bool:
		return typed("boolean")
	case kind == reflect.String:
		return &schema{Type: []string{"string"}, Enum: s.constants[nameOf(t)], Description: s.comments[nameOf(t)]}
	case kind == reflect.Float64:
		return typed("number")
	default:
		return typed("integer")
	}
}

func nameOf(t reflect.Type) string { return path.Base(t.PkgPath()) + "." + t.Name() }

func (s source) addFields(described *schema, t reflect.Type) {
	for field := range t.Fields() {
		if field.Anonymous {
			s.addFields(described, field.Type)
			continue
		}
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := s.describe(field.Type)
		if comment := s.comments[nameOf(t)+"."+field.Name]; comment != "" {
			property.Description = comment
		}
		if described.Properties[key] = property; options == "" {
			described.Required = append(described.Required, key)
		}
	}
}

// refine adds what the types of a dataset do not say.
func refine(entry *schema) {
	at := func(keys string) *schema {
		found := entry
		for key := range strings.SplitSeq(keys, ".") {
			if found.Items != nil {
				found = found.Items
			}
			found = found.Properties[key]
		}
		return found
	}
	entry.Required = []string{"name"}
	at("source.connection").Description = "The name of a connection, in this file or on the server."
	at("mapping.max_rejected").Type = []string{"string", "integer"}
	at("mapping.columns.default").Type = []string{"string", "number", "boolean"}
	at("mapping.columns.null_values").Items.Type = []string{"string", "number", "null"}
	at("mapping.columns.codec").Enum = dataset.Codecs()
	at("table.partition.function").Examples = dataset.PartitionFunctions()
	at("table.indexes.granularities").Items.Examples = dataset.Granularities()
	at("table.star_trees.aggregates.function").Examples = dataset.AggregateFunctions()
	kind := at("table.indexes.kind")
	kind.Enum = slices.DeleteFunc(slices.Clone(kind.Enum), func(k string) bool { return k == string(dataset.SortedIndex) })
}

func addConnectors(connection *schema, registry connectors.Registry) {
	kind := connection.Properties["kind"]
	for _, connector := range registry {
		if connector.Connectionless {
			continue
		}
		settings := object()
		for key, declared := range connector.Schema().Properties {
			setting := typed("string")
			setting.Title, setting.Description = declared.Title, declared.Description
			if settings.Properties[key] = setting; declared.WriteOnly {
				setting.Pattern, setting.Examples = manifest.ReferencePattern, []string{"${" + strings.ToUpper(key) + "}"}
			} else {
				setting.Enum, setting.Default, setting.Examples = declared.Enum, declared.Default, declared.Examples
			}
		}
		kind.Enum = append(kind.Enum, connector.Kind)
		connection.AllOf = append(connection.AllOf, &schema{
			If:   &schema{Properties: map[string]*schema{"kind": {Enum: []string{connector.Kind}}}, Required: []string{"kind"}},
			Then: &schema{Properties: map[string]*schema{"settings": settings}},
		})
	}
}
