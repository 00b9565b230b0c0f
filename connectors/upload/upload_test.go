package upload_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/connectors/upload"
	"decant/filestore"
	"decant/problem"
)

func newStore(t *testing.T) *filestore.Store {
	store, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	return store
}

func write(t *testing.T, store *filestore.Store, id string, content []byte) {
	writer, err := store.Create(filestore.UploadKey(id))
	require.NoError(t, err)
	_, err = writer.Write(content)
	require.NoError(t, err)
	require.NoError(t, writer.Commit())
}

func put(t *testing.T, store *filestore.Store, name string, content []byte) upload.File {
	id := rand.Text()
	write(t, store, id, content)
	return upload.File{ID: id, Name: name, Size: int64(len(content)), Fingerprint: fmt.Sprintf("%x", sha256.Sum256(content))}
}

func TestConformance(t *testing.T) {
	store := newStore(t)
	var uploads []upload.File
	connectortest.Run(t, connectortest.Subject{
		Connector: upload.Connector(),
		Open:      func(*testing.T) connectors.DataSourceExplorer { return upload.New(store, uploads) },
		PutFiles: func(t *testing.T, files map[string][]byte) connectors.Selection {
			uploads = nil
			for name, content := range files {
				uploads = append(uploads, put(t, store, name, content))
			}
			return connectors.Selection{}
		},
		Crowded: func(*testing.T) (path string, names []string) {
			uploads = nil
			for i := range 450 {
				names = append(names, fmt.Sprint(i, ".csv"))
				uploads = append(uploads, upload.File{Name: names[i]})
			}
			return "", names
		},
	})
}

func TestUploadsOfOneNameStayApart(t *testing.T) {
	store := newStore(t)
	source := upload.New(store, []upload.File{put(t, store, "a.csv", []byte("first")), put(t, store, "a.csv", []byte("second"))})
	for name, want := range map[string]string{"a.csv": "first", "a.csv (2)": "second"} {
		files, err := connectortest.ListFiles(t.Context(), source, connectors.Selection{Path: name})
		require.NoError(t, err)
		require.Len(t, files, 1)
		content, err := connectortest.ReadFile(t.Context(), files[0])
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
}

func TestADamagedUploadIsNamed(t *testing.T) {
	store := newStore(t)
	file := put(t, store, "a.csv", []byte("whole"))
	source := upload.New(store, []upload.File{file})
	write(t, store, file.ID, []byte("cut"))
	sample, err := source.Sample(t.Context(), connectors.Selection{})
	require.NoError(t, err)
	_, err = sample.Files[0].Open(t.Context())
	assert.Equal(t, problem.Conflict, problem.CodeOf(err))

	require.NoError(t, store.Remove(filestore.UploadKey(file.ID)))
	failure := connectortest.RequireFailureAt(t, source.Test(t.Context(), connectors.Selection{}), connectors.Read)
	assert.Contains(t, failure.Remedy, "a.csv")
}
