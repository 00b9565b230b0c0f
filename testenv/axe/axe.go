// Package axe checks the accessibility of a browser's page with axe-core, which `make emulators` installs.
package axe

import (
	"context"
	_ "embed" // for the script
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"decant/testenv/emulator"
)

//go:embed page.js
var pageScript string

// Library returns axe-core's source. Without it the test is skipped, or fails in CI.
func Library(t testing.TB) string {
	t.Helper()
	node := emulator.Program(t, "axe-core-4.14.1", "node")
	source, err := os.ReadFile(filepath.Join(node, "../../lib/node_modules/axe-core/axe.min.js"))
	require.NoError(t, err)
	return string(source)
}

// Checker remembers what it has checked, so that the tests which share it pay only for what is new. Its zero value is ready.
type Checker struct {
	// Always checks also what is not new, which finds more and takes longer.
	Always  bool
	checked sync.Map
}

// Checked reports whether a page of this name has been checked to the end.
func (c *Checker) Checked(name string) bool {
	_, found := c.checked.Load(name)
	return found
}

type view struct {
	URL string `json:"url"`
	// Parts has one entry for each kind of element that shows. It is empty while the page is changing.
	Parts []string `json:"parts"`
}

type verdict struct {
	// Steady is false if the page changed under the check, which then says nothing.
	Steady     bool     `json:"steady"`
	Violations []string `json:"violations"`
}

// Check returns the serious and critical violations, in light and in dark, of the page in the tab. name says what page an
// address is, or "" for one to pass over. A page is checked if its name is new, or it shows a new kind of element. A page
// that is changing or being left is not checked, and not remembered.
func (c *Checker) Check(tab context.Context, library string, name func(address string) string) []string {
	seen, err := call[view](tab, "look()")
	if err != nil || len(seen.Parts) == 0 || name(seen.URL) == "" {
		return nil
	}
	keys := append([]string{name(seen.URL)}, seen.Parts...)
	if !c.Always && !slices.ContainsFunc(keys, func(key string) bool { return !c.Checked(key) }) {
		return nil
	}
	if loaded, err := chromedp.Run(tab, chromedp.Evaluate[bool](`"axe" in window`)); err == nil && !loaded {
		_, _ = chromedp.Run(tab, chromedp.Evaluate[bool](library+"\n;true")) // the check below fails if this did
	}
	expected, err := json.Marshal(seen)
	if err != nil {
		return []string{err.Error()}
	}
	found, err := call[verdict](tab, fmt.Sprintf("check(%s)", expected))
	if err != nil || !found.Steady {
		return nil
	}
	for _, key := range keys {
		c.checked.Store(key, true)
	}
	return found.Violations
}

// call evaluates an expression that uses the functions of page.js.
func call[T any](tab context.Context, expression string) (T, error) {
	return chromedp.Run(tab, chromedp.Evaluate[T]("(() => {"+pageScript+"\nreturn "+expression+";})()", chromedp.EvalAwaitPromise))
}
