package connectors

// Schema is the part of JSON Schema (2020-12, as in OpenAPI 3.1) that describes settings.
type Schema struct {
	Type                 string            `json:"type,omitempty"`
	Title                string            `json:"title,omitempty"`
	Description          string            `json:"description,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	Default              string            `json:"default,omitempty"`
	Examples             []string          `json:"examples,omitempty"`
	WriteOnly            bool              `json:"writeOnly,omitempty"`
	Properties           map[string]Schema `json:"properties,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
	Required             []string          `json:"required,omitempty"`
	AllOf                []Schema          `json:"allOf,omitempty"`
	If                   *Schema           `json:"if,omitempty"`
	Then                 *Schema           `json:"then,omitempty"`
}

// Schema describes the Values of a new connection.
func (c Connector) Schema() Schema {
	schema := Schema{Type: "object", Title: c.Label, Description: c.Help, Properties: map[string]Schema{}, AdditionalProperties: new(false)}
	for _, setting := range c.Settings {
		schema.Properties[setting.Key] = setting.schema()
		switch {
		case !setting.Required || setting.Default != "":
		case setting.When == nil:
			schema.Required = append(schema.Required, setting.Key)
		default:
			schema.AllOf = append(schema.AllOf, Schema{If: c.conditionSchema(setting), Then: &Schema{Required: []string{setting.Key}}})
		}
	}
	return schema
}

// conditionSchema holds when the setting applies: its condition does, and that of the setting which it names.
func (c Connector) conditionSchema(setting Setting) *Schema {
	condition := &Schema{Properties: map[string]Schema{}}
	for setting.When != nil {
		parent, _ := c.Setting(setting.When.Key)
		condition.Properties[parent.Key] = Schema{Enum: setting.When.Values}
		if !setting.Applies(Values{parent.Key: parent.tidy("")}) {
			condition.Required = append(condition.Required, parent.Key)
		}
		setting = parent
	}
	return condition
}

func (s Setting) schema() Schema {
	schema := Schema{Type: "string", Title: s.Label, Description: s.Help, Default: s.tidy(""), WriteOnly: s.Secret}
	if s.Example != "" {
		schema.Examples = []string{s.Example}
	}
	if s.Type == Switch {
		schema.Enum = []string{"true", "false"}
	}
	for _, choice := range s.Choices {
		schema.Enum = append(schema.Enum, choice.Value)
	}
	return schema
}
