package service_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/jobs"
	"decant/service"
	"decant/service/servicetest"
	"decant/testenv"
)

// sharedFolder lets other workers find its files.
type sharedFolder struct {
	folder
	reopened atomic.Int64
}

func (f *sharedFolder) Reopen(name, version string, size int64) connectors.File {
	f.reopened.Add(1)
	return connectors.File{Name: name, Version: version, Size: size, Open: func(context.Context) (connectors.Content, error) {
		return content{strings.NewReader(f.files[name])}, nil
	}}
}

func TestWorkersThatShareABackfillReadThroughItsConnection(t *testing.T) {
	t.Parallel()
	// A run is only shared if it has more files than its sample takes.
	const files = 100
	folders := map[string]*sharedFolder{"own": {}, "mended": {}}
	folders["own"].files, folders["mended"].files = map[string]string{"a.csv": sales(10, 20)}, map[string]string{}
	for i := range files {
		folders["mended"].files[fmt.Sprintf("%d.csv", i)] = sales(21)
	}
	u := start(t, servicetest.Options{NoWorker: true, Connectors: connectors.Registry{{
		Kind: "folder", Files: true, Settings: []connectors.Setting{{Key: "name", Label: "Name", Type: connectors.Line}},
		Open: func(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
			return folders[values["name"]], nil
		},
	}}})
	connect := func(name string) service.Connection {
		connection, err := u.Service.CreateConnection(t.Context(), u.Admin, service.ConnectionInput{Kind: "folder", Name: name, Settings: connectors.Values{"name": name}})
		require.NoError(t, err)
		return connection
	}
	for range 2 {
		u.StartWorker(t, jobs.WorkerOptions{PartBytes: int64(files * len(sales(21)) / 2)})
	}
	require.Eventually(t, func() bool {
		slots, err := u.Store.PartSlots(t.Context())
		return err == nil && slots == 2*ingest.PartSlots()
	}, servicetest.Patience, 25*time.Millisecond)
	table := testenv.TableName(t)
	first := u.succeed(u.launch(u.syncedTable(connect("own"), table, dataset.Sync{})))

	mended := connect("mended")
	b := u.editBackfill(u.backfillOfDay(service.BackfillTarget{DatasetID: first.DatasetID}, 2), func(s *service.BackfillSettings) {
		s.Input, s.Source.Connection = service.FromConnection, mended.ID
	})
	u.succeed(u.approve(u.planned(b)))
	assert.Equal(t, "10"+strings.Repeat(" 21", files), idsIn(t, table))
	assert.GreaterOrEqual(t, folders["mended"].reopened.Load(), int64(files))
}
