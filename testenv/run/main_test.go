package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryPackageIsTestedUnlessOneIsNamed(t *testing.T) {
	for given, want := range map[string]string{
		"":                    "test -timeout=60m ./...",
		"-race -run TestLoad": "test -timeout=60m ./... -race -run TestLoad",
		"-v ./pinot/...":      "test -timeout=60m -v ./pinot/...",
		"decant/store":        "test -timeout=60m decant/store",
	} {
		assert.Equal(t, want, strings.Join(testArguments(strings.Fields(given)), " "))
	}
}
