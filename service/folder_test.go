package service_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/dataset"
	"decant/problem"
	"decant/service"
	"decant/service/servicetest"
)

// folder is a source in memory, for faults and timing that a real one cannot be made to give. Package endtoend uses real ones.
type folder struct {
	mutex sync.Mutex
	files map[string]string
	// faults are returned, one each, by the next listings.
	faults []error
}

func (f *folder) put(name, content string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.files[name] = content; content == "" {
		delete(f.files, name)
	}
}

func (f *folder) fail(codes ...problem.Code) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, code := range codes {
		f.faults = append(f.faults, problem.New(code, "The folder says %s.", code))
	}
}

type content struct{ *strings.Reader }

func (content) Close() error { return nil }

func (f *folder) Sample(context.Context, connectors.Selection) (sample connectors.Sample, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.faults) > 0 {
		err, f.faults = f.faults[0], f.faults[1:]
		return sample, err
	}
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		text := f.files[name]
		sample.Files = append(sample.Files, connectors.File{
			Name: name, Version: fmt.Sprintf("%x", text), Size: int64(len(text)),
			Open: func(context.Context) (connectors.Content, error) { return content{strings.NewReader(text)}, nil },
		})
	}
	return sample, nil
}

func (f *folder) Files(ctx context.Context, selection connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		sample, err := f.Sample(ctx, selection)
		if err != nil {
			yield(connectors.File{}, err)
		}
		for _, file := range sample.Files {
			if !yield(file, nil) {
				return
			}
		}
	}
}

func (*folder) Test(context.Context, connectors.Selection) []connectors.Check { return nil }

func (*folder) Explore(context.Context, string, string) (connectors.Page, error) {
	return connectors.Page{}, nil
}

func (*folder) Close() error { return nil }

// startWithFolder returns an app, and a connection to a folder that holds ten orders. The folder wants the key "right".
func startWithFolder(t *testing.T, options servicetest.Options) (user, *folder, service.Connection) {
	t.Helper()
	source := &folder{files: map[string]string{"a.csv": orders(1, 10)}}
	options.Connectors = connectors.Registry{{
		Kind: "folder", Files: true,
		Settings: []connectors.Setting{
			{Key: "host", Label: "Host", Type: connectors.Line, Address: true},
			{Key: "key", Label: "Key", Type: connectors.Line, Secret: true, Required: true},
		},
		Open: func(_ context.Context, values connectors.Values, _ connectors.Environment) (connectors.DataSourceExplorer, error) {
			if values["key"] != "right" {
				return nil, problem.New(problem.Unauthorized, "The folder refused the key.")
			}
			return source, nil
		},
	}}
	u := start(t, options)
	connection, err := u.Service.CreateConnection(t.Context(), u.Admin, service.ConnectionInput{
		Kind: "folder", Name: "Shared", Settings: connectors.Values{"host": "here", "key": "right"},
	})
	require.NoError(t, err)
	return u, source, connection
}

func (u user) syncedTable(connection service.Connection, table string, settings dataset.Sync) service.Draft {
	u.t.Helper()
	return u.edit(u.draft(service.DraftInput{ConnectionID: connection.ID}), func(spec *dataset.Spec) {
		spec.Name, spec.Source.Path, spec.Sync = table, "*.csv", settings
	})
}

func (u user) syncNow(datasetID string) service.Run {
	u.t.Helper()
	run, err := u.Service.SyncNow(u.t.Context(), u.Admin, datasetID)
	require.NoError(u.t, err)
	return run
}
