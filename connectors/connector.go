package connectors

import "context"

// Connector describes one kind of source. Its form, validation, API schema and reference page all come from this.
type Connector struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`
	Help  string `json:"help"`
	// Settings are in the order of the form.
	Settings []Setting `json:"settings"`
	// Files, Rows and Stream say which of FileSource, RowSource and StreamSource its explorers are.
	Files  bool `json:"files"`
	Rows   bool `json:"rows"`
	Stream bool `json:"stream"`
	// Versioned says that they are VersionedSources.
	Versioned bool `json:"versioned,omitempty"`
	// Subscribed says that they are SubscriptionSources, whose messages Decant consumes itself.
	Subscribed bool `json:"subscribed,omitempty"`
	// Changes says that they are ChangeSources, whose streams are the changes of a database's tables.
	Changes bool `json:"changes,omitempty"`
	// Connectionless marks a kind that has no connections, since its data is sent to Decant.
	Connectionless bool `json:"connectionless,omitempty"`
	// Shares says that they are Sharers.
	Shares bool `json:"shares,omitempty"`
	// PathExample shows how a Selection's Path is written.
	PathExample string `json:"path_example,omitempty"`
	// Open takes valid Values with their defaults filled in. It does not contact the source.
	Open func(context.Context, Values, Environment) (DataSourceExplorer, error) `json:"-"`
	// Guide, if set, returns what a person must set up on the source's side for these Values, which may be incomplete.
	Guide func(context.Context, Values, Environment) []Snippet `json:"-"`
	// Paste, if set, fills the form from a client's configuration file.
	Paste *Paste `json:"paste,omitempty"`
}

// Setting is one field of a connection.
type Setting struct {
	Key   string      `json:"key"`
	Label string      `json:"label"`
	Help  string      `json:"help"`
	Type  SettingType `json:"type"`
	// Secret values are encrypted at rest and never shown again.
	Secret   bool `json:"secret,omitempty"`
	Required bool `json:"required,omitempty"`
	Advanced bool `json:"advanced,omitempty"`
	// Address marks a setting that decides where secrets are sent. Changing it means entering them again.
	Address bool     `json:"address,omitempty"`
	Default string   `json:"default,omitempty"`
	Example string   `json:"example,omitempty"`
	Choices []Choice `json:"choices,omitempty"`
	// Verbatim keeps spaces around the value, as a password needs. Other values are trimmed.
	Verbatim bool `json:"-"`
	// When, if set, is the condition under which the setting applies at all. It names an earlier setting.
	When *Condition `json:"when,omitempty"`
	// Check, if set, returns a sentence if a value that is not empty is wrong. The sentence never repeats a secret.
	Check func(value string) string `json:"-"`
}

// SettingType is how a Setting is entered.
type SettingType string

// The setting types. A Switch is "true" or "false".
const (
	Line      SettingType = "line"
	Paragraph SettingType = "paragraph"
	Switch    SettingType = "switch"
	OneOf     SettingType = "one_of"
)

// Choice is one value of a OneOf setting.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
	// Ambient marks a choice that uses the server's own cloud identity.
	Ambient bool `json:"ambient,omitempty"`
}

// Condition holds when the setting Key has one of Values.
type Condition struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// Values are a connection's settings by key.
type Values map[string]string

// Environment is what the server allows and offers to connectors.
type Environment struct {
	// AllowAmbient says that an administrator lets connections use the server's own cloud identity.
	AllowAmbient bool
	// ExternalID is the team's, for roles that it lets Decant assume. A person cannot choose it.
	ExternalID string
}

// Snippet is text for a person to paste somewhere, such as a bucket policy.
type Snippet struct {
	Title string `json:"title"`
	Help  string `json:"help"`
	Text  string `json:"text"`
}
