package minion_test

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/batch"
	"decant/dataset"
	"decant/ingest"
	"decant/pinot"
	"decant/pinot/pinottest"
	"decant/testenv"
	"decant/testenv/s3server"
)

// intents is a Keeper that passes each Swap on.
type intents chan ingest.Swap

func (intents) Keep(context.Context, string, io.Reader) error { return nil }

func (i intents) Intend(_ context.Context, swap ingest.Swap) error {
	i <- swap
	return nil
}

func TestAMinionRunIsTakenUpAfterACrash(t *testing.T) {
	t.Parallel()
	server := s3server.Start(t)
	files := map[string]string{"a.csv": "id,at\n1,2023-04-26 10:00:00\n"}

	t.Run("with the columns that it renamed", func(t *testing.T) {
		t.Parallel()
		f := newFolder(t, server, files)
		f.spec.Mapping = dataset.Mapping{AddFields: true, Columns: []dataset.Column{{Name: "at", Type: batch.Timestamp}}}
		f.spec.Table.TimeColumn, f.options.Run = "at", "first"
		first := f.succeed()
		require.Equal(t, "at_utc", first.Spec.Table.TimeColumn)
		again := f.succeed()
		assert.Equal(t, first.Receipt, again.Receipt)
		assert.Equal(t, first.Spec.Schema(), again.Spec.Schema())
		f.requireNothingLeft(1)
	})

	t.Run("once its tasks have ended", func(t *testing.T) {
		t.Parallel()
		f, cluster := newFolder(t, server, files), testenv.Pinot(t)
		swaps, started, settled := make(intents, 1), make(chan struct{}), make(chan struct{})
		// The run never hears that its task has started, and so does as little as a dead one.
		stalling, err := pinot.New(pinot.Config{Broker: cluster.Broker, Controller: pinottest.Proxy(t, cluster.Controller,
			pinottest.Once(t, http.MethodPost, "/tasks/execute", pinottest.After(func() {
				close(started)
				<-settled
			})))})
		require.NoError(t, err)
		defer stalling.Close()
		stalled, ended := *f, make(chan error, 1)
		stalled.client, stalled.options.Keeper = stalling, swaps
		go func() {
			_, err := stalled.load(t.Context())
			ended <- err
		}()
		select {
		case err := <-ended:
			t.Fatalf("no task was started: %v", err)
		case <-started:
		}
		defer func() {
			close(settled)
			assert.Error(t, <-ended)
		}()
		happened, err := ingest.Settle(t.Context(), f.client, <-swaps)
		require.NoError(t, err)
		assert.False(t, happened)
		f.requireNothingLeft(0)
	})
}
