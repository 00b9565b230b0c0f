package debezium

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"decant/connectors"
	"decant/wording"
)

// trial is one staged test.
type trial struct {
	*capture
	// signIn is the outcome of the one attempt to connect, which two stages report.
	signIn error
}

func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	t := &trial{capture: &capture{explorer: e, path: selection.Path}}
	steps := connectors.Endpoint{URL: &url.URL{Host: e.address()}, Proxy: connectors.NoProxy}.Steps()
	steps = append(slices.DeleteFunc(steps, func(s connectors.Step) bool { return s.Stage == connectors.TLS }),
		connectors.Step{Stage: connectors.TLS, Run: t.checkEncryption}, connectors.Step{Stage: connectors.Login, Run: t.checkSignIn},
		connectors.Step{Stage: connectors.List, Run: t.checkList}, connectors.Step{Stage: connectors.Read, Run: t.checkRead},
		connectors.Step{Stage: connectors.Prerequisites, Run: t.checkPrerequisites}, connectors.Step{Stage: connectors.Kafka, Run: t.checkKafka})
	if t.Managed() {
		steps = append(steps, connectors.Step{Stage: connectors.KafkaConnect, Run: t.checkConnect})
	}
	return e.scrubber.Checks(connectors.RunSteps(ctx, steps...))
}

// checkEncryption signs in, since both databases agree on TLS within their own protocols.
func (t *trial) checkEncryption(ctx context.Context) connectors.Check {
	switch t.signIn = t.fault(ctx, t.db.PingContext(ctx)); {
	case errors.Is(t.signIn, errEncryption):
		return connectors.Outcome(t.signIn, "")
	case t.values[keyTLS] == noTLS:
		return connectors.Skip("Traffic to the database is not encrypted.")
	case t.signIn != nil:
		return connectors.Skip("The connection failed for another reason.")
	case t.values[keyTLS] == requireTLS:
		return connectors.Pass("Traffic is encrypted, and the server's certificate was not checked.")
	}
	return connectors.Pass("Traffic is encrypted, with a certificate that Decant trusts.")
}

func (t *trial) checkSignIn(context.Context) connectors.Check {
	return connectors.Outcome(t.signIn, "Signed in as "+t.values[keyUser]+".")
}

func (t *trial) checkList(ctx context.Context) connectors.Check {
	page, err := t.Explore(ctx, "", "")
	return connectors.Outcome(err, "Found "+wording.Count(len(page.Nodes), "schema", "schemas")+" that this user may see.")
}

func (t *trial) checkRead(ctx context.Context) connectors.Check {
	if t.path == "" {
		return connectors.Skip("Name a table to try reading.")
	}
	_, err := t.explorer.Latest(ctx, t.path, 1)
	if t.Managed() {
		return connectors.Outcome(err, "May read "+t.path+".")
	}
	return connectors.Outcome(err, "May read the topic "+t.topic()+".")
}

func (t *trial) checkPrerequisites(ctx context.Context) connectors.Check {
	all, err := t.Prerequisites(ctx)
	var faults, mends []string
	for _, p := range all {
		if p.Blocks() {
			faults, mends = append(faults, p.Fault), append(mends, p.SQL)
		}
	}
	switch mend := strings.TrimSpace(strings.Join(mends, "\n")); {
	case len(faults) > 0 && mend == "":
		return connectors.Fail(strings.Join(faults, " "), "Mend that in the database, or choose another table.")
	case len(faults) > 0:
		return connectors.Fail(strings.Join(faults, " "), "Have an administrator run:\n"+mend)
	case t.path == "":
		return connectors.Outcome(err, "The server and the user have what is needed. Name a table to check it too.")
	}
	return connectors.Outcome(err, "The server, the user and "+t.path+" have what is needed.")
}

func (t *trial) checkKafka(ctx context.Context) connectors.Check {
	if failure, failed := connectors.FirstFailure(t.kafka.Test(ctx, connectors.Selection{})); failed {
		return failure
	}
	return connectors.Pass("Reached the brokers at %s.", t.values[keyBrokers])
}

func (t *trial) checkConnect(ctx context.Context) connectors.Check {
	version, err := t.connect.pluginVersion(ctx, t.class())
	return connectors.Outcome(err, "Kafka Connect has Debezium "+version+" for this database.")
}
