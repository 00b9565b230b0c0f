package s3_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors/s3"
	"decant/filestore"
	"decant/problem"
	"decant/testenv/s3server"
)

func TestTheFileStoreInABucket(t *testing.T) {
	t.Parallel()
	server := s3server.Start(t)
	settings := s3.BucketSettings{URL: "s3://" + s3server.Bucket + "/decant/", Endpoint: server.Endpoint, KeyID: server.Keys.ID, Secret: server.Keys.Secret}
	machine := func() *filestore.Store {
		bucket, err := s3.OpenBucket(t.Context(), settings)
		require.NoError(t, err)
		store, err := filestore.OpenOn(bucket, t.TempDir())
		require.NoError(t, err)
		return store
	}
	one, other := machine(), machine()
	keys := func() (keys []string) {
		listing, err := server.Client.ListObjectsV2(t.Context(), &awss3.ListObjectsV2Input{Bucket: new(s3server.Bucket)})
		require.NoError(t, err)
		for _, object := range listing.Contents {
			keys = append(keys, *object.Key)
		}
		return keys
	}

	t.Run("what one machine commits another reads", func(t *testing.T) {
		for _, size := range []int{0, 7, 17 << 20} {
			content, key := make([]byte, size), filestore.UploadKey("one")
			_, _ = rand.NewChaCha8([32]byte{}).Read(content)
			writer, err := one.Create(key)
			require.NoError(t, err)
			_, err = writer.Write(content)
			require.NoError(t, err)
			_, err = other.Open(key)
			require.Equal(t, problem.NotFound, problem.CodeOf(err))
			require.NoError(t, writer.Commit())

			path, release, err := other.Fetch(t.Context(), key)
			require.NoError(t, err)
			fetched, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.True(t, bytes.Equal(content, fetched), "%d bytes", size)
			release()
			require.NoError(t, other.Remove(key))
			require.NoError(t, other.Remove(key))
		}
		for _, store := range []*filestore.Store{one, other} {
			scratch, err := os.ReadDir(store.ScratchDir())
			require.NoError(t, err)
			assert.Empty(t, scratch)
		}
		assert.Empty(t, keys())
	})

	t.Run("a folder is removed and its neighbour stays", func(t *testing.T) {
		require.NoError(t, one.Put("parts/1/a/rows", strings.NewReader("gone")))
		path := filepath.Join(one.ScratchDir(), "built")
		require.NoError(t, os.WriteFile(path, []byte("kept"), 0o600))
		require.NoError(t, one.Move(t.Context(), "parts/12/rows", path))
		assert.NoFileExists(t, path)
		require.NoError(t, other.RemoveAll("parts/1"))
		assert.Equal(t, []string{"decant/parts/12/rows"}, keys())
		file, err := other.Open("parts/12/rows")
		require.NoError(t, err)
		defer file.Close()
		content, err := io.ReadAll(file)
		require.NoError(t, err)
		assert.Equal(t, "kept", string(content))
	})

	t.Run("wrong settings are found at once", func(t *testing.T) {
		for want, change := range map[string]func(*s3.BucketSettings){
			"s3:PutObject":   func(s *s3.BucketSettings) { s.KeyID, s.Secret = server.ReaderKeys.ID, server.ReaderKeys.Secret },
			"does not match": func(s *s3.BucketSettings) { s.Secret = "not-the-secret" },
			"s3://bucket":    func(s *s3.BucketSettings) { s.URL = "/var/lib/decant" },
		} {
			wrong := settings
			change(&wrong)
			_, err := s3.OpenBucket(t.Context(), wrong)
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), wrong.Secret)
		}
	})
}
