package pinot

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
)

// Values of a real-time TableConfig's fields.
const (
	Realtime = "REALTIME" // TableConfig.Type

	FullUpsert    = "FULL" // UpsertConfig.Mode
	PartialUpsert = "PARTIAL"

	// StrictReplicaGroup is the RoutingConfig.InstanceSelectorType that upsert and dedup need.
	StrictReplicaGroup = "strictReplicaGroup"
)

// HiddenValue stands where a config held a secret.
const HiddenValue = "[hidden]"

// RealtimeName returns the name under which queries reach only a table's real-time half.
func RealtimeName(table string) string { return table + "_" + Realtime }

// StreamIngestionConfig says what a real-time table consumes. Pinot gives its passwords back in clear, so one that is
// read from JSON is Masked.
type StreamIngestionConfig struct {
	Streams []map[string]string `json:"streamConfigMaps"`
	// References lists the keys whose values are meant to be of the form ${NAME}.
	References []string `json:"-"`
}

var secretKey = regexp.MustCompile(`(?i)password|secret|jaas|keystore\.key|user\.info|token$|accesskey`)

// Masked returns a copy that is fit to show.
func (s StreamIngestionConfig) Masked() *StreamIngestionConfig {
	s.Streams = slices.Clone(s.Streams)
	for i, stream := range s.Streams {
		s.Streams[i] = maps.Clone(stream)
		for key, value := range stream {
			if secretKey.MatchString(key) && !plainReference.MatchString(value) {
				s.Streams[i][key] = HiddenValue
			}
		}
	}
	return &s
}

// A reference may also carry a default after a colon, which could be a password.
var plainReference = regexp.MustCompile(`^\$\{\w+\}$`)

// UnmarshalJSON implements json.Unmarshaler.
func (s *StreamIngestionConfig) UnmarshalJSON(data []byte) error {
	type plain StreamIngestionConfig
	var read plain
	err := json.Unmarshal(data, &read)
	*s = *StreamIngestionConfig(read).Masked()
	return err
}

// withStream returns a copy of the config in which change has replaced the stream settings, if there are any.
func (c TableConfig) withStream(change func(StreamIngestionConfig) *StreamIngestionConfig) TableConfig {
	if c.Ingestion != nil && c.Ingestion.Stream != nil {
		ingestion := *c.Ingestion
		ingestion.Stream, c.Ingestion = change(*ingestion.Stream), &ingestion
	}
	return c
}

// Masked returns a copy without the stream's secrets.
func (c TableConfig) Masked() TableConfig { return c.withStream(StreamIngestionConfig.Masked) }

// withoutReferences leaves out the values that name an environment variable on purpose.
func (c TableConfig) withoutReferences() TableConfig {
	return c.withStream(func(s StreamIngestionConfig) *StreamIngestionConfig {
		s.Streams = slices.Clone(s.Streams)
		for i := range s.Streams {
			s.Streams[i] = maps.Clone(s.Streams[i])
			maps.DeleteFunc(s.Streams[i], func(key, _ string) bool { return slices.Contains(s.References, key) })
		}
		return &s
	})
}

// ComplexTypeConfig makes Pinot flatten every object, and give each element of some lists a row.
type ComplexTypeConfig struct {
	Unnest    []string `json:"fieldsToUnnest,omitempty"`
	Delimiter string   `json:"delimiter"`
	// ListsToJSON is NONE, NON_PRIMITIVE or ALL: which of the other lists become JSON text.
	ListsToJSON string `json:"collectionNotUnnestedToJson,omitempty"`
}

// UpsertConfig keeps one row for each primary key.
type UpsertConfig struct {
	Mode string `json:"mode"`
	// ComparisonColumn is how releases before 1.0 spell ComparisonColumns.
	ComparisonColumn  string            `json:"comparisonColumn,omitempty"`
	ComparisonColumns []string          `json:"comparisonColumns,omitempty"`
	DeleteColumn      string            `json:"deleteRecordColumn,omitempty"`
	Strategies        map[string]string `json:"partialUpsertStrategies,omitempty"`
	DefaultStrategy   string            `json:"defaultPartialUpsertStrategy,omitempty"`
	EnableSnapshot    bool              `json:"enableSnapshot,omitempty"`
}

// DedupConfig keeps the first row for each primary key.
type DedupConfig struct {
	Enabled      bool   `json:"dedupEnabled"`
	HashFunction string `json:"hashFunction"`
}

// TaskConfig holds the settings of the table's minion tasks, by task type.
type TaskConfig struct {
	Types map[string]map[string]string `json:"taskTypeConfigsMap"`
}
