package pages

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"decant/handlers"
	"decant/handlers/api"
	"decant/service"
	"decant/service/servicetest"
)

const users, goal = 50, 100 * time.Millisecond

var (
	pause  = flag.Duration("pause", time.Second, "a user's mean `time` between two pages")
	length = flag.Duration("length", time.Minute, "`time` for which the users browse")
)

// visit picks a page, and returns its kind and its path.
func visit(random *rand.Rand) (kind, path string) {
	d := 1 + random.IntN(datasets)
	switch pick := random.IntN(100); {
	case pick < 20:
		return "home", "/"
	case pick < 30:
		return "older datasets", "/?cursor=" + datasetID(max(d, service.DefaultPageSize+1))
	case pick < 55:
		return "dataset", "/datasets/" + datasetID(d)
	case pick < 65:
		return "older runs", "/datasets/" + datasetID(d) + "?cursor=" + runID(d, 11+random.IntN(runsEach-10))
	case pick < 90:
		return "run", "/runs/" + runID(d, 1+random.IntN(runsEach))
	default:
		return "other lists", []string{"/clusters", "/connections", "/alerts"}[random.IntN(3)]
	}
}

func BenchmarkPages(b *testing.B) {
	app := servicetest.StartWith(b, servicetest.Options{Log: io.Discard})
	seed(b, app)
	server := httptest.NewServer(api.NewMonitor(app.Service, slog.New(slog.DiscardHandler)).Watch(handlers.New(app.Service, handlers.Options{})))
	defer server.Close()
	session := &http.Cookie{Name: "decant_session", Value: app.SignUp(b).Token}

	var mutex sync.Mutex
	var browsing sync.WaitGroup
	times, end, cpuBefore := map[string][]time.Duration{}, time.Now().Add(*length), cpuTime(b)
	for user := range uint64(users) {
		browsing.Go(func() {
			random, transport := rand.New(rand.NewPCG(1, user)), &http.Transport{}
			defer transport.CloseIdleConnections()
			for time.Now().Before(end) {
				time.Sleep(time.Duration(2 * random.Float64() * float64(*pause)))
				kind, path := visit(random)
				took, err := fetch(transport, server.URL+path, session)
				if !assert.NoError(b, err) {
					return
				}
				mutex.Lock()
				times[kind], times["all"] = append(times[kind], took), append(times["all"], took)
				mutex.Unlock()
			}
		})
	}
	browsing.Wait()

	b.ReportMetric(0, "ns/op")
	pages := float64(len(times["all"]))
	fmt.Printf("%.0f pages a second, %.1f ms of CPU each\n", pages/length.Seconds(), (cpuTime(b)-cpuBefore).Seconds()*1000/pages)
	for _, kind := range slices.Sorted(maps.Keys(times)) {
		sorted := slices.Sorted(slices.Values(times[kind]))
		at := func(percent int) time.Duration { return sorted[len(sorted)*percent/100].Round(100 * time.Microsecond) }
		fmt.Printf("%-15s %6d pages   p50 %-9s p95 %-9s p99 %s\n", kind, len(sorted), at(50), at(95), at(99))
		if at(95) >= goal {
			b.Errorf("%s: the 95th percentile is not under %s", kind, goal)
		}
	}
}

func fetch(transport *http.Transport, url string, session *http.Cookie) (time.Duration, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.AddCookie(session)
	started := time.Now()
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("%s answered %s", url, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return time.Since(started), err
}

// cpuTime covers the server, its worker and the users, but neither Postgres nor Pinot.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	assert.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
