package all_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/connectors/all"
	"decant/connectors/connectortest"
)

func TestEveryConnectorIsWellDeclared(t *testing.T) {
	var kinds []string
	for _, connector := range all.Registry() {
		assert.Empty(t, connectortest.DeclarationFaults(connector))
		assert.NotContains(t, kinds, connector.Kind)
		kinds = append(kinds, connector.Kind)
	}
	assert.Subset(t, kinds, []string{"upload", "s3"})
}
