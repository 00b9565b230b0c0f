package lake

import (
	"context"
	"slices"
	"strings"
	"sync"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/formats"
)

// reopened keeps the snapshots that Reopen has read, by path, since the files of a run all come from one.
type reopened struct {
	mutex     sync.Mutex
	snapshots map[string]connectors.Snapshot
}

// Reopen implements connectors.Reopener. A handle is the file's Version, the table's version and the selection's path, with spaces between.
func (e *Explorer) Reopen(name, handle string, size int64) connectors.File {
	version, rest, _ := strings.Cut(handle, " ")
	tableVersion, selected, _ := strings.Cut(rest, " ")
	table, _ := connectors.SplitVersion(selected)
	// The selection comes first, because an Iceberg table can have a newer schema than its snapshot. If the table has
	// moved on meanwhile, the version that was listed still has the file.
	paths := []string{selected, table + "@" + tableVersion}
	return connectors.File{
		Name: name, Version: version, Handle: handle, Size: size,
		Open: func(ctx context.Context) (connectors.Content, error) {
			file, err := e.findAgain(ctx, paths, name, version)
			if err != nil {
				return nil, err
			}
			return file.Open(ctx)
		},
		Decode: func(ctx context.Context, content formats.File) (formats.Reader, error) {
			file, err := e.findAgain(ctx, paths, name, version)
			if err != nil {
				return nil, err
			}
			return file.Decode(ctx, content)
		},
	}
}

func (e *Explorer) findAgain(ctx context.Context, paths []string, name, version string) (connectors.File, error) {
	kept := &e.reopened
	kept.mutex.Lock()
	defer kept.mutex.Unlock()
	if kept.snapshots == nil {
		kept.snapshots = map[string]connectors.Snapshot{}
	}
	for _, path := range paths {
		snapshot, known := kept.snapshots[path]
		if !known {
			var err error
			if snapshot, err = e.Snapshot(ctx, connectors.Selection{Path: path}); err != nil {
				return connectors.File{}, err
			}
			kept.snapshots[path] = snapshot
		}
		i, found := slices.BinarySearchFunc(snapshot.Files, name, func(file connectors.File, name string) int { return strings.Compare(file.Name, name) })
		if found && snapshot.Files[i].Version == version {
			return snapshot.Files[i], nil
		}
	}
	return connectors.File{}, objectstore.Changed(name)
}
