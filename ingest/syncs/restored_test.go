package syncs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatComesBackAfterACrashIsLoadedAgain(t *testing.T) {
	source := &bucket{files: map[string]string{"a.csv": "id,city\n1,Oslo\n", "b.csv": "id,city\n2,Lima\n"}}
	f := follow(t, source, "sync: {on_delete: remove}")
	f.sync()
	removed := source.files["a.csv"]
	delete(source.files, "a.csv")
	f.ledger.writesLeft = 2
	_, err := f.try()
	require.ErrorIs(t, err, errCrash)
	require.Equal(t, "2", f.column("id", ""))

	source.files["a.csv"] = removed
	f.sync()
	assert.Equal(t, "1 2", f.column("id", ""))
}
