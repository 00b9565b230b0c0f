package debezium

import "testing"

// SetMuchLog spares a test the writing of a gibibyte.
func SetMuchLog(t *testing.T, bytes int64) {
	usual := muchLog
	muchLog = bytes
	t.Cleanup(func() { muchLog = usual })
}
