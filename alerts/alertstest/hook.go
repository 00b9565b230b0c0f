// Package alertstest receives alerts on loopback, for tests.
package alertstest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/alerts"
)

// SigningSecret is that of a Hook's Target.
const SigningSecret = "a-signing-secret-for-tests"

// Post is one request to a Hook.
type Post struct {
	alerts.Message
	Header http.Header
	Body   []byte
}

// Hook is a webhook's receiver.
type Hook struct {
	URL string
	// Refusals is how many of the next requests get 503.
	Refusals atomic.Int32
	// Hangs is how many of the next requests are kept, and never answered.
	Hangs atomic.Int32

	mutex sync.Mutex
	posts []Post
}

// StartHook returns a Hook that stops when the test ends.
func StartHook(t testing.TB) *Hook {
	hook := &Hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // half a body fails below
		if hook.Refusals.Add(-1) >= 0 {
			http.Error(w, "a page of the receiver", http.StatusServiceUnavailable)
			return
		}
		post, hangs := Post{Header: r.Header, Body: body}, hook.Hangs.Add(-1) >= 0
		assert.NoError(t, json.Unmarshal(body, &post.Message))
		hook.mutex.Lock()
		hook.posts = append(hook.posts, post)
		hook.mutex.Unlock()
		if hangs {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	hook.URL = server.URL + "/secret-path"
	return hook
}

// Target returns the settings of a signed webhook to h.
func (h *Hook) Target() alerts.Target {
	return alerts.Target{Settings: alerts.Settings{Channel: alerts.Webhook}, Secrets: alerts.Secrets{URL: h.URL, SigningSecret: SigningSecret}}
}

// Posts returns those that were not refused.
func (h *Hook) Posts() []Post {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.posts)
}

// Await returns the nth post, counted from 1.
func (h *Hook) Await(t testing.TB, n int) Post {
	t.Helper()
	require.Eventually(t, func() bool { return len(h.Posts()) >= n }, 2*time.Minute, 20*time.Millisecond, "post %d", n)
	return h.Posts()[n-1]
}
