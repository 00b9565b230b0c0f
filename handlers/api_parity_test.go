package handlers_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var operationUse = regexp.MustCompile(`\.service\.([A-Z]\w*)`)

func operationsUsedIn(t *testing.T, pattern string) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, use := range operationUse.FindAllSubmatch(source, -1) {
			names = append(names, string(use[1]))
		}
	}
	require.NotEmpty(t, names)
	slices.Sort(names)
	return slices.Compact(names)
}

func TestTheAPIOffersEveryOperationThatAPageUses(t *testing.T) {
	// The operations that only pages need, each with the one that does its work in the API.
	standIns := map[string]string{
		"AllowsAmbient":     "TestConnectionInput",
		"CheckSetupToken":   "CompleteSetup",
		"EditDraft":         "UpdateDraft",
		"Healths":           "DatasetHealth",
		"NoteRefusedSignIn": "SignIn",
		"SignInExternal":    "SignIn",
		"Offer":             "AcceptInvitation",
		"ResetAddress":      "CompletePasswordReset",
		"Shareables":        "Datasets",
		"SwitchTeam":        "InTeam",
		"SetupNeeded":       "CompleteSetup",
	}
	offered := operationsUsedIn(t, "api/*.go")
	for _, name := range operationsUsedIn(t, "*.go") {
		if standIn, found := standIns[name]; found {
			name = standIn
		}
		assert.True(t, slices.Contains(offered, name), "a page uses %s, and no route of the API does", name)
	}
}
