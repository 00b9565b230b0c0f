package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"decant/connectors"
	"decant/manifest"
	"decant/problem"
	"decant/wording"
)

func (a *applying) planConnection(ctx context.Context, step *applyStep, given manifest.Connection) error {
	stored := a.have.connection(given.Name)
	if stored.TeamID != a.actor.TeamID {
		stored = Connection{}
	}
	connector, err := a.Registry().Lookup(given.Kind)
	if err != nil {
		return err
	}
	input := ConnectionInput{Kind: given.Kind, Name: step.Name, Revision: stored.Revision}
	secrets, mayChange := a.request.Secrets, a.actor.may(administer)
	if mayChange != nil {
		secrets = nil // the plan would tell whether a guess at a secret is right
	}
	var unset map[string]string
	if input.Settings, unset, err = given.Values(connector, secrets); err != nil {
		return err
	}
	var faults problem.List
	checkLine(&faults, "name", "The name", step.Name, maxNameLength)
	for _, key := range slices.Sorted(maps.Keys(unset)) {
		switch isStored := slices.Contains(stored.SecretKeys, key); {
		case !isStored && mayChange != nil:
			return mayChange
		case !isStored:
			faults.Add(connectors.Field(key), "The variable %s is not set. Set it to the secret.", unset[key])
		case mayChange != nil:
			step.Notes = append(step.Notes, fmt.Sprintf("You may not change connections, so %s was not compared.", key))
		default:
			step.Notes = append(step.Notes, fmt.Sprintf("%s is not set, so the stored %s is kept.", unset[key], key))
		}
	}
	if len(faults) > 0 {
		return faults
	}
	for _, key := range stored.SecretKeys {
		if _, isListed := given.Settings[key]; !isListed {
			input.Settings[key] = ""
		}
	}
	if step.Differences, err = a.compareSettings(ctx, stored, input); err != nil {
		return err
	}
	if stored.ID != "" && stored.Name != step.Name {
		step.Differences = append(step.Differences, manifest.Difference{Path: "name", From: wording.Value(stored.Name), To: wording.Value(step.Name)})
	}
	if step.ID = stored.ID; stored.ID != "" && len(step.Differences) == 0 {
		return nil
	}
	if step.Action = manifest.Update; stored.ID == "" {
		step.Action = manifest.Create
	}
	if mayChange == nil && stored.ID != "" {
		if err := a.checkLeavesNothing(ctx, stored, input); err != nil {
			return err
		}
	}
	if connector.Stream && stored.Datasets > 0 {
		step.Notes = append(step.Notes, "Pinot's consumers keep the old settings until each stream dataset sends the connection to Pinot again.")
	}
	a.unsaved[strings.ToLower(step.Name)] = input
	step.carryOut = func(ctx context.Context, entry *manifest.Entry) (err error) {
		var saved Connection
		if stored.ID == "" {
			saved, err = a.CreateConnection(ctx, a.actor, input)
		} else {
			saved, err = a.UpdateConnection(ctx, a.actor, stored.ID, input)
		}
		entry.ID, a.have.connections = saved.ID, append(a.have.connections, saved)
		return err
	}
	return mayChange
}

func (a *applying) compareSettings(ctx context.Context, stored Connection, input ConnectionInput) ([]manifest.Difference, error) {
	env, err := a.environment(ctx, a.actor, edit)
	if err != nil {
		return nil, err
	}
	connector, values, err := a.settingsOver(stored, input)
	if err == nil {
		values, err = connector.Validate(values, env)
	}
	if err != nil {
		return nil, err
	}
	if stored.ID == "" {
		return manifest.DiffSettings(connector, nil, values), nil
	}
	saved, _ := a.resources.Connections().Values(stored) // what cannot be decrypted differs
	return manifest.DiffSettings(connector, connector.WithDefaults(saved), values), nil
}
