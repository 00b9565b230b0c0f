package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"decant/problem"
)

// MaxDocumentBytes is the size of the largest Spec that Parse reads.
const MaxDocumentBytes = 8 << 20

// Parse reads a Spec in YAML or JSON. A key that it does not know is an error, so that a typing slip is not ignored.
func Parse(document []byte) (Spec, error) { return Decode[Spec]("The Spec", document) }

// Decode is Parse for any document that holds Specs. what starts the sentence of an error.
func Decode[T any](what string, document []byte) (T, error) {
	if len(document) > MaxDocumentBytes {
		return *new(T), problem.New(problem.Limit, "%s is larger than %d MB; check that it is the right file.", what, MaxDocumentBytes>>20)
	}
	document = bytes.TrimPrefix(document, []byte("\ufeff"))
	var spec T
	var err error
	if json.Valid(document) {
		decoder := json.NewDecoder(bytes.NewReader(document))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&spec)
	} else {
		err = parseYAML(document, &spec)
	}
	if err != nil {
		return *new(T), problem.New(problem.Invalid, "%s cannot be read: %s.", what, describe(err)).Because(err)
	}
	return spec, nil
}

func parseYAML[T any](document []byte, spec *T) error {
	// Only a Decoder checks for unknown keys, and only a Node can tell NULL in a list from nothing.
	decoder := yaml.NewDecoder(bytes.NewReader(document))
	decoder.KnownFields(true)
	if err := decoder.Decode(new(T)); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return err
	}
	keepNullSpellings(&root)
	return root.Decode(spec)
}

// keepNullSpellings makes `null_values: [NULL]` mean the text NULL.
func keepNullSpellings(node *yaml.Node) {
	for _, child := range node.Content {
		if node.Kind == yaml.SequenceNode && child.Tag == "!!null" {
			child.Tag = "!!str"
		}
		keepNullSpellings(child)
	}
}

var unknownYAMLKey = regexp.MustCompile(`field (\S+) not found in type \S+`)

func describe(err error) string {
	text := strings.NewReplacer("yaml: unmarshal errors:\n  ", "", "\n  ", "; ", "yaml: ", "", "json: ", "").Replace(err.Error())
	return unknownYAMLKey.ReplaceAllString(text, `unknown field "$1"`)
}

// YAML returns the Spec as a document that Parse reads.
func (s Spec) YAML() []byte {
	var document bytes.Buffer
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	_ = encoder.Encode(s) // strings, numbers and lists always encode
	return document.Bytes()
}

// JSON returns the Spec as a document that Parse reads.
func (s Spec) JSON() []byte {
	document, _ := json.Marshal(s) //nolint:errchkjson // strings, numbers and lists always encode
	return document
}

// Clone returns a copy that shares nothing with s.
func (s Spec) Clone() Spec {
	var clone Spec
	_ = json.Unmarshal(s.JSON(), &clone) // it was encoded just now
	return clone
}
