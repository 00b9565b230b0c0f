package pinot

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"strings"

	"decant/problem"
)

// creationKey, in a table's custom config, tells its creator from a rival with the very same config.
const creationKey = "decant.creation"

// CreateTable stores the schema and creates the offline or real-time table. If the name is taken, also by a creator who wins a
// race, the error is a Conflict at "name" and that table and its schema stay as they are. A schema left without
// a table is replaced. Each wait is announced to waiting, which may be nil.
func (c *Client) CreateTable(ctx context.Context, schema Schema, config TableConfig, waiting func(note string)) error {
	if waiting == nil {
		waiting = func(string) {}
	}
	if err := c.Validate(ctx, schema, config); err != nil {
		return err
	}
	wanted, err := c.spell(ctx, schema)
	if err != nil {
		return err
	}
	custom := map[string]string{}
	maps.Copy(custom, config.Metadata.CustomConfigs)
	custom[creationKey] = rand.Text()
	config.Metadata.CustomConfigs = custom

	await := c.awaitFreeName
	if config.Type == Realtime {
		await = c.awaitRealtimeGone
	}
	if err := await(ctx, config.Name, waiting); err != nil {
		return err
	}
	release, err := c.takeTurn(ctx, config.Name, waiting)
	if err != nil {
		return err
	}
	defer release()
	earlier, err := c.storedSchema(ctx, schema.Name)
	if err != nil {
		return err
	}
	if err := c.claimSchema(ctx, schema, wanted, earlier, waiting); err != nil {
		return err
	}
	if err := c.addTable(ctx, config, waiting); err != nil {
		if statusOf(err) == http.StatusBadRequest && earlier == "" {
			c.dropUnusedSchema(ctx, schema.Name)
		}
		return err
	}
	// Pinot looks for a schema and stores one in two steps, so a rival's may have slipped over ours.
	stored, err := c.storedSchema(ctx, schema.Name)
	if err != nil || stored == wanted {
		return err
	}
	return c.replaceSchema(ctx, schema)
}

func nameTaken(name string) error {
	return problem.New(problem.Conflict, "Pinot already has a table named %s. Choose another name, or add to that table.", name).At("name")
}

func (c *Client) awaitFreeName(ctx context.Context, name string, waiting func(string)) error {
	announced := false
	err := Poll(ctx, c.patience.deletion, func() (bool, error) {
		traces, err := c.traces(ctx, name)
		switch {
		case err != nil:
			return false, err
		case traces.realtime || traces.config && traces.idealState:
			return false, nameTaken(name)
		case traces.remain() && !announced:
			announced = true
			waiting("Waiting for Pinot to finish deleting the earlier table " + name + ".")
		}
		return !traces.remain(), nil
	})
	if errors.Is(err, ErrGaveUp) {
		return deletionStuck(name)
	}
	return err
}

// addTable believes the table it finds afterwards rather than the reply, which may be late, lost or a rival's doing.
func (c *Client) addTable(ctx context.Context, config TableConfig, waiting func(string)) error {
	request := call{purpose: "create table " + config.Name, method: http.MethodPost, path: "/tables", body: config, once: true}
	if config.Type == Realtime {
		// Pinot 1.5 tries a stream three times for 15 s before it says that it cannot connect.
		request.timeout = 4 * c.patience.reply
	}
	var failure error
	for range 2 {
		failure = c.do(ctx, request, nil)
		patience := c.patience.rival
		switch status := statusOf(failure); {
		case isPassing(failure):
			waiting("Pinot has not answered. Looking whether it created table " + config.Name + " anyway.")
			patience = c.patience.creation
		case failure != nil && status != http.StatusConflict && status != http.StatusInternalServerError:
			return failure
		}
		err := Poll(ctx, patience, func() (bool, error) { return c.isCreated(ctx, config) })
		if err == nil {
			return c.announce(ctx, config, failure)
		}
		if !errors.Is(err, ErrGaveUp) {
			return err
		}
		if !isPassing(failure) {
			break
		}
	}
	if failure == nil {
		return problem.New(problem.Conflict, "Table %s was deleted as soon as it was created. Find out who else uses that name.", config.Name).At("name")
	}
	return failure
}

func (c *Client) isCreated(ctx context.Context, config TableConfig) (bool, error) {
	halves, err := c.halves(ctx, config.Name)
	if err != nil || halves.of(config.Type) == nil {
		return false, err
	}
	if halves.of(config.Type).Metadata.CustomConfigs[creationKey] != config.Metadata.CustomConfigs[creationKey] {
		return false, nameTaken(config.Name)
	}
	states, err := c.viewOf(ctx, config.Name, config.Type, idealState)
	return states != nil, err
}

// announce makes sure that the brokers know a new table, which would otherwise exist and never answer a query.
// The repair can be lost like the first update, so it is repeated until Pinot finds nothing to repair.
func (c *Client) announce(ctx context.Context, config TableConfig, creation error) error {
	capabilities, err := c.Capabilities(ctx)
	if err != nil || !capabilities.LosesBrokerUpdates && statusOf(creation) != http.StatusInternalServerError {
		return err
	}
	request := call{
		purpose: "tell the brokers of table " + config.Name, method: http.MethodPost,
		path: route("tables", config.Name+"_"+config.Type, "rebuildBrokerResourceFromHelixTags"),
	}
	err = Poll(ctx, c.patience.creation, func() (bool, error) {
		var reply struct{ Status string }
		err := c.do(ctx, request, &reply)
		switch {
		case statusOf(err) == http.StatusInternalServerError:
			return false, nil
		case problem.CodeOf(err) == problem.Forbidden: // The right to create a table need not include this one.
			return true, nil
		}
		return !strings.HasPrefix(reply.Status, "Rebuilt"), err
	})
	if errors.Is(err, ErrGaveUp) {
		return problem.New(problem.Unavailable, "Pinot created table %s but could not tell its brokers. Check the controller's log, then try again.", config.Name)
	}
	return err
}
