package syncs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/ingest"
	"decant/ingest/syncs"
)

func TestACursorSyncThatDiedAfterPublishingRecoversItsReceipt(t *testing.T) {
	source := &warehouse{fields: []string{"at", "id"}, rows: [][]string{{"2023-04-01", "1"}}}
	f := follow(t, source, "sync: {cursor: at}")
	// The process dies before its last write, which it had postponed.
	dieOnce := func(run string, meanwhile ...[]string) *syncs.Result {
		f.Options.Run, f.Postpone = run, func(syncs.Conclusion) {}
		_, err := syncs.Run(t.Context(), f.Request)
		require.NoError(t, err)
		f.Postpone, source.rows = nil, append(source.rows, meanwhile...)
		return f.sync()
	}
	assert.Equal(t, ingest.Receipt{Read: 1, Loaded: 1}, dieOnce("first").Receipt)

	source.rows = append(source.rows, []string{"2023-04-02", "2"}, []string{"2023-04-02", "2.5"})
	result := dieOnce("second", []string{"2023-04-02", "3"}, []string{"2023-04-03", "4"})
	assert.Equal(t, ingest.Receipt{Read: 2, Loaded: 1, Rejected: 1}, result.Receipt)
	assert.Len(t, result.Rejects, 1)
	assert.Equal(t, "2023-04-02", result.Cursor)
	assert.Equal(t, "1 2", f.column("id", ""))

	f.Options.Run = "third"
	f.sync()
	assert.Equal(t, "1 2 3 4", f.column("id", ""), "what arrived meanwhile is left to the next sync")
}
