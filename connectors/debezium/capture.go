package debezium

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"decant/connectors"
	"decant/problem"
	"decant/stream"
)

const (
	// startPatience is how long Start waits for a first message. Postgres makes a slot only when all transactions
	// that were open have ended, so a connector that has not failed by then is left to it.
	startPatience = 2 * time.Minute
	startPoll     = 250 * time.Millisecond
)

// capture is the changes of the table at path, for one dataset.
type capture struct {
	*explorer
	path, owner string
}

func (c *capture) Managed() bool { return c.connect != nil }

// isPlanned reports whether the topic is yet to be made, so that the table itself stands in for it.
func (c *capture) isPlanned() bool { return c.Managed() && c.owner == "" }

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// name is that of the connector, its slot and its publication, and starts those of its topics.
func (c *capture) name() string {
	return "decant_" + cmp.Or(notInName.ReplaceAllString(strings.ToLower(c.owner), ""), "DATASET")
}

var notInTopic = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// topic is named as Debezium names it.
func (c *capture) topic() string {
	return notInTopic.ReplaceAllStringFunc(cmp.Or(c.values[keyTopicPrefix], c.name())+"."+c.path, func(character string) string {
		return strings.Repeat("_", len(utf16.Encode([]rune(character))))
	})
}

func (c *capture) heartbeatTopic() string { return "__debezium-heartbeat." + c.name() }

func (c *capture) historyTopic() string { return c.name() + "-history" }

func (c *capture) Access(string) stream.Access { return c.kafka.Access(c.topic()) }

func (c *capture) partitionCount() int {
	count, _ := strconv.Atoi(c.values[keyPartitions]) // The setting's Check has parsed it.
	return count
}

func (c *capture) Partitions(ctx context.Context, _ string) ([]connectors.Partition, error) {
	if !c.isPlanned() {
		return c.kafka.Partitions(ctx, c.topic())
	}
	partitions := make([]connectors.Partition, c.partitionCount())
	for i := range partitions {
		partitions[i] = connectors.Partition{ID: i, First: "0", End: "0", Counted: true}
	}
	return partitions, nil
}

func (c *capture) Latest(ctx context.Context, _ string, limit int) ([]connectors.Message, error) {
	if c.isPlanned() {
		return c.sampleRows(ctx, limit)
	}
	return c.kafka.Latest(ctx, c.topic(), limit)
}

func (c *capture) ReadOn(ctx context.Context, _ string, from connectors.Positions, limit int) (connectors.Reading, error) {
	if c.isPlanned() {
		return connectors.Reading{Next: from}, nil
	}
	return c.kafka.ReadOn(ctx, c.topic(), from, limit)
}

func (c *capture) Prerequisites(ctx context.Context) (all []connectors.Prerequisite, err error) {
	var t *table
	if c.path != "" {
		if t, err = c.table(ctx, c.path); err != nil {
			return nil, err
		}
	}
	if all, err = c.dialect.prerequisites(ctx, c, t); err != nil || !c.Managed() {
		return all, c.fault(ctx, err)
	}
	list := checklist(all)
	list.advise("password_hidden", "Kafka Connect does not show the password", c.values[keyPasswordReference] != "",
		"Whoever may use Kafka Connect's API can read the database's password. To avoid that, give the connection a reference to it under Advanced.", "")
	return list, nil
}

func (c *capture) Prepare(ctx context.Context) error {
	if !c.Managed() {
		return nil
	}
	if _, err := c.connect.pluginVersion(ctx, c.class()); err != nil {
		return err
	}
	if err := c.kafka.CreateTopic(ctx, c.topic(), c.partitionCount()); err != nil {
		return err
	}
	return c.kafka.CreateTopic(ctx, c.heartbeatTopic(), 1)
}

// send creates the connector, or replaces its config.
func (c *capture) send(ctx context.Context) error {
	t, err := c.table(ctx, c.path)
	if err != nil {
		return err
	}
	config, err := c.config(t)
	if err != nil {
		return err
	}
	return c.connect.call(ctx, http.MethodPut, "/connectors/"+c.name()+"/config", config, nil)
}

func (c *capture) Start(ctx context.Context) error {
	if !c.Managed() {
		return nil
	}
	if err := c.send(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); {
		status, err := c.connect.status(ctx, c.name())
		if err != nil && !errors.Is(err, errNoConnector) { // Its status is written a moment after it is.
			return err
		}
		if status.State == failed {
			trace := c.scrubber.Text(status.Trace)
			return problem.New(problem.Refused, "Debezium could not start (%s). %s", strings.ReplaceAll(causesIn(trace), "\n", "; "), stepFor(trace))
		}
		if hasBegun, err := c.hasBegun(ctx); hasBegun || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return connectors.Interrupted(ctx)
		case <-time.After(startPoll):
		}
	}
	return nil
}

// hasBegun reports whether the connector has ever written a message. An empty table gives no row, only a heartbeat.
func (c *capture) hasBegun(ctx context.Context) (bool, error) {
	for _, topic := range []string{c.topic(), c.heartbeatTopic()} {
		partitions, err := c.kafka.Partitions(ctx, topic)
		if err != nil || slices.ContainsFunc(partitions, func(p connectors.Partition) bool { return p.End != "0" }) {
			return err == nil, err
		}
	}
	return false, nil
}

func (c *capture) Restart(ctx context.Context) error {
	if !c.Managed() {
		return nil
	}
	// Debezium would only fail again, or in an older release go on as if nothing had been missed.
	state := connectors.CaptureState{}
	c.readTask(ctx, &state)
	if err := c.readLog(ctx, &state); err != nil {
		return err
	}
	for _, trouble := range state.Troubles {
		if trouble.Kind == logLost {
			return problem.New(problem.Conflict, "%s %s", trouble.Cause, trouble.Step)
		}
	}
	if err := c.send(ctx); err != nil {
		return err
	}
	path := "/connectors/" + c.name()
	if err := c.connect.call(ctx, http.MethodPut, path+"/resume", nil, nil); err != nil {
		return err
	}
	// One that was only just made has no status yet, and starts by itself.
	if err := c.connect.call(ctx, http.MethodPost, path+"/restart?includeTasks=true", nil, nil); !errors.Is(err, errNoConnector) {
		return err
	}
	return nil
}

func (c *capture) Remove(ctx context.Context, note func(string)) error {
	if !c.Managed() {
		return nil
	}
	note("Removing the connector " + c.name() + " from Kafka Connect.")
	// The slot goes even if Connect is gone, which is just when it fills the database's disk.
	removal := c.connect.remove(ctx, c.name())
	if err := cmp.Or(c.fault(ctx, c.dialect.release(ctx, c, note)), removal); err != nil {
		return err
	}
	note("Deleting the topic " + c.topic() + ".")
	return c.kafka.DeleteTopics(ctx, c.topic(), c.heartbeatTopic(), c.historyTopic())
}
