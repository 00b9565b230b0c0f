// Package minion has Pinot's own workers build segments from files in an object store. It decides whether they would
// read the files as Decant does, starts their tasks, and watches them.
package minion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"decant/ingest/publish"
	"decant/pinot"
	"decant/problem"
)

const (
	// tasksPerMinion bounds what a minion holds in memory, and how long it takes to stop a run.
	tasksPerMinion = 2
	// afterFailure is how many more files are tried once one has failed, since their faults are best mended together.
	afterFailure = 10
	taskPoll     = 500 * time.Millisecond
	// idleLimit is how long no minion may take up a task, or the controller may be away.
	idleLimit = 10 * time.Minute
)

// Batch is the tasks of one attempt.
type Batch struct {
	Client  *pinot.Client
	Attempt publish.Attempt
	// Tasks need no names.
	Tasks []pinot.FileTask
	// Built is told of each task that has pushed its segment. Its error makes that task a Failure.
	Built func(ctx context.Context, n int) error
	// Waiting is told whether tasks are queued and none is running.
	Waiting func(idle bool)
}

// Failure is a file that gave no segment, or a wrong one. Cause is empty if Pinot gave none.
type Failure struct {
	Task  int
	Cause string
}

func taskPrefix(table string) string { return fmt.Sprintf("decant-%016x", xxh3.HashString(table)) }

func (b *Batch) name(n int) string {
	return taskPrefix(b.Attempt.Table) + b.Attempt.Mark() + strconv.Itoa(n)
}

// Run carries out the tasks, a few at a time, while stillOpen allows. It returns only when none can push any more: a segment
// that arrives after its lineage entry has been reverted and dropped would be visible.
func (b *Batch) Run(ctx context.Context, stillOpen func(context.Context) error) (failures []Failure, err error) {
	minions, err := b.Client.Minions(ctx)
	if err != nil {
		return nil, err
	}
	w := watch{Batch: b, last: len(b.Tasks), active: time.Now()}
	defer func() {
		var names []string
		for _, n := range w.open {
			names = append(names, b.name(n))
		}
		err = cmp.Or(err, drain(context.WithoutCancel(ctx), b.Client, names))
	}()
	for w.next < w.last || len(w.open) > 0 {
		err := stillOpen(ctx)
		if err == nil {
			err = w.step(ctx, tasksPerMinion*max(minions, 1))
		}
		stalled := time.Since(w.active) > idleLimit
		if err != nil && (stalled || problem.CodeOf(err) != problem.Unavailable) {
			return nil, err
		}
		if stalled {
			return nil, problem.New(problem.Unavailable, "No minion has taken up a task for %s. Check that the cluster's minions are running and untagged, then retry.", idleLimit)
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(w.failures, func(a, b Failure) int { return a.Task - b.Task })
	return w.failures, nil
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(taskPoll):
		return nil
	}
}

// watch is a Batch under way. Tasks before next have been started, and those from last on will not be.
type watch struct {
	*Batch
	next, last int
	open       []int
	failures   []Failure
	active     time.Time
}

func (w *watch) step(ctx context.Context, window int) error {
	running := false
	for _, n := range slices.Clone(w.open) {
		if n == w.next {
			continue // its start has had no answer, and is repeated below
		}
		status, err := w.Client.TaskStatus(ctx, w.name(n), w.Tasks[n].S3.Secret)
		if err == nil && status.State > pinot.TaskRunning {
			err = w.close(ctx, n, status)
		}
		if err != nil {
			return err
		}
		if status.State >= pinot.TaskRunning {
			running, w.active = true, time.Now()
		}
	}
	w.Waiting(len(w.open) > 0 && !running)
	for slices.Contains(w.open, w.next) || w.next < w.last && len(w.open) < window {
		if err := w.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *watch) start(ctx context.Context) error {
	n, task := w.next, w.Tasks[w.next]
	if task.Name = w.name(n); !slices.Contains(w.open, n) {
		w.open = append(w.open, n)
	}
	// Pinot starts the task whether or not its sender waits, and stopping the run must come after that.
	started, err := w.Client.StartTask(context.WithoutCancel(ctx), task)
	if err != nil {
		if problem.CodeOf(err) != problem.Unavailable { // Pinot answered, so there is no task to wait for
			w.forget(n)
		}
		return err
	}
	if w.next++; !started {
		w.forget(n)
		w.fail(n, "the controller started no task for it. Check that it can list the bucket with the connection's settings, and that its task queue is not stopped")
	}
	return nil
}

func (w *watch) close(ctx context.Context, n int, status pinot.TaskStatus) error {
	if status.State == pinot.TaskFailed {
		w.fail(n, status.Cause)
	} else if err := w.Built(ctx, n); problem.CodeOf(err) == problem.BadInput {
		w.fail(n, err.Error())
	} else if err != nil {
		return err
	}
	w.forget(n)
	return nil
}

func (w *watch) forget(n int) {
	w.open = slices.DeleteFunc(w.open, func(open int) bool { return open == n })
}

func (w *watch) fail(n int, cause string) {
	w.failures, w.last = append(w.failures, Failure{Task: n, Cause: cause}), min(w.last, w.next+afterFailure)
}

// Await returns once no task of the attempt with that Mark can push any more.
func Await(ctx context.Context, client *pinot.Client, table, mark string) error {
	names, err := client.UnfinishedTasks(ctx, taskPrefix(table)+mark)
	if err != nil {
		return err
	}
	return drain(ctx, client, names)
}

// Settle waits for the tasks that an interrupted run has left on a table, and takes back what they pushed.
func Settle(ctx context.Context, client *pinot.Client, table string) error {
	names, err := client.UnfinishedTasks(ctx, taskPrefix(table))
	if err == nil {
		err = drain(ctx, client, names)
	}
	for i := 0; err == nil && i < len(names); i++ {
		_, err = publish.Withdraw(ctx, client, table, strings.TrimRight(strings.TrimPrefix(names[i], taskPrefix(table)), "0123456789"))
	}
	return err
}

// drain returns once none of the tasks can push any more. Pinot cannot stop one, so it waits for their end, and deletes only
// those that no minion takes up.
func drain(ctx context.Context, client *pinot.Client, names []string) error {
	patience := map[pinot.TaskState]time.Duration{pinot.TaskUnscheduled: time.Minute, pinot.TaskWaiting: idleLimit}
	for active := time.Now(); len(names) > 0; {
		status, err := client.TaskStatus(ctx, names[0], "")
		switch {
		case err != nil && (problem.CodeOf(err) != problem.Unavailable || time.Since(active) > idleLimit):
			return err
		case err != nil:
		case status.State > pinot.TaskRunning:
			names = names[1:]
			continue
		case status.State == pinot.TaskRunning:
			active = time.Now()
		case time.Since(active) > patience[status.State]:
			if err := client.DeleteTask(ctx, names[0]); err != nil {
				return err
			}
			names = names[1:]
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}
