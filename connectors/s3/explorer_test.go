package s3

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
)

// This only works addresses out: nothing is contacted.
func TestWhereABucketsRequestsGo(t *testing.T) {
	for want, values := range map[string]connectors.Values{
		"https://data.s3.eu-west-1.amazonaws.com": {"region": "eu-west-1"},
		"https://s3.us-east-1.amazonaws.com/data": {"addressing": "path"},
		"https://store.invalid:9000/data":         {"endpoint": "https://store.invalid:9000/"},
		"https://data.store.invalid":              {"endpoint": "https://store.invalid", "addressing": "host"},
	} {
		values["auth"] = "public"
		opened, err := Connector().Connect(t.Context(), values, connectors.Environment{})
		require.NoError(t, err)
		endpoint, err := opened.(*explorer).endpoint(t.Context(), "data")
		require.NoError(t, err)
		assert.Equal(t, want, endpoint.URL.String())
	}
}
