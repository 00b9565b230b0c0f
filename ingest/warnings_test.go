package ingest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHeaderThatCouldBeDataIsDoubted(t *testing.T) {
	const people, doubt = "Ada,London\nGrace,New York\nEdsger,Rotterdam\nAlan,Wilmslow\n", "a: Line 1 looks like the rows below it"
	assert.Contains(t, warnings(inspect(t, "{}", people)), doubt)
	assert.NotContains(t, warnings(inspect(t, "{}", "name,city\n"+people)), doubt)
	assert.NotContains(t, warnings(inspect(t, "{}", people, people+"Niklaus,Zurich\n")), doubt, "two files start alike")
	assert.NotContains(t, warnings(inspect(t, "{reader: {header: true}}", people)), doubt)
	assert.EqualValues(t, 4, inspect(t, "{reader: {header: false}}", people).Receipt.Loaded)
}
