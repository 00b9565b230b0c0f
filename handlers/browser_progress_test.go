package handlers_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/kafka"
	"decant/dataset"
	"decant/ingest/streams"
	"decant/jobs"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
	"decant/web"
)

// sharedLog collects what several goroutines log.
type sharedLog struct {
	sync.Mutex
	text bytes.Buffer
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(line)
}

func (l *sharedLog) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func clicks(first, n int) (values []string) {
	for id := first; id < first+n; id++ {
		values = append(values, fmt.Sprintf(`{"id":%d,"clicked_at":%q,"page":"/p/%d"}`, id, time.Now().UTC().Format(time.RFC3339Nano), id%5))
	}
	return values
}

func TestR55TheProgressPageFollowsAStreamAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	ctx, broker, security, log := t.Context(), testenv.Kafka(t), testenv.KafkaSecurity(t), &sharedLog{}
	topic, table := broker.Topic(t, 3), testenv.TableName(t)
	for partition := range 3 {
		broker.Produce(t, topic, partition, clicks(100*partition, 10*(partition+1))...)
	}
	s, b := signedInBrowserWith(t, servicetest.Options{Connectors: connectors.Registry{kafka.Connector()}, NoWorker: true, Log: log})
	s.StartWorker(t, jobs.WorkerOptions{Watch: jobs.WatchOptions{Interval: time.Second}})
	connection, err := s.Service.CreateConnection(ctx, s.Admin, service.ConnectionInput{Kind: "kafka", Name: "Events", Settings: security.Connections("")["SCRAM-SHA-512"]})
	require.NoError(t, err)
	draft, err := s.Service.CreateDraft(ctx, s.Admin, service.DraftInput{ConnectionID: connection.ID})
	require.NoError(t, err)
	_, err = s.Service.EditDraft(ctx, s.Admin, draft.ID, 0, func(spec *dataset.Spec) error {
		spec.Name, spec.Source.Path = table, topic
		return nil
	})
	require.NoError(t, err)
	review, err := s.Service.Review(ctx, s.Admin, draft.ID)
	require.NoError(t, err)
	require.Empty(t, review.Problems)
	assert.True(t, review.Stream.SecretsInClear)
	assert.Contains(t, string(review.TableConfig), `"sasl.jaas.config": "[hidden]"`)
	launched, err := s.Service.Launch(ctx, s.Admin, draft.ID, service.LaunchInput{})
	require.NoError(t, err)
	run := s.Await(t, launched.ID)
	require.Nil(t, run.Error)
	id := run.DatasetID

	b.open(web.DatasetPath(id))
	b.waitForText("#dataset-rows", "60")
	b.waitForText("#stream-level", "Consuming")
	b.waitForText("#partition-2", "30")
	b.waitForText("#lag-chart", "Partition 2")

	b.press("Pause")
	b.waitForText("#stream-sealed", "3")
	broker.Produce(t, topic, 1, clicks(1000, 25)...)
	broker.Produce(t, topic, 0, `{"id":"<b>x</b>","clicked_at":"2024-01-01T00:00:00Z"}`, `{"id":7,"clicked_at":"2024-01-01T00:00:00Z","coupon":"SPRING"}`)
	broker.DeleteBefore(t, topic, 1, 30)
	b.waitForText("#finding-gap", "deleted 10 messages")
	b.waitForText("#stream-lag", "17")
	b.waitForText("#check", `"<b>x</b>" is not a number`)
	b.waitForText("#new-fields", "coupon")
	health, err := s.Service.DatasetHealth(ctx, s.Admin, id)
	require.NoError(t, err)
	assert.Equal(t, service.Ailing, health.Level)

	b.click("#finding-gap button")
	b.waitForText("#dataset-rows", "76")
	b.waitForText("#finding-gap", "Dismiss")
	b.click("#finding-gap button")
	b.waitForText("#stream-level", "Consuming")
	b.press("Force commit")
	b.waitForText("#stream-sealed", "6")

	progress, err := s.Service.StreamProgress(ctx, s.Admin, id, 1)
	require.NoError(t, err)
	assert.EqualValues(t, 76, progress.History[len(progress.History)-1].Rows)
	owner, err := s.Service.Dataset(ctx, s.Admin, id)
	require.NoError(t, err)
	replies, err := json.Marshal([]any{review, run, progress, owner})
	require.NoError(t, err)
	assert.NotContains(t, strings.Join([]string{string(replies), evaluate[string](b, "document.documentElement.outerHTML"), s.Dump(t), log.String()}, "\n"), security.Password)

	viewer, stranger := s.Admin, s.Admin
	viewer.Role, stranger.TeamID = service.Viewer, "another"
	assert.Equal(t, problem.Forbidden, problem.CodeOf(s.Service.ControlStream(ctx, viewer, id, service.StreamCommand{Action: streams.Pause})))
	assert.Equal(t, problem.Invalid, problem.CodeOf(s.Service.ControlStream(ctx, s.Admin, id, service.StreamCommand{Action: "rewind"})))
	_, err = s.Service.StreamProgress(ctx, stranger, id, 0)
	assert.Equal(t, problem.NotFound, problem.CodeOf(err))

	b.open("/")
	_, err = s.Service.DeleteDataset(ctx, s.Admin, id, service.DeleteOptions{})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err := s.Service.Dataset(context.WithoutCancel(ctx), s.Admin, id)
		return problem.CodeOf(err) == problem.NotFound
	}, servicetest.Patience, 100*time.Millisecond)
	schema, err := http.Get(testenv.Pinot(t).Controller + "/schemas/" + table)
	require.NoError(t, err)
	defer schema.Body.Close()
	assert.Equal(t, http.StatusNotFound, schema.StatusCode, "the table goes with its dataset")
}
