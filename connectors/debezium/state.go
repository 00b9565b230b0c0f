package debezium

import (
	"context"
	"errors"
	"slices"
	"strings"

	"decant/connectors"
	"decant/problem"
)

// logLost is the Kind of the Trouble that no restart mends.
const logLost = "log_lost"

// startOnly are the prerequisites that no longer matter once the connector runs.
var startOnly = []string{"free_slot", "publication_rights", "lock_right"}

func (c *capture) State(ctx context.Context) connectors.CaptureState {
	state := connectors.CaptureState{Topic: c.topic()}
	if c.Managed() {
		state.Name = c.name()
		c.readTask(ctx, &state)
	}
	switch err := c.readDatabase(ctx, &state); {
	case problem.CodeOf(err) == problem.NotFound:
		state.Troubles = append(state.Troubles, connectors.Trouble{
			Kind: "no_source_table", Stops: true, Cause: "The table " + c.path + " no longer exists, or the user can no longer see it.", Step: "Bring it back, or delete this dataset.",
		})
	case err != nil:
		state.Troubles = append(state.Troubles, connectors.Trouble{
			Kind: "database_unreachable", Cause: "Decant cannot ask the database, so it cannot tell how far the capture is behind.", Step: err.Error(),
		})
	}
	return state
}

func (c *capture) readTask(ctx context.Context, state *connectors.CaptureState) {
	status, err := c.connect.status(ctx, c.name())
	state.Task = strings.ToLower(status.State)
	trouble := connectors.Trouble{Stops: true, Restartable: true}
	switch {
	case errors.Is(err, errNoConnector):
		state.Task = "missing"
		trouble.Kind, trouble.Cause, trouble.Step = "connector_missing", "Kafka Connect no longer has the connector "+c.name()+".", "Restart it, and it goes on where it stopped."
	case err != nil:
		trouble = connectors.Trouble{Kind: "connect_unreachable", Cause: "Decant cannot ask Kafka Connect whether the connector is running.", Step: err.Error()}
	case status.State == failed:
		trace := c.scrubber.Text(status.Trace)
		trouble.Kind, trouble.Cause, trouble.Step, trouble.Detail = "connector_failed", "Debezium has failed, so no changes arrive.", stepFor(trace), causesIn(trace)
	case status.State == paused || status.State == stopped:
		trouble.Kind, trouble.Cause, trouble.Step = "connector_paused", "The connector is "+state.Task+" in Kafka Connect, so no changes arrive.", "Restart it, before the database's log outgrows its disk or is deleted."
	default:
		return
	}
	state.Troubles = append(state.Troubles, trouble)
}

func (c *capture) readDatabase(ctx context.Context, state *connectors.CaptureState) error {
	// A slot keeps the log even when its table is gone.
	if err := c.readLog(ctx, state); err != nil {
		return err
	}
	t, err := c.table(ctx, c.path)
	if err != nil {
		return err
	}
	if t.rows >= 0 {
		state.TableRows = &t.rows
	}
	all, err := c.dialect.prerequisites(ctx, c, t)
	for _, p := range all {
		if p.Blocks() && !slices.Contains(startOnly, p.Kind) {
			state.Troubles = append(state.Troubles, connectors.Trouble{
				Kind: "prerequisite_" + p.Kind, Cause: p.Fault, Step: "Changes may be missed or stored wrongly until that is mended.", Detail: p.SQL,
			})
		}
	}
	return c.fault(ctx, err)
}

func (c *capture) readLog(ctx context.Context, state *connectors.CaptureState) error {
	if !c.Managed() {
		return nil
	}
	// Trouble with Kafka shows in reading the changes.
	if newest, _ := c.kafka.Latest(ctx, c.heartbeatTopic(), 1); len(newest) > 0 {
		state.HeartbeatAt = &newest[0].Time
	}
	if err := c.dialect.logState(ctx, c, state); err != nil {
		return c.fault(ctx, err)
	}
	if slices.ContainsFunc(state.Troubles, func(t connectors.Trouble) bool { return t.Kind == logLost }) {
		// A task that has failed as well is only the consequence.
		state.Troubles = slices.DeleteFunc(state.Troubles, func(t connectors.Trouble) bool { return t.Restartable })
	}
	return nil
}
