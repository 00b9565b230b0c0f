package expr_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/expr"
	"decant/expr/internal/builtin"
	"decant/expr/internal/manual"
)

func TestEveryFunctionHasHelpAndATrueExample(t *testing.T) {
	for _, f := range expr.Functions() {
		t.Run(f.Name, func(t *testing.T) {
			assert.True(t, strings.HasSuffix(f.Help, "."), "help is a sentence")
			assert.NotEmpty(t, f.Group)
			assert.NotEmpty(t, f.Signatures)
			got, failures := table{}.eval(t, f.Example)
			assert.Empty(t, failures)
			assert.Equal(t, []string{f.Result}, got, f.Example)
		})
	}
}

func TestNoTwoFunctionsShareAName(t *testing.T) {
	for _, f := range builtin.All() {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			assert.Same(t, f, builtin.Find(name), name)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../docs/expressions.md")
	require.NoError(t, err)
	current, err := manual.Refresh(string(page))
	require.NoError(t, err)
	assert.Equal(t, current, string(page), "run go generate ./expr")
}
