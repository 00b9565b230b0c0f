// Package manifesttest holds documents against the published schema.
package manifesttest

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"decant/manifest"
)

// Check returns where a YAML document breaks manifest.Schema.
func Check(t testing.TB, document []byte) error {
	t.Helper()
	const name = "urn:decant:manifest"
	source, err := jsonschema.UnmarshalJSON(bytes.NewReader(manifest.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource(name, source))
	schema, err := compiler.Compile(name)
	require.NoError(t, err)
	var value any
	require.NoError(t, yaml.Unmarshal(document, &value))
	return schema.Validate(value)
}
