package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/dataset"
	"decant/pinot"
	"decant/service"
	"decant/testenv"
)

func TestHomeShowsATableThatWasDroppedBehindOurBack(t *testing.T) {
	t.Parallel()
	table, cluster := testenv.TableName(t), testenv.Pinot(t)
	s, c := signedIn(t)
	id := s.draftWith(t, "orders.csv", ordersCSV)
	_, err := s.Service.EditDraft(t.Context(), s.Admin, id, 0, func(spec *dataset.Spec) error {
		spec.Name = table
		return nil
	})
	require.NoError(t, err)
	run, err := s.Service.Launch(t.Context(), s.Admin, id, service.LaunchInput{})
	require.NoError(t, err)
	require.Equal(t, service.Succeeded, s.Await(t, run.ID).State)

	client, err := pinot.New(pinot.Config{Controller: cluster.Controller, Broker: cluster.Broker})
	require.NoError(t, err)
	require.NoError(t, client.DeleteTable(t.Context(), table, func(string) {}))
	home := c.get("/").text()
	for deadline := time.Now().Add(patience); !strings.Contains(home, "No table") && time.Now().Before(deadline); home = c.get("/").text() {
		time.Sleep(100 * time.Millisecond)
	}
	assert.Contains(t, home, "The cluster no longer has this table.")
	assert.Contains(t, home, "1 dataset needs a look")
}
