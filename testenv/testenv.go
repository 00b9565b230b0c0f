// Package testenv gives tests the real services that `go run ./testenv/run` starts.
//
// Where a service is missing, a test that asks for it is skipped, or fails if CI is "true".
package testenv

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
)

// The variables that name the services.
const (
	ControllerVariable = "DECANT_TEST_CONTROLLER"
	BrokerVariable     = "DECANT_TEST_BROKER"
	DatabaseVariable   = "DECANT_TEST_DATABASE_URL"
)

const howToRun = "run the tests with `go run ./testenv/run`, which starts Postgres, Pinot and Kafka"

func variable(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		unavailable(t, name+" is not set: "+howToRun)
	}
	return value
}

func unavailable(t testing.TB, message string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(message)
	}
	t.Skip(message)
}

// uniqueName returns a name, legal in Postgres and Pinot, that starts like the test's.
func uniqueName(t testing.TB) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(t.Name()))
	return name[:min(len(name), 24)] + "_" + strings.ToLower(rand.Text()[:10])
}
