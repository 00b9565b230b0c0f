package publish

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/pinot"
)

func TestSegmentNames(t *testing.T) {
	first := NewAttempt("events", "run", []Input{file("a"), file("b")})
	second := NewAttempt("events", "run", []Input{file("b"), file("a"), file("b")})
	name := first.SegmentName(3, "2025-01-01", "2025/01/02")
	assert.Equal(t, "events_2025-01-01_2025-01-02_decant_"+first.Digest+"_"+first.ID+"_3", name)
	assert.Equal(t, second.Digest, digestIn(name))
	assert.False(t, second.named(name))
	assert.NotEqual(t, first.Digest, NewAttempt("events", "run", []Input{file("a")}).Digest)
	assert.Empty(t, digestIn("events_decant_0"))

	long := NewAttempt(strings.Repeat("t", 300), "run", nil)
	assert.Less(t, len(long.SegmentName(0, "", "")), 150)
	assert.True(t, long.named(long.SegmentName(0, "", "")))
}

func TestLargestProvenanceComesBackFromPinot(t *testing.T) {
	f := newFixture(t)
	inputs := make([]Input, MaxInputs)
	for i := range inputs {
		folders := rand.Text() + "/" + rand.Text() + "/" + rand.Text() + "/" + rand.Text() + "/" + rand.Text() + "/" + rand.Text()
		inputs[i] = Input{Name: fmt.Sprintf(`%s/a,b\${x} é %04d.csv`, folders, i), Fingerprint: rand.Text(), Rows: int64(i % 2)}
	}
	attempt := NewAttempt(f.table, "run", inputs)
	segment := f.build(attempt.SegmentName(0, "", ""), Provenance{Run: "run", Inputs: inputs}.Custom())
	require.NoError(t, Publish(t.Context(), f.client, Request{Attempt: attempt, Segments: []Segment{segment}}))

	held, err := Held(t.Context(), f.client, f.table)
	require.NoError(t, err)
	assert.Equal(t, fingerprintsOf(inputs), fingerprintsOf(held))
	assert.Regexp(t, `^….*/a,b\\\$\{x\} é \d{4}\.csv$`, held[0].Name)
}

func TestOnlyCompletedEntriesShowTheirSegments(t *testing.T) {
	shown := visibility([]string{"plain", "replaced", "kept", "open", "reverted"}, []pinot.LineageEntry{
		{State: pinot.Completed, From: []string{"replaced"}, To: []string{"new"}},
		{State: pinot.Completed, To: []string{"replaced"}},
		{State: pinot.InProgress, From: []string{"kept"}, To: []string{"open"}},
		{State: pinot.Reverted, To: []string{"reverted"}},
	})
	assert.Equal(t, map[string]bool{"plain": true, "kept": true, "new": true, "replaced": false, "open": false, "reverted": false}, shown)
}

func FuzzProvenance(f *testing.F) {
	f.Add("a,b\\${x}\n.csv", int64(3))
	f.Add(Provenance{Run: "run"}.encode(), int64(0))
	f.Fuzz(func(t *testing.T, text string, rows int64) {
		_, _ = parseProvenance(map[string]string{provenanceKey: text}) // It may fail, but not panic.

		text = strings.ToValidUTF8(text, "")
		want := Provenance{Run: text, Inputs: []Input{{Name: text, Fingerprint: text, Rows: rows}}, Sorted: rows > 0}
		got, err := parseProvenance(want.Custom())
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
