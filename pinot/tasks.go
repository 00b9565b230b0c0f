package pinot

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	ingestionTask = "SegmentGenerationAndPushTask"
	taskPrefix    = "Task_" + ingestionTask + "_"
	// taskStartTime is generous because the controller lists the file's folder first.
	taskStartTime = 5 * time.Minute
)

// FileTask has a minion build one segment from one file in S3, and push it.
type FileTask struct {
	// Name is unique in the cluster. Starting a task again under the same name does nothing.
	Name, Segment string
	// URL is s3://bucket/key. The key must have none of the characters that URLs or globs treat specially.
	URL string
	// Format is csv, json, avro or parquet. ReaderOptions need Capabilities.MinionReaderOptions.
	Format        string
	ReaderOptions map[string]string
	// Config stands in for the table's own while the segment is built, so the table need not hold the transforms.
	Config TableConfig
	S3     S3Access
}

// S3Access is how Pinot reaches a bucket. Without keys it signs in with its own identity.
type S3Access struct{ Region, Endpoint, KeyID, Secret string }

// Minions returns how many minions have joined the cluster.
func (c *Client) Minions(ctx context.Context) (int, error) {
	var reply struct{ Instances []string }
	err := c.get(ctx, "list its instances", "/instances", nil, &reply)
	return len(slices.DeleteFunc(reply.Instances, func(name string) bool { return !strings.HasPrefix(name, "Minion_") })), err
}

// StartTask reports whether the controller found the file and queued the task.
func (c *Client) StartTask(ctx context.Context, task FileTask) (bool, error) {
	settings, err := c.taskSettings(ctx, task)
	if err != nil {
		return false, err
	}
	body := struct {
		Type     string            `json:"taskType"`
		Table    string            `json:"tableName"`
		Name     string            `json:"taskName"`
		Settings map[string]string `json:"taskConfigs"`
	}{ingestionTask, OfflineName(task.Config.Name), task.Name, settings}
	var started map[string]string
	request := call{purpose: "start a task for " + task.URL, method: http.MethodPost, path: "/tasks/execute", body: body, timeout: taskStartTime}
	// Two requests that come together can both try to make the cluster's queue, and one then fails.
	if err = c.hiding(task.S3.Secret).do(ctx, request, &started); statusOf(err) == http.StatusInternalServerError && sleep(ctx, time.Second) == nil {
		err = c.hiding(task.S3.Secret).do(ctx, request, &started)
	}
	switch statusOf(err) {
	case http.StatusConflict: // the reply to an earlier try was lost
		return true, nil
	case http.StatusBadRequest: // how 0.11 says that no file matches
		return false, nil
	}
	return len(started) > 0, err
}

// hiding returns a client that also keeps this secret out of its errors.
func (c *Client) hiding(secret string) *Client {
	hider := &Client{http: c.http, controller: c.controller, broker: c.broker, authorization: c.authorization, patience: c.patience, secrets: c.secrets}
	if secret != "" {
		hider.secrets = append(slices.Clone(c.secrets), secret)
	}
	return hider
}

func (c *Client) taskSettings(ctx context.Context, task FileTask) (map[string]string, error) {
	capabilities, err := c.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(task.Config)
	if err != nil {
		return nil, fmt.Errorf("encode the table config: %w", err)
	}
	settings := map[string]string{
		"inputDirURI": task.URL[:strings.LastIndex(task.URL, "/")+1],
		// The controller matches the URL as a path, in which its two slashes become one.
		"includeFileNamePattern":                    "glob:" + strings.Replace(task.URL, "//", "/", 1),
		"inputFormat":                               task.Format,
		"tableConfigs":                              string(config),
		"segmentNameGenerator.type":                 "fixed",
		"segmentNameGenerator.configs.segment.name": task.Segment,
		"input.fs.className":                        "org.apache.pinot.plugin.filesystem.S3PinotFS",
		"input.fs.prop.region":                      task.S3.Region,
	}
	if task.S3.Endpoint != "" {
		// Otherwise 1.x looks for the bucket's region at Amazon.
		settings["input.fs.prop.endpoint"], settings["input.fs.prop.crossRegionAccessEnabled"] = task.S3.Endpoint, "false"
	}
	if task.S3.KeyID != "" {
		settings["input.fs.prop.accessKey"], settings["input.fs.prop.secretKey"] = task.S3.KeyID, task.S3.Secret
	}
	if c.authorization != "" && !capabilities.MinionSignsIn {
		settings["authToken"] = c.authorization
	}
	if task.Format == "parquet" && !capabilities.MinionReaderOptions {
		// The older default goes through Avro, and fails where the two libraries do not match.
		settings["recordReader.className"] = "org.apache.pinot.plugin.inputformat.parquet.ParquetNativeRecordReader"
	}
	for key, value := range task.ReaderOptions {
		settings["recordReader.prop."+key] = value
	}
	return settings, nil
}

// TaskState is how far a task has come.
type TaskState int

// The states of a task. One is unscheduled for a moment after its start, and for ever once it has been deleted.
const (
	TaskUnscheduled TaskState = iota
	TaskWaiting
	TaskRunning
	TaskSucceeded
	TaskFailed
)

// TaskStatus is a task's state and, if it failed, what Pinot says of the cause. That may be empty.
type TaskStatus struct {
	State TaskState
	Cause string
}

// TaskStatus judges a task by its subtasks, since Pinot calls it COMPLETED even when all of them failed. The secret is
// kept out of the cause.
func (c *Client) TaskStatus(ctx context.Context, name, secret string) (TaskStatus, error) {
	// The details are asked for only of a task that has begun: for others some releases answer 500.
	var state string
	if err := c.get(ctx, "describe task "+name, route("tasks", "task", taskPrefix+name, "state"), nil, &state); err != nil || state == "" || state == "NOT_STARTED" {
		return TaskStatus{}, unlessMissing(err)
	}
	var details struct {
		Count    struct{ Total, Completed, Running int } `json:"subtaskCount"`
		Subtasks []struct{ State, Info string }          `json:"subtaskInfos"`
	}
	if err := c.get(ctx, "describe task "+name, route("tasks", "task", taskPrefix+name, "debug"), nil, &details); err != nil {
		return TaskStatus{}, err
	}
	switch ended := hasEnded(state); {
	case details.Count.Total > 0 && details.Count.Completed == details.Count.Total:
		return TaskStatus{State: TaskSucceeded}, nil
	case !ended && details.Count.Running > 0:
		return TaskStatus{State: TaskRunning}, nil
	case !ended && details.Count.Total == 0:
		return TaskStatus{State: TaskUnscheduled}, nil
	case !ended:
		return TaskStatus{State: TaskWaiting}, nil
	case len(details.Subtasks) == 0:
		return TaskStatus{State: TaskFailed, Cause: "the task ended as " + state}, nil
	case details.Subtasks[0].State == "TIMED_OUT":
		return TaskStatus{State: TaskFailed, Cause: "the task ran out of time; raise the cluster's setting " + ingestionTask + ".timeoutMs, or split the file"}, nil
	}
	return TaskStatus{State: TaskFailed, Cause: c.hiding(secret).redact(taskCause(details.Subtasks[0].Info))}, nil
}

var exceptionPackage = regexp.MustCompile(`^([a-z0-9_]+\.)+`)

// taskCause picks the innermost message of a Java stack trace, or nothing if that only says that the task failed.
func taskCause(trace string) string {
	message := rootCause(trace)
	if strings.HasSuffix(strings.TrimSpace(message), "Failed to execute "+ingestionTask) {
		return ""
	}
	return exceptionPackage.ReplaceAllString(message, "")
}

// UnfinishedTasks returns the names of those that start with prefix.
func (c *Client) UnfinishedTasks(ctx context.Context, prefix string) ([]string, error) {
	var states map[string]string
	err := c.get(ctx, "list its tasks", route("tasks", ingestionTask, "taskstates"), nil, &states)
	if status := statusOf(err); status == http.StatusInternalServerError || status == http.StatusNotFound {
		return nil, nil // how releases say that no such task has ever run
	}
	var names []string
	for name, state := range states {
		if strings.HasPrefix(name, taskPrefix+prefix) && !hasEnded(state) {
			names = append(names, strings.TrimPrefix(name, taskPrefix))
		}
	}
	return names, err
}

func hasEnded(state string) bool {
	return slices.Contains([]string{"COMPLETED", "FAILED", "ABORTED", "TIMED_OUT"}, state)
}

// DeleteTask removes a task that no minion has taken up. It is a last resort, since the queue keeps the task's name for
// ever. Pinot itself removes a task a day after its end.
func (c *Client) DeleteTask(ctx context.Context, name string) error {
	return unlessMissing(c.do(ctx, call{
		purpose: "delete task " + name, method: http.MethodDelete, path: route("tasks", "task", taskPrefix+name), query: url.Values{"forceDelete": {"true"}},
	}, nil))
}
