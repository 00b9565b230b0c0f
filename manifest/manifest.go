// Package manifest is the file that `decant apply` reads and `decant export` writes: connections and datasets, which
// refer to each other by name.
package manifest

import (
	"bytes"
	_ "embed" // for the schema
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"decant/dataset"
	"decant/problem"
	"decant/wording"
)

//go:generate go run ./internal/schemagen .. manifest.schema.json

// Schema is the JSON Schema of a Manifest.
//
//go:embed manifest.schema.json
var Schema []byte

// MaxEntries bounds the connections and datasets of one Manifest, each of which is checked while its sender waits.
const MaxEntries = 1000

// Manifest describes connections and datasets. Those that it does not name are left alone.
type Manifest struct {
	Connections []Connection `json:"connections,omitempty" yaml:"connections,omitempty"`
	Datasets    []Dataset    `json:"datasets,omitempty" yaml:"datasets,omitempty"`
}

// Connection is a way into a source.
type Connection struct {
	// Name is what a dataset gives as its source.connection.
	Name string `json:"name" yaml:"name"`
	// Kind names the connector. It cannot change.
	Kind string `json:"kind" yaml:"kind"`
	// Settings are those of the kind. A secret is written as a reference to the environment, such as ${LAKE_KEY}.
	Settings map[string]string `json:"settings,omitempty" yaml:"settings,omitempty"`
}

// Dataset is a Spec whose source names its connection.
type Dataset struct {
	dataset.Spec `yaml:",inline"`
	// Cluster is the name of a registered Pinot cluster. Without it, the dataset is on the default one.
	Cluster string `json:"cluster,omitempty" yaml:"cluster,omitempty"`
}

// quotedValue finds where the YAML library repeats a value, which may be a secret that was pasted by mistake.
var quotedValue = regexp.MustCompile("(?s) `.*?`|unknown anchor '.*' referenced")

// Parse reads a Manifest in YAML or JSON. name is the file's.
func Parse(name string, document []byte) (Manifest, error) {
	m, err := dataset.Decode[Manifest](name, document)
	if err != nil {
		return Manifest{}, problem.New(problem.CodeOf(err), "%s", quotedValue.ReplaceAllStringFunc(err.Error(), func(found string) string {
			if strings.HasPrefix(found, "unknown") {
				return "a value starts with *, and needs quotes"
			}
			return ""
		}))
	}
	if hasSecondDocument(document) {
		return Manifest{}, problem.New(problem.Invalid, "%s goes on after a line of ---. Put everything in one list of connections and one of datasets.", name)
	}
	return m, nil
}

func hasSecondDocument(document []byte) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(document))
	for n := 0; ; n++ {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return false
		}
		if n > 0 && len(root.Content) > 0 && root.Content[0].Tag != "!!null" {
			return true
		}
	}
}

// YAML returns the Manifest as a document that Parse reads.
func (m Manifest) YAML() []byte {
	var document bytes.Buffer
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	_ = encoder.Encode(m) // strings, numbers and lists always encode
	return document.Bytes()
}

// Validate returns what is wrong with the Manifest as a whole. Each entry is judged when it is planned.
func (m Manifest) Validate() error {
	switch entries := len(m.Connections) + len(m.Datasets); {
	case entries == 0:
		return problem.New(problem.Invalid, "The manifest has neither connections nor datasets. Check that it is the right file.")
	case entries > MaxEntries:
		return problem.New(problem.Limit, "The manifest has more than %s connections and datasets. Apply it in parts.", wording.Number(MaxEntries))
	}
	var faults problem.List
	seen := map[[3]string]bool{}
	check := func(kind Kind, i int, cluster, name string) {
		key, field := [3]string{string(kind), strings.ToLower(cluster), strings.ToLower(strings.TrimSpace(name))}, kind.Field(i, "name")
		if key[2] == "" {
			faults.Add(field, "The %s at position %d has no name. Give it one.", kind, i+1)
		} else if seen[key] {
			faults.Add(field, "The %s %s is there twice. Keep one.", kind, wording.Value(name))
		}
		seen[key] = true
	}
	for i, connection := range m.Connections {
		check(ConnectionKind, i, "", connection.Name)
	}
	for i, entry := range m.Datasets {
		check(DatasetKind, i, entry.Cluster, entry.Name)
	}
	return faults.Err()
}

// Kind is a kind of entry.
type Kind string

// The kinds of entry.
const (
	ConnectionKind Kind = "connection"
	DatasetKind    Kind = "dataset"
)

// Field returns the path in a Manifest of a field of entry i.
func (k Kind) Field(i int, field string) string {
	return strings.TrimSuffix(fmt.Sprintf("%ss[%d].%s", k, i, field), ".")
}

// Locate makes the faults of one entry name it, and moves them to their place in the Manifest.
func (k Kind) Locate(i int, name string, faults problem.List) (located problem.List) {
	for _, fault := range faults {
		place := strings.TrimSuffix(wording.Value(name)+", "+fault.Field, ", ")
		located = append(located, problem.New(fault.Code, "In %s %s: %s", k, place, fault.Message).At(k.Field(i, fault.Field)).Because(fault))
	}
	return located
}
