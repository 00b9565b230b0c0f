// Package changes plans and makes changes to a live table. It sends Pinot only what differs between two Specs, so that
// whatever else a table has been given stays.
package changes

import (
	"context"
	"fmt"
	"slices"
	"time"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/ingest/streams"
	"decant/mapping"
	"decant/pinot"
	"decant/problem"
)

// Change leads a dataset's table from one resolved Spec to another.
type Change struct {
	From, To dataset.Spec
	Pinot    *pinot.Client
	// Source is set for a stream table.
	Source connectors.StreamSource
	// Owner is the dataset's mark on its table.
	Owner string
}

// Plan is what a Change would do.
type Plan struct {
	// Steps is empty if there is nothing to change.
	Steps dataset.Steps `json:"steps"`
	// Outside lists the settings that Pinot has otherwise than the present Spec says. They stay, unless they collide.
	Outside []pinot.Difference `json:"outside"`
	// Naming says what a rebuild does to the table's name, and Notes what else follows from it.
	Naming string   `json:"naming,omitempty"`
	Notes  []string `json:"notes"`
	// Problems keep the change from being made.
	Problems problem.List `json:"problems"`
}

// Rebuilds reports whether every row must be written again.
func (p Plan) Rebuilds() bool { return p.Steps.Any(dataset.Rebuild) }

// Collides reports whether the change would overwrite something that was set outside Decant.
func (p Plan) Collides() bool {
	return slices.ContainsFunc(p.Outside, func(d pinot.Difference) bool { return d.Collides })
}

// Plan asks the cluster, and changes nothing.
func (c Change) Plan(ctx context.Context) (Plan, error) {
	plan, _, err := c.prepare(ctx)
	return plan, err
}

// prepare also returns the settings that each half of the table is to have, the offline one first.
func (c Change) prepare(ctx context.Context) (plan Plan, halves []pinot.Settings, err error) {
	release, err := c.Pinot.Capabilities(ctx)
	if err != nil {
		return plan, nil, err
	}
	plan = Plan{Steps: c.From.StepsTo(c.To, release), Outside: []pinot.Difference{}, Notes: []string{}, Problems: problem.List{}}
	for _, step := range plan.Steps {
		if step.Effect == dataset.Refused {
			plan.Problems.Add(step.Field, "%s: this cannot be done here. %s", step.Summary, step.Note)
		}
	}
	if len(plan.Problems) > 0 {
		c.To = c.From // to show what was set outside all the same
	}
	if _, err = mapping.New(c.To, time.Now()); err == nil {
		halves, err = c.merge(ctx, &plan)
	}
	if err == nil && plan.Rebuilds() && len(plan.Problems) == 0 {
		err = c.planRebuild(ctx, &plan)
	}
	if code := problem.CodeOf(err); err == nil || code == problem.Unavailable || code == problem.Internal {
		return plan, halves, err
	}
	plan.Problems = append(plan.Problems, problem.All(err)...)
	return plan, nil, nil
}

func (c Change) stream(spec dataset.Spec) streams.Table {
	return streams.Table{Spec: spec, Pinot: c.Pinot, Source: c.Source, Owner: c.Owner}
}

func (c Change) merge(ctx context.Context, plan *Plan) (halves []pinot.Settings, err error) {
	var pairs [][2]pinot.TableConfig
	if !c.From.IsStream() || c.From.Stream.IsHybrid() {
		pairs = append(pairs, [2]pinot.TableConfig{c.From.TableConfig(), c.To.TableConfig()})
	}
	if c.From.IsStream() {
		var pair [2]pinot.TableConfig
		for i, spec := range []dataset.Spec{c.From, c.To} {
			if pair[i], c.Pinot, err = c.stream(spec).Config(ctx); err != nil {
				return nil, err
			}
		}
		pairs = append(pairs, pair)
	}
	for _, pair := range pairs {
		half, err := c.mergeHalf(ctx, plan, pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		halves = append(halves, half)
	}
	return halves, nil
}

func (c Change) mergeHalf(ctx context.Context, plan *Plan, from, to pinot.TableConfig) (none pinot.Settings, err error) {
	actual, err := c.Pinot.Settings(ctx, from.Name, from.Type)
	if err != nil {
		return none, err
	}
	if ingest.OwnerIn(actual) != c.Owner {
		return none, problem.New(problem.Conflict, "The cluster's table %s is not the one that this dataset made. Delete the dataset, which keeps that table, and adopt it.", from.Name)
	}
	base, err := c.Pinot.Spell(ctx, c.From.Schema(), from)
	if err != nil {
		return none, err
	}
	next := base
	if len(plan.Steps) > 0 {
		if err := c.Pinot.Validate(ctx, c.To.Schema(), to); err != nil {
			return none, err
		}
		if next, err = c.Pinot.Spell(ctx, c.To.Schema(), to); err != nil {
			return none, err
		}
	}
	merged, outside := actual.Changed(base, next)
	plan.Outside = append(plan.Outside, slices.DeleteFunc(outside, func(d pinot.Difference) bool { return slices.Contains(plan.Outside, d) })...)
	if len(plan.Steps) > 0 {
		_, err = c.Pinot.CheckSettings(ctx, to.Name, merged)
	}
	return merged, err
}

func (c Change) planRebuild(ctx context.Context, plan *Plan) error {
	old, target := c.From.Name, c.To.Name
	plan.Naming = fmt.Sprintf("The dataset moves to a new table, %s. Table %s keeps answering with the rows that it has now, and gets no more: "+
		"point your queries at the new name, then delete the old table in Pinot.", target, old)
	if target == old {
		target = ingest.StandIn(old)
		plan.Naming = fmt.Sprintf("The table keeps the name %[1]s. It answers as before until a copy, %[2]s, is built and verified. Pinot cannot rename a table, "+
			"so %[1]s is then deleted, created again and filled: for as long as that upload takes, queries on it fail or find no rows, and %[2]s has them all. "+
			"To avoid that gap, give the table a new name.", old, target)
	}
	plan.Notes = append(plan.Notes, "The cluster needs room for a second copy of the table.", "Earlier runs can no longer be undone afterwards.")
	if c.From.HasWriteLog() {
		plan.Notes = append(plan.Notes, "Writes are accepted meanwhile, and reach the table when the rebuild has ended.")
	}
	table, err := c.Pinot.Table(ctx, old)
	if err != nil {
		return err
	}
	if table.Hybrid {
		plan.Problems.Add("name", "Table %s has a real-time half, which shares its schema and cannot be rebuilt. Create a new table instead.", old)
	}
	for _, field := range table.Schema.Fields() {
		if _, known := c.From.Mapping.Column(field.Name); !known {
			plan.Problems.Add("mapping.columns", "Column %s was added outside Decant, and a rebuild would lose its values. Add it to the Spec in a change of its own first.", field.Name)
		}
	}
	for _, half := range []string{pinot.Offline, pinot.Realtime} {
		if other, err := c.Pinot.Settings(ctx, target, half); err == nil && ingest.OwnerIn(other) != c.Owner {
			plan.Problems.Add("name", "The rebuild needs the name %s, which another table has. Give this table a new name, or delete that one.", target)
		} else if err != nil && problem.CodeOf(err) != problem.NotFound {
			return err
		}
	}
	return nil
}
