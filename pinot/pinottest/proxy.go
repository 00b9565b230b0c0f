// Package pinottest puts a proxy in front of a real Pinot, so that a test can watch, delay or lose requests.
package pinottest

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// Fault handles a request in Pinot's place. It can pass the request on through pinot.
type Fault func(w http.ResponseWriter, r *http.Request, pinot http.Handler)

// Forward returns a handler that passes requests to target. A request goes on even if its sender gives up, as it
// does inside Pinot.
func Forward(t testing.TB, target string) http.Handler {
	t.Helper()
	address, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		proxy.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Proxy serves target through faults, the first of them outermost, until the test ends. It returns its URL.
func Proxy(t testing.TB, target string, faults ...Fault) string {
	t.Helper()
	handler := Forward(t, target)
	for i := range faults {
		fault, inner := faults[len(faults)-1-i], handler
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fault(w, r, inner) })
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Every applies fault to each request with that method whose path ends with suffix.
func Every(method, suffix string, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
			fault(w, r, pinot)
		} else {
			pinot.ServeHTTP(w, r)
		}
	}
}

// Once is Every for the first such request only. The test fails if there is none.
func Once(t testing.TB, method, suffix string, fault Fault) Fault {
	var done atomic.Bool
	t.Cleanup(func() {
		if !done.Load() {
			t.Errorf("no %s request for %s arrived", method, suffix)
		}
	})
	return Every(method, suffix, func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if done.Swap(true) {
			pinot.ServeHTTP(w, r)
		} else {
			fault(w, r, pinot)
		}
	})
}

// LoseRequest breaks the connection before Pinot hears of the request.
func LoseRequest(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseReply lets Pinot carry out the request, and then breaks the connection.
func LoseReply(_ http.ResponseWriter, r *http.Request, pinot http.Handler) {
	pinot.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Before runs action and then passes the request on.
func Before(action func()) Fault {
	return func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		action()
		pinot.ServeHTTP(w, r)
	}
}

// After passes the request on, and runs action before the reply is sent.
func After(action func()) Fault {
	return func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		reply := httptest.NewRecorder()
		pinot.ServeHTTP(reply, r)
		action()
		Reply(reply.Code, reply.Body.String())(w, r, pinot)
	}
}

// Reply answers without asking Pinot.
func Reply(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The sender may have given up.
	}
}
