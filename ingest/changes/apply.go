package changes

import (
	"context"
	"reflect"
	"slices"

	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/problem"
)

// Reloading is the stage in which servers bring segments up to date. It counts their replicas.
const Reloading ingest.Stage = "reloading"

// Approval is a Plan that a person has agreed to, with what ingest.RebuildRequest needs to be repeated.
type Approval struct {
	Plan      Plan
	Switch    func(context.Context) error
	Switching bool
}

// Apply makes the change. It is safe to repeat, and stops before it overwrites an outside edit that the plan did not show.
func (c Change) Apply(ctx context.Context, approval Approval, options ingest.Options) (*ingest.Result, error) {
	options.Owner = c.Owner
	request := ingest.RebuildRequest{From: c.From, To: c.To, Switch: approval.Switch, Switching: approval.Switching}
	if approval.Switching {
		return ingest.Rebuild(ctx, c.Pinot, request, options)
	}
	options.Progress(ingest.Progress{Stage: ingest.Checking})
	plan, halves, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	} else if len(plan.Problems) > 0 {
		return nil, plan.Problems
	}
	for _, d := range plan.Outside {
		if d.Collides && !slices.Contains(approval.Plan.Outside, d) {
			return nil, problem.New(problem.Conflict, "Nothing was changed: since the plan, %s has been set outside Decant. Plan the change again.", d.Path)
		}
	}
	if plan.Rebuilds() != approval.Plan.Rebuilds() {
		return nil, problem.New(problem.Conflict, "Nothing was changed: the cluster has another release than at the time of the plan. Plan the change again.")
	}
	if plan.Rebuilds() {
		request.Settings, request.Switch = halves[0], func(ctx context.Context) error {
			_, now, err := c.prepare(ctx)
			if err != nil {
				return err
			}
			if !reflect.DeepEqual(now, halves) {
				return problem.New(problem.Conflict, "Nothing was changed: the table's settings were changed outside Decant during the copy. Plan the change again.")
			}
			return approval.Switch(ctx)
		}
		return ingest.Rebuild(ctx, c.Pinot, request, options)
	}
	if err := c.update(ctx, plan, halves, options.Progress); err != nil {
		return nil, err
	}
	return ingest.NewResult(c.To), nil
}

func (c Change) update(ctx context.Context, plan Plan, halves []pinot.Settings, report func(ingest.Progress)) (err error) {
	client := c.Pinot
	if c.To.IsStream() {
		if _, client, err = c.stream(c.To).Config(ctx); err != nil {
			return err
		}
	}
	report(ingest.Progress{Stage: ingest.Publishing, Note: "Giving Pinot the new settings."})
	for _, half := range halves {
		if err := client.UpdateTable(ctx, c.To.Name, half); err != nil {
			return err
		}
	}
	// Until a reload, segments that lack a new column are left out of the answer to a query that names it.
	reloads := plan.Steps.Any(dataset.Reload) || len(c.To.Mapping.Stored()) > len(c.From.Mapping.Stored())
	progress := func(done, total int64) {
		report(ingest.Progress{Stage: Reloading, Done: done, Total: total, Note: "The table answers queries meanwhile."})
	}
	if reloads && (!c.To.IsStream() || c.To.Stream.IsHybrid()) {
		err = client.Reload(ctx, c.To.Name, progress)
	}
	if err == nil && c.To.IsStream() && slices.ContainsFunc(plan.Steps, func(s dataset.Step) bool { return s.Field != "table.retention_days" }) {
		err = c.stream(c.To).Renew(ctx, reloads, progress)
	}
	return err
}
