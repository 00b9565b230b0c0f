package pulsar

import (
	"context"
	"crypto/tls"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"decant/connectors"
	"decant/connectors/internal/cloud"
	"decant/problem"
	"decant/wording"
)

var partitionName = regexp.MustCompile(partitionSuffix + `\d+$`)

// Explore lists the namespace's topics, without Pulsar's own.
func (e *explorer) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if path != "" {
		return connectors.Page{}, problem.New(problem.Invalid, "A topic has nothing under it. Choose the topic itself.").At("path")
	}
	return inSession(ctx, e, func(s *session) (connectors.Page, error) {
		page := connectors.Page{Nodes: []connectors.Node{}}
		topics, err := s.topics(ctx)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(topics)), func(name string) bool { return name <= pageToken })
		if len(names) > cloud.PageSize {
			names, page.NextToken = names[:cloud.PageSize], names[cloud.PageSize-1]
		}
		for _, name := range names {
			page.Nodes = append(page.Nodes, connectors.Node{Name: name, Path: e.values[keyNamespace] + "/" + name, Kind: "topic", Selectable: true, Partitions: topics[name]})
		}
		return page, err
	})
}

// topics counts the partitions of each.
func (s *session) topics(ctx context.Context) (map[string]int, error) {
	namespace, topics := s.values[keyNamespace], map[string]int{}
	reply, err := s.ask(ctx, "namespace "+namespace, cmdTopics, fields{}.withText(2, namespace))
	for _, full := range reply.each(2) {
		if name := strings.TrimPrefix(string(full), topicScheme+namespace+"/"); !strings.HasPrefix(name, "__") {
			topics[partitionName.ReplaceAllString(name, "")]++
		}
	}
	return topics, err
}

// trial is one staged test. Its stages share a session.
type trial struct {
	*session
	path string
}

// Test leaves no subscription behind.
func (e *explorer) Test(ctx context.Context, selection connectors.Selection) []connectors.Check {
	t := trial{e.newSession(), selection.Path}
	defer t.close()
	steps := slices.DeleteFunc(endpoint(e.address).Steps(), func(step connectors.Step) bool { return step.Stage == connectors.TLS })
	return e.scrubber.Checks(connectors.RunSteps(ctx, append(steps,
		connectors.Step{Stage: connectors.TLS, Run: t.checkEncryption}, connectors.Step{Stage: connectors.Login, Run: t.checkSignIn},
		connectors.Step{Stage: connectors.List, Run: t.checkList}, connectors.Step{Stage: connectors.Read, Run: t.checkRead})...))
}

func (t trial) checkEncryption(ctx context.Context) connectors.Check {
	if t.tls == nil && t.values[keyAuth] == byToken {
		return connectors.Skip("Traffic is not encrypted, so anyone on the way can read the token.")
	} else if t.tls == nil {
		return connectors.Skip("Traffic is not encrypted.")
	}
	conn, err := t.dial(ctx, t.address)
	if err != nil {
		return connectors.Outcome(err, "")
	}
	defer conn.Close()
	state := conn.(*tls.Conn).ConnectionState()
	return connectors.Pass("%s, with a certificate that is valid until %s.", tls.VersionName(state.Version), state.PeerCertificates[0].NotAfter.UTC().Format(time.DateOnly))
}

func (t trial) checkSignIn(ctx context.Context) connectors.Check {
	l, err := t.linkTo(ctx, t.address, "")
	if err != nil {
		return connectors.Outcome(err, "")
	}
	// A broker calls itself "Pulsar Server4.0.0".
	broker := wording.Clip(strings.ToValidUTF8(strings.Replace(l.version, "Pulsar Server", "Pulsar ", 1), ""), 60)
	if t.values[keyAuth] == byNothing {
		return connectors.Skip("%s answers, and asks for no sign-in.", broker)
	}
	return connectors.Pass("Signed in to %s.", broker)
}

func (t trial) checkList(ctx context.Context) connectors.Check {
	topics, err := t.topics(ctx)
	if problem.CodeOf(err) == problem.Forbidden {
		return connectors.Skip("The role may not list the topics of %s, so a dataset must name its topic.", t.values[keyNamespace])
	}
	return connectors.Outcome(err, "Found "+wording.Count(len(topics), "topic", "topics")+" in "+t.values[keyNamespace]+".")
}

func (t trial) checkRead(ctx context.Context) connectors.Check {
	if t.path == "" {
		return connectors.Skip("Name a topic to try reading.")
	}
	_, partitions, err := t.find(ctx, t.path)
	if err == nil {
		_, err = t.lastPosition(ctx, partitions[0])
	}
	return connectors.Outcome(err, "May consume "+t.path+", which has "+wording.Count(len(partitions), "partition", "partitions")+".")
}

func (s *session) find(ctx context.Context, path string) (topic string, partitions []partition, err error) {
	if topic, err = s.topicOf(path); err == nil {
		partitions, err = s.partitions(ctx, topic)
	}
	return topic, partitions, err
}
