package jobs

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/alerts"
	"decant/store"
)

func TestAStreamThatFlapsIsToldOfOnce(t *testing.T) {
	// One look every 30 seconds: x is unwell, - is well, ? is unclear. R is where an alert is raised, and E where it ends.
	for looks, want := range map[string]string{
		"xx-xx-xx-":    ".........",
		"xxxxx---":     "..R....E",
		"xxx--x--x---": "..R........E",
		"xxx-??--?---": "..R........E",
		"xxx---xxx":    "..R..E..R",
	} {
		var open []store.Alert
		told := ""
		for i, look := range looks {
			f := finding{sign{condition: map[rune]condition{'x': unwell, '-': well}[look]}, store.Alert{Kind: alerts.StreamLagging}}
			event := "."
			for _, alert := range follow(open, []finding{f}, time.Unix(int64(30*i), 0), time.Minute) {
				if alert.Raised && !open[0].Raised {
					event = "R"
				} else if alert.Raised && alert.ResolvedAt != nil {
					event = "E"
				}
				if open = nil; alert.ResolvedAt == nil {
					open = append(open, alert)
				}
			}
			told += event
		}
		assert.Equal(t, want, told, looks)
	}
}
