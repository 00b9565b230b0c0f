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

// Reopen implements connectors.Reopener. A handle is the file's Version, a space, and the path of the table's version.
func (e *Explorer) Reopen(name, handle string, size int64) connectors.File {
	version, path, _ := strings.Cut(handle, " ")
	return connectors.File{
		Name: name, Version: version, Handle: handle, Size: size,
		Open: func(ctx context.Context) (connectors.Content, error) {
			file, err := e.findAgain(ctx, path, name, version)
			if err != nil {
				return nil, err
			}
			return file.Open(ctx)
		},
		Decode: func(ctx context.Context, content formats.File) (formats.Reader, error) {
			file, err := e.findAgain(ctx, path, name, version)
			if err != nil {
				return nil, err
			}
			return file.Decode(ctx, content)
		},
	}
}

// findAgain also looks in the latest version, because Iceberg can change that one's schema without making another.
func (e *Explorer) findAgain(ctx context.Context, path, name, version string) (connectors.File, error) {
	kept := &e.reopened
	kept.mutex.Lock()
	defer kept.mutex.Unlock()
	if kept.snapshots == nil {
		kept.snapshots = map[string]connectors.Snapshot{}
	}
	latest, _ := connectors.SplitVersion(path)
	for _, path := range []string{path, latest} {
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
