package eventhubs

import (
	"cmp"
	"context"
	"strings"

	"decant/connectors"
	"decant/connectors/messages"
	"decant/problem"
	"decant/stream"
	"decant/wording"
)

// idleSeconds is below the four minutes after which Azure drops a silent connection.
const idleSeconds = 180

const (
	refusal = "Event Hubs refused the connection string. " +
		"Copy it again in case its key was regenerated, and check that the namespace is not of the Basic tier and allows local authentication."
	forbiddenRemedy = "Give the policy the Listen claim, and check that the namespace is not of the Basic tier and that its firewall admits Decant."
)

type kafkaSource interface {
	connectors.DataSourceExplorer
	connectors.StreamSource
}

// explorer is Kafka's, kept to the event hub that the policy is for, and with remedies that apply to Azure.
type explorer struct {
	kafkaSource
	connectionString
	scrubber connectors.Scrubber
}

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	selection.Path = cmp.Or(selection.Path, e.hub)
	outside := e.checkScope(selection.Path)
	if outside != nil {
		selection.Path = ""
	}
	checks := e.kafkaSource.Test(ctx, selection)
	_, failed := connectors.FirstFailure(checks)
	for i, check := range checks {
		switch {
		case check.Stage == connectors.Login && check.Verdict == connectors.Passed:
			check = connectors.Pass("Signed in with %s.", cmp.Or(e.policy, "the signature"))
		case check.Stage == connectors.OpenPort && check.Verdict == connectors.Failed:
			check.Remedy = "Check that firewalls let the machine that runs Decant reach this port, and that the namespace is not of the Basic tier."
		case check.Stage == connectors.Read && outside != nil && !failed:
			check = connectors.Outcome(outside, "")
		case check.Verdict == connectors.Failed && (check.Stage == connectors.Login || check.Stage == connectors.Read):
			check = e.diagnose(ctx, check, selection.Path)
		}
		check.Stage = checks[i].Stage
		checks[i] = check
	}
	return e.scrubber.Checks(checks)
}

// diagnose asks again, since a Check has no code to tell a refusal by.
func (e *explorer) diagnose(ctx context.Context, failure connectors.Check, hub string) connectors.Check {
	_, err := e.Partitions(ctx, cmp.Or(hub, "any"))
	if code := problem.CodeOf(err); code == problem.Unauthorized || failure.Stage == connectors.Read && (code == problem.Forbidden || code == problem.NotFound) {
		return connectors.Outcome(err, "")
	}
	return failure
}

func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if e.hub != "" && path == "" {
		partitions, err := e.Partitions(ctx, e.hub)
		if err != nil {
			return connectors.Page{}, err
		}
		return connectors.Page{Nodes: []connectors.Node{{Name: e.hub, Path: e.hub, Kind: "event hub", Selectable: true, Partitions: len(partitions)}}}, nil
	}
	page, err := e.kafkaSource.Explore(ctx, path, pageToken)
	for i := range page.Nodes {
		page.Nodes[i].Kind = "event hub"
	}
	return page, e.explain(err, path)
}

func (e *explorer) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	return messages.Sample(ctx, e, selection)
}

func (e *explorer) Partitions(ctx context.Context, hub string) ([]connectors.Partition, error) {
	return fromHub(e, hub, func() ([]connectors.Partition, error) { return e.kafkaSource.Partitions(ctx, hub) })
}

func (e *explorer) Latest(ctx context.Context, hub string, limit int) ([]connectors.Message, error) {
	return fromHub(e, hub, func() ([]connectors.Message, error) { return e.kafkaSource.Latest(ctx, hub, limit) })
}

func (e *explorer) ReadOn(ctx context.Context, hub string, from connectors.Positions, limit int) (connectors.Reading, error) {
	return fromHub(e, hub, func() (connectors.Reading, error) { return e.kafkaSource.ReadOn(ctx, hub, from, limit) })
}

func (e *explorer) Access(hub string) stream.Access {
	access := e.kafkaSource.Access(hub)
	access.Kafka.IdleSeconds = idleSeconds
	return access
}

func fromHub[T any](e *explorer, hub string, call func() (T, error)) (result T, err error) {
	if err = e.checkScope(hub); err == nil {
		result, err = call()
	}
	return result, e.explain(err, hub)
}

func (e *explorer) checkScope(hub string) error {
	if e.hub == "" || strings.EqualFold(hub, e.hub) {
		return nil
	}
	return problem.New(problem.Invalid, "The connection string is only for the event hub %s. Choose that one, or use a policy of the namespace.", wording.Value(e.hub)).At("path")
}

func (e *explorer) explain(err error, hub string) error {
	switch faults := problem.All(err); {
	case len(faults) == 0:
	case faults[0].Code == problem.Unauthorized:
		err = problem.New(problem.Unauthorized, "%s", refusal)
	case faults[0].Code == problem.Forbidden:
		err = problem.New(problem.Forbidden, "This policy may not read the event hub %s. %s", wording.Value(hub), forbiddenRemedy)
	case faults[0].Code == problem.NotFound && faults[0].Field == "path":
		err = problem.New(problem.NotFound, "The namespace has no event hub %s. Check its spelling, in lower case.", wording.Value(hub)).At("path")
	}
	return e.scrubber.Error(err)
}
