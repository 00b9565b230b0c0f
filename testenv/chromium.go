package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Chromium returns the path of the browser that DECANT_TEST_CHROMIUM names, or else of an installed Chromium or Chrome.
func Chromium(t testing.TB) string {
	t.Helper()
	candidates := []string{
		"chromium", "chromium-browser", "google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
	if chosen := os.Getenv("DECANT_TEST_CHROMIUM"); chosen != "" {
		candidates = []string{chosen}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	unavailable(t, "no browser found: install Chromium, or set DECANT_TEST_CHROMIUM to its path")
	return ""
}
