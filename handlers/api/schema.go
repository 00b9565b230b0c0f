package api

import (
	"encoding/json"
	"path"
	"reflect"
	"strings"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/service"
)

// schema is the part of JSON Schema that our types need.
type schema struct {
	Ref        string             `json:"$ref,omitempty"`
	Type       string             `json:"type,omitempty"`
	Format     string             `json:"format,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Values     *schema            `json:"additionalProperties,omitempty"`
	AnyOf      []*schema          `json:"anyOf,omitempty"`
	// declared, if set, stands in place of the rest.
	declared *connectors.Schema
}

// MarshalJSON implements json.Marshaler.
func (s *schema) MarshalJSON() ([]byte, error) {
	if s.declared != nil {
		return json.Marshal(s.declared)
	}
	type fields schema
	return json.Marshal((*fields)(s))
}

const schemaPrefix = "#/components/schemas/"

// schemas describes Go types as encoding/json writes them, and collects each struct under a name.
type schemas struct {
	named map[string]*schema
	known map[reflect.Type]*schema
}

func newSchemas() schemas {
	text, null := &schema{Type: "string"}, &schema{Type: "null"}
	return schemas{named: map[string]*schema{}, known: map[reflect.Type]*schema{
		reflect.TypeFor[time.Time]():           {Type: "string", Format: "date-time"},
		reflect.TypeFor[json.RawMessage]():     {},
		reflect.TypeFor[dataset.Overrides]():   {Type: "object", Values: &schema{}},
		reflect.TypeFor[ingest.Cell]():         {AnyOf: []*schema{text, {Type: "array", Items: text}, null}},
		reflect.TypeFor[service.RunState]():    enum(service.Queued, service.Running, service.Succeeded, service.Failed, service.Canceled),
		reflect.TypeFor[service.ClusterAuth](): enum(service.NoAuth, service.BasicAuth, service.BearerAuth),
	}}
}

// addSettings describes a connection's settings as those that one of the connectors declares.
func (s schemas) addSettings(registry connectors.Registry) {
	settings := &schema{Type: "object", Values: &schema{Type: "string"}}
	for _, connector := range registry {
		if len(connector.Settings) == 0 {
			continue
		}
		name := capitalized(connector.Kind) + "Settings"
		s.named[name] = &schema{declared: new(connector.Schema())}
		settings.AnyOf = append(settings.AnyOf, &schema{Ref: schemaPrefix + name})
	}
	// An update may leave out the secrets that a new connection requires.
	settings.AnyOf = append(settings.AnyOf, &schema{Type: "object"})
	s.known[reflect.TypeFor[connectors.Values]()] = settings
}

func enum[T ~string](values ...T) *schema {
	s := &schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, string(value))
	}
	return s
}

func (s schemas) of(t reflect.Type) *schema {
	if known, ok := s.known[t]; ok {
		return known
	}
	switch t.Kind() {
	case reflect.Pointer:
		return &schema{AnyOf: []*schema{s.of(t.Elem()), {Type: "null"}}}
	case reflect.Slice:
		element := t.Elem()
		if element.Kind() == reflect.Pointer { // no list of ours has holes
			element = element.Elem()
		}
		return &schema{Type: "array", Items: s.of(element)}
	case reflect.Map:
		return &schema{Type: "object", Values: s.of(t.Elem())}
	case reflect.Struct:
		name, object := s.nameOf(t), &schema{Type: "object", Properties: map[string]*schema{}}
		s.named[name], s.known[t] = object, &schema{Ref: schemaPrefix + name}
		s.addFields(object, t)
		return s.known[t]
	default:
		return &schema{Type: jsonType(t)}
	}
}

func (s schemas) addFields(object *schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || name == "-":
		case field.Anonymous && name == "":
			s.addFields(object, field.Type)
		default:
			if name == "" {
				name = field.Name
			}
			object.Properties[name] = s.of(field.Type)
			if !strings.Contains(options, "omit") {
				object.Required = append(object.Required, name)
			}
		}
	}
}

// nameOf gives Run for store.Run and RunPage for service.Page[store.Run], with the package in front if that is taken.
func (s schemas) nameOf(t reflect.Type) string {
	name, argument, generic := strings.Cut(strings.TrimSuffix(t.Name(), "]"), "[")
	if generic {
		name = argument[strings.LastIndex(argument, ".")+1:] + name
	}
	if s.named[capitalized(name)] != nil {
		name = path.Base(t.PkgPath()) + capitalized(name)
	}
	return capitalized(name)
}

func capitalized(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func jsonType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return jsonType(t.Elem())
	case kind == reflect.Bool:
		return "boolean"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "integer"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "number"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Slice:
		return "array"
	default:
		return "object"
	}
}
