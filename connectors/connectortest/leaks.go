package connectortest

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// ForbidLeaks fails the test if a goroutine that starts from now on outlives its clean-up. It excuses those of test
// servers, and those whose stack has one of the lingering texts. Call it before opening anything.
func ForbidLeaks(t testing.TB, lingering ...string) {
	before := goroutines()
	excused := append([]string{"net/http.(*conn).serve", "net/http.(*connReader)", "net/http.(*Server).Serve"}, lingering...)
	t.Cleanup(func() {
		var leaked []string
		for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			leaked = leaked[:0]
			for id, stack := range goroutines() {
				if before[id] == "" && !slices.ContainsFunc(excused, func(text string) bool { return strings.Contains(stack, text) }) {
					leaked = append(leaked, stack)
				}
			}
			if len(leaked) == 0 {
				return
			}
		}
		t.Errorf("goroutines outlived Close:\n\n%s", strings.Join(leaked, "\n\n"))
	})
}

// goroutines returns each goroutine's stack by its id.
func goroutines() map[string]string {
	dump := make([]byte, 4<<20)
	stacks := map[string]string{}
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		id, _, _ := strings.Cut(stack, " [")
		stacks[id] = stack
	}
	return stacks
}
