package maven

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"decant/problem"
)

const (
	centralURL        = "https://repo.maven.apache.org/maven2"
	parallelDownloads = 8
	attempts          = 5
)

var (
	errChecksum = errors.New("its SHA-256 is not the pinned one")
	errStalled  = errors.New("the server stopped sending")
)

// Repository is a Maven repository and the local folder that caches it.
// Any number of processes may share the folder: a file appears there only whole and verified.
type Repository struct {
	URL      string
	CacheDir string

	firstPause   time.Duration
	stallTimeout time.Duration
}

// FromEnvironment returns the repository that DECANT_MAVEN_URL and DECANT_CACHE_DIR describe,
// by default Maven Central and the user's cache folder.
func FromEnvironment() (Repository, error) {
	dir := os.Getenv("DECANT_CACHE_DIR")
	if dir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return Repository{}, problem.New(problem.Invalid, "There is no home folder to keep downloads in: set DECANT_CACHE_DIR to a folder you can write to.").Because(err)
		}
		dir = filepath.Join(userCache, "decant")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Repository{}, err
	}
	return Repository{
		URL:          strings.TrimRight(cmp.Or(os.Getenv("DECANT_MAVEN_URL"), centralURL), "/"),
		CacheDir:     dir,
		firstPause:   500 * time.Millisecond,
		stallTimeout: time.Minute,
	}, nil
}

// Fetch returns the local paths of the artifacts, in their order, after downloading those that the cache
// lacks or holds damaged. It describes a download on progress, calling it title.
func (r Repository) Fetch(ctx context.Context, title string, artifacts []Artifact, progress io.Writer) ([]string, error) {
	paths := make([]string, len(artifacts))
	var missing []Artifact
	for i, a := range artifacts {
		paths[i] = r.localPath(a)
		if !holds(paths[i], a) {
			missing = append(missing, a)
		}
	}
	if len(missing) == 0 {
		return paths, nil
	}
	meter := newMeter(progress, title, missing)
	defer meter.close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, a := range missing {
		group.Go(func() error { return r.fetchOne(ctx, a, meter) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return paths, nil
}

func (r Repository) localPath(a Artifact) string {
	return filepath.Join(r.CacheDir, "maven", filepath.FromSlash(a.Path))
}

func holds(path string, a Artifact) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return copyVerified(io.Discard, file, a) == nil
}

func copyVerified(to io.Writer, from io.Reader, a Artifact) error {
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, a.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != a.SHA256 {
		return errChecksum
	}
	return nil
}

func (r Repository) fetchOne(ctx context.Context, a Artifact, meter *meter) error {
	target := r.localPath(a)
	for attempt := 1; ; attempt++ {
		err := os.MkdirAll(filepath.Dir(target), 0o755)
		if err == nil {
			err = r.download(ctx, a, target, meter)
		}
		var local *os.PathError
		var status statusError
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, &local):
			return problem.New(problem.Invalid, "Cannot write to the download cache %s (%v): set DECANT_CACHE_DIR to a folder you can write to.", r.CacheDir, local.Err).Because(err)
		case attempt == attempts, errors.As(err, &status) && status.final():
			return problem.New(problem.Unavailable, "Could not download %s from %s (%v): check the network, or set DECANT_MAVEN_URL to a mirror of Maven Central.", path.Base(a.Path), r.host(), err).Because(err)
		}
		select {
		case <-time.After(r.firstPause << (attempt - 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// download makes one attempt. It writes aside and renames, so no reader sees half a file.
func (r Repository) download(ctx context.Context, a Artifact, target string, meter *meter) error {
	file, err := os.CreateTemp(filepath.Dir(target), ".download-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(r.stallTimeout, func() { cancel(errStalled) })
	defer stall.Stop()
	var received int64
	count := writerFunc(func(n int) {
		stall.Reset(r.stallTimeout)
		received += int64(n)
		meter.add(int64(n))
	})
	if err := r.get(ctx, a, io.MultiWriter(file, count)); err != nil {
		meter.add(-received)
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := errors.Join(file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

func (r Repository) get(ctx context.Context, a Artifact, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL+"/"+a.Path, nil)
	if err != nil {
		return withoutURL(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	return copyVerified(to, response.Body, a)
}

// host names the repository without the credentials that a mirror's URL may hold.
func (r Repository) host() string {
	if parsed, err := url.Parse(r.URL); err == nil && parsed.Host != "" {
		return parsed.Host
	}
	return "DECANT_MAVEN_URL"
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(s), http.StatusText(int(s)))
}

// final reports whether asking again would get the same answer.
func (s statusError) final() bool {
	return s < http.StatusInternalServerError && s != http.StatusTooManyRequests && s != http.StatusRequestTimeout
}

// writerFunc is told the length of each write.
type writerFunc func(n int)

func (f writerFunc) Write(p []byte) (int, error) {
	f(len(p))
	return len(p), nil
}
