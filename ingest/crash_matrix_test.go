package ingest_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/ingest"
	"decant/ingest/publish"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/testenv"
)

// job is a run that a process of its own can carry out: an undo, a load, or else a backfill of 2 and 3 January.
type job struct {
	Table, Run, TempDir, File string
	Appends                   bool
	Undoes                    *shelf
	Cluster                   pinot.Config
}

const jobVariable = "DECANT_TEST_JOB"

func TestMain(m *testing.M) {
	text := os.Getenv(jobVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		panic(err)
	}
	if err := j.run(context.Background()); err != nil {
		panic(err)
	}
}

func (j job) run(ctx context.Context) error {
	client, err := pinot.New(j.Cluster)
	if err != nil {
		return err
	}
	defer client.Close()
	var inputs []ingest.Input
	if j.File != "" {
		if inputs, err = ingest.FindFiles([]string{j.File}); err != nil {
			return err
		}
	}
	draft, options := dataset.Spec{Name: j.Table}, ingest.Options{Run: j.Run, TempDir: j.TempDir}
	switch {
	case j.Undoes != nil:
		_, err = j.Undoes.restore(ctx, client, options)
	case j.Appends:
		_, err = ingest.Load(ctx, client, inputs, draft, options)
	default:
		_, err = ingest.Backfill(ctx, client, ingest.BackfillRequest{Range: january(2, 4), Inputs: inputs, Draft: draft}, options)
	}
	return err
}

// stepper names the calls of one run so that every run of a kind has the same names. A call that changes something
// is numbered. Of the others, the first to each route after each lineage call is a step.
type stepper struct {
	mutex        sync.Mutex
	lineageCalls int
	uploads      int
	steps        []string
}

const changes = "change: "

// fault has meet handle the call of each step.
func (s *stepper) fault(meet func(step string) pinottest.Fault) pinottest.Fault {
	return func(w http.ResponseWriter, r *http.Request, pinot http.Handler) {
		if step := s.name(r); step != "" && meet(step) != nil {
			meet(step)(w, r, pinot)
		} else {
			pinot.ServeHTTP(w, r)
		}
	}
}

func (s *stepper) name(r *http.Request) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	route := path.Base(r.URL.Path)
	if strings.HasPrefix(route, "test") { // a table's name, or a segment's
		route, _, _ = strings.Cut(r.URL.Path[1:], "/")
	}
	step := fmt.Sprintf("%s after %d lineage calls", route, s.lineageCalls)
	switch {
	case strings.HasSuffix(route, "ReplaceSegments"):
		step, s.lineageCalls = changes+step, s.lineageCalls+1
	case r.Method == http.MethodPost && route == "segments":
		step, s.uploads = fmt.Sprint(changes, "upload ", s.uploads+1), s.uploads+1
	case r.Method == http.MethodPost && route == "delete":
		step = changes + step
	}
	if slices.Contains(s.steps, step) {
		return ""
	}
	s.steps = append(s.steps, step)
	return step
}

// crashing is one table on which rounds of one kind of run meet faults.
type crashing struct {
	table
	prepare preparation
	round   int
}

// preparation readies the table for a round, and returns the job with what byN must answer afterwards.
type preparation func(c *crashing) (job, []string)

func (c *crashing) save(content string) string {
	file := filepath.Join(c.t.TempDir(), "sales.csv")
	require.NoError(c.t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

// The table starts with n = 0 on 1, 2 and 3 January, in two segments, so 1 January must be carried over.
var preparations = map[string]preparation{
	// The entry that another dead run has left makes for the longest way through the steps.
	"backfill": func(c *crashing) (job, []string) {
		_, err := c.client.StartReplace(c.t.Context(), c.name, c.visible(), []string{publish.NewAttempt(c.name, "", nil).SegmentName(0, "", "")})
		require.NoError(c.t, err)
		return job{File: c.save(sales(c.round, 2, 3))}, []string{"0 10", fmt.Sprint(c.round, " 20")}
	},
	"emptying": func(c *crashing) (job, []string) {
		c.backfill(c.request(january(2, 4), sales(c.round, 2)), ingest.Options{})
		return job{}, []string{"0 10"}
	},
	"undo": func(c *crashing) (job, []string) {
		kept := newShelf(c.t)
		c.backfill(c.request(january(2, 4), sales(c.round, 2)), ingest.Options{Keeper: kept})
		return job{Undoes: kept}, []string{"0 30"}
	},
	"load": func(c *crashing) (job, []string) {
		return job{File: c.save(sales(c.round, 4, 5, 6)), Appends: true}, append(c.mustRows(byN), fmt.Sprint(c.round, " 30"))
	},
}

func newCrashing(t *testing.T, prepare preparation) *crashing {
	c := &crashing{table: newSerialTable(t), prepare: prepare}
	c.load(salesSpec, ingest.Options{}, files(t, sales(0, 1, 2, 3)))
	return c
}

// play has attempt run the next round's job. Queries must see the old rows and then the new, and nothing may be left.
func (c *crashing) play(what string, attempt func(job)) {
	c.round++
	c.t.Log(what)
	j, want := c.prepare(c)
	j.Table, j.Run, j.TempDir = c.name, fmt.Sprint("run", c.round), c.t.TempDir()
	answers := c.watch(byN, 250*time.Millisecond)
	attempt(j)
	seen := answers()
	require.Len(c.t, seen, 2, what)
	require.Equal(c.t, strings.Join(want, ", "), seen[1], what)
	require.Empty(c.t, c.unfinished(), what)
	left, err := filepath.Glob(filepath.Join(j.TempDir, "*", "*"))
	require.NoError(c.t, err)
	require.Empty(c.t, left, what)
}

func (c *crashing) behind(fault pinottest.Fault) pinot.Config {
	cluster := testenv.Pinot(c.t)
	return pinot.Config{Controller: pinottest.Proxy(c.t, cluster.Controller, fault), Broker: pinottest.Proxy(c.t, cluster.Broker, fault)}
}

// survive runs a job whose calls meet faults, which it must get past by itself, and returns its steps.
func (c *crashing) survive(what string, meet func(step string) pinottest.Fault) []string {
	var s stepper
	c.play(what, func(j job) {
		j.Cluster = c.behind(s.fault(meet))
		require.NoError(c.t, j.run(c.t.Context()), what)
	})
	return s.steps
}

// killAndRetry kills the job's process once Pinot has carried out a step's call, and before the reply. Then it retries.
func (c *crashing) killAndRetry(j job, step string) {
	alive, kill := context.WithCancel(c.t.Context())
	defer kill()
	dead := make(chan struct{})
	j.Cluster = c.behind(new(stepper).fault(only(step, pinottest.After(func() {
		kill()
		<-dead
	}))))
	child := exec.CommandContext(alive, os.Args[0])
	child.Env = append(os.Environ(), jobVariable+"="+asJSON(c.t, j))
	output, _ := child.CombinedOutput()
	close(dead)
	if alive.Err() == nil && !strings.HasPrefix(step, changes) && child.ProcessState.Success() {
		c.t.Log("this round did without that read, as it may when Pinot is quicker")
		return
	}
	require.Equal(c.t, "signal: killed", child.ProcessState.String(), "%s: %s", step, output)

	// The server retries as the same run, and a person at the command line as a new one.
	if c.round%2 == 0 {
		j.Run += "again"
	}
	j.Cluster = pinot.Config{Controller: testenv.Pinot(c.t).Controller, Broker: testenv.Pinot(c.t).Broker}
	require.NoError(c.t, j.run(c.t.Context()), "the retry after a kill at %s", step)
}

func only(step string, fault pinottest.Fault) func(string) pinottest.Fault {
	return func(reached string) pinottest.Fault { return map[string]pinottest.Fault{step: fault}[reached] }
}

func TestCrashMatrix(t *testing.T) {
	testenv.Pinot(t)
	t.Parallel()
	// These tests mostly wait, so they do not count against -parallel.
	var all sync.WaitGroup
	for kind, prepare := range preparations {
		shards := cmp.Or(map[string]int{"backfill": 4}[kind], 1)
		for shard := range shards {
			all.Go(func() {
				t.Run(fmt.Sprint(kind, " ", shard), func(t *testing.T) { crashEverywhere(t, prepare, shard, shards) })
			})
		}
	}
	all.Wait()
}

// crashEverywhere takes its share of the steps. A kill during a read leaves what one after the last change does, so only
// the sharded kind, whose reads include those of the others, is killed there too.
func crashEverywhere(t *testing.T, prepare preparation, shard, shards int) {
	c := newCrashing(t, prepare)
	// The first round's table differs from that of the later ones, and so may its steps.
	c.survive("the reply to every read is lost once", func(step string) pinottest.Fault {
		return map[bool]pinottest.Fault{false: pinottest.LoseReply}[strings.HasPrefix(step, changes)]
	})
	steps := c.survive("no fault", only("", nil))
	slices.Sort(steps)
	require.Contains(t, steps, changes+"upload 1")
	for i, step := range steps {
		isChange := strings.HasPrefix(step, changes)
		if i%shards != shard || (!isChange && shards == 1) {
			continue
		}
		c.play("killed at "+step, func(j job) { c.killAndRetry(j, step) })
		if isChange {
			assert.Contains(t, c.survive("lost reply to "+step, only(step, pinottest.LoseReply)), step)
		}
		if isChange && shards > 1 {
			assert.Contains(t, c.survive("lost request for "+step, only(step, pinottest.LoseRequest)), step)
		}
	}
	final := c.mustRows(byN)
	c.requireNothingLeft()
	c.requireSales(final...)
}

func TestR47AndR48ARetryAtOnceCleansOnlyItsOwnEntryAndUsesFreshNames(t *testing.T) {
	t.Parallel()
	c := newCrashing(t, func(c *crashing) (job, []string) { return job{File: c.save(sales(1, 2, 3))}, []string{"0 10", "1 20"} })
	other, err := c.client.StartReplace(t.Context(), c.name, nil, []string{"another_tools_segment"})
	require.NoError(t, err)
	answers := c.watch(byN, 20*time.Millisecond)
	j, want := c.prepare(c)
	j.Table, j.TempDir = c.name, t.TempDir()
	c.killAndRetry(j, changes+"upload 1")
	assert.Equal(t, []string{"0 30", strings.Join(want, ", ")}, answers())

	lineage := c.lineage()
	dead := lineage[slices.IndexFunc(lineage, func(e pinot.LineageEntry) bool { return e.State == pinot.Reverted && len(e.From) > 0 })]
	for _, name := range c.visible() {
		assert.NotContains(t, dead.To, name)
	}
	require.Len(t, c.unfinished(), 1)
	require.Equal(t, other, c.unfinished()[0].ID)
	require.NoError(t, c.client.RevertReplace(t.Context(), c.name, other))
	c.requireNothingLeft()
	c.requireSales(want...)
}
