package maven

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
)

const content = "the bytes of a jar"

func pinned() []Artifact {
	return []Artifact{{SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), Size: int64(len(content)), Path: "org/example/a.jar"}}
}

func serveJar(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }

// mirror answers each request with the next handler, repeating the last, and counts the requests.
func mirror(t *testing.T, handlers ...http.HandlerFunc) (Repository, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/maven2/org/example/a.jar", r.URL.Path)
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("DECANT_MAVEN_URL", strings.Replace(server.URL, "//", "//me:s3cret@", 1)+"/maven2/")
	t.Setenv("DECANT_CACHE_DIR", t.TempDir())
	repository, err := FromEnvironment()
	require.NoError(t, err)
	repository.firstPause = time.Millisecond
	return repository, &requests
}

func requireJar(t *testing.T, repository Repository) {
	t.Helper()
	paths, err := repository.Fetch(t.Context(), "a", pinned(), nil)
	require.NoError(t, err)
	got, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	assert.Equal(t, content, string(got))
}

func cachedFiles(t *testing.T, repository Repository) []os.DirEntry {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(repository.localPath(pinned()[0])))
	require.NoError(t, err)
	return entries
}

func TestFetchDownloadsOnceAndShowsProgress(t *testing.T) {
	repository, requests := mirror(t, serveJar)
	var first, second bytes.Buffer
	for _, progress := range []*bytes.Buffer{&first, &second} {
		_, err := repository.Fetch(t.Context(), "Pinot", pinned(), progress)
		require.NoError(t, err)
	}
	assert.Contains(t, first.String(), "Downloading Pinot: 100%")
	assert.Empty(t, second.String())
	assert.EqualValues(t, 1, requests.Load())
}

func TestFetchReplacesADamagedFile(t *testing.T) {
	repository, _ := mirror(t, serveJar)
	requireJar(t, repository)
	require.NoError(t, os.WriteFile(repository.localPath(pinned()[0]), bytes.ToUpper([]byte(content)), 0o644))
	requireJar(t, repository)
}

func TestFetchRetriesPassingFaults(t *testing.T) {
	faults := map[string]http.HandlerFunc{
		"busy":        func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"rate limit":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"wrong bytes": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in to the Wi-Fi</html>") },
		"stall":       func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, content[:4])
		},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			repository, requests := mirror(t, fault, serveJar)
			repository.stallTimeout = time.Second
			requireJar(t, repository)
			assert.GreaterOrEqual(t, requests.Load(), int64(2))
			assert.Len(t, cachedFiles(t, repository), 1)
		})
	}
}

func TestFetchExplainsALastingFault(t *testing.T) {
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		says     string
		requests int64
	}{
		"missing":     {http.NotFound, "HTTP 404", 1},
		"wrong bytes": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content+"!") }, "SHA-256", attempts},
		"hang-up":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF", attempts},
	} {
		t.Run(name, func(t *testing.T) {
			repository, requests := mirror(t, c.handler)
			_, err := repository.Fetch(t.Context(), "a", pinned(), nil)
			require.ErrorContains(t, err, c.says)
			assert.Equal(t, problem.Unavailable, problem.CodeOf(err))
			assert.Contains(t, err.Error(), "DECANT_MAVEN_URL")
			assert.NotContains(t, err.Error(), "s3cret")
			assert.Equal(t, c.requests, requests.Load())
			assert.Empty(t, cachedFiles(t, repository))
		})
	}
}

func TestFetchNamesAnUnusableCache(t *testing.T) {
	repository, _ := mirror(t, serveJar)
	require.NoError(t, os.WriteFile(filepath.Join(repository.CacheDir, "maven"), nil, 0o644))
	_, err := repository.Fetch(t.Context(), "a", pinned(), nil)
	require.ErrorContains(t, err, "DECANT_CACHE_DIR")
}

func TestFetchStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	repository, _ := mirror(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := repository.Fetch(ctx, "a", pinned(), nil)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, cachedFiles(t, repository))
}

func TestFetchesMayShareACache(t *testing.T) {
	repository, _ := mirror(t, serveJar)
	var fetches sync.WaitGroup
	for range 8 {
		fetches.Go(func() {
			paths, err := repository.Fetch(t.Context(), "a", pinned(), nil)
			assert.True(t, assert.NoError(t, err) && holds(paths[0], pinned()[0]))
		})
	}
	fetches.Wait()
	assert.Len(t, cachedFiles(t, repository), 1)
}

func TestBuildFolderIsAllOrNothing(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "built")
	write := func(dir string) error { return os.WriteFile(filepath.Join(dir, "file"), nil, 0o644) }
	failure := errors.New("disk full")
	require.ErrorIs(t, BuildFolder(target, func(dir string) error { return errors.Join(write(dir), failure) }), failure)
	assert.NoDirExists(t, target)

	// Another builder finishes first.
	require.NoError(t, BuildFolder(target, func(dir string) error { return errors.Join(write(dir), BuildFolder(target, write)) }))
	assert.FileExists(t, filepath.Join(target, "file"))
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestEveryLockedFileIsPinned(t *testing.T) {
	for _, set := range []Set{PinotCluster, PinotLibraries, JavaCompiler, Postgres} {
		artifacts, err := set.Artifacts()
		require.NoError(t, err)
		require.NotEmpty(t, artifacts)
		for _, a := range artifacts {
			assert.Regexp(t, `^[0-9a-f]{64}$`, a.SHA256)
			assert.Positive(t, a.Size)
			assert.True(t, filepath.IsLocal(a.Path), a.Path)
		}
	}
}
