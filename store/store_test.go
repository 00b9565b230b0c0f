package store

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/testenv"
)

func TestProcessesCanMigrateAtOnce(t *testing.T) {
	url := testenv.Database(t)
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() {
			if db, err := Open(t.Context(), url); assert.NoError(t, err) {
				db.Close()
			}
		})
	}
	starts.Wait()
}

func TestADatabaseOfANewerReleaseIsRefused(t *testing.T) {
	url := testenv.Database(t)
	db, err := Open(t.Context(), url)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`))
	_, err = Open(t.Context(), url)
	assert.ErrorContains(t, err, "newer Decant")
}

func TestAFaultyURLIsNotRepeated(t *testing.T) {
	_, err := Open(t.Context(), "postgres://decant:hunter2@host:port/db")
	require.ErrorContains(t, err, "not valid")
	assert.NotContains(t, err.Error(), "hunter2")
}
