package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/formats"
)

// action is a line of a commit, or a row of a checkpoint. The actions that are left out do not concern a reader.
type action struct {
	Add      fileAction `json:"add"`
	Remove   fileAction `json:"remove"`
	Sidecar  fileAction `json:"sidecar"`
	Metadata metadata   `json:"metaData"`
	Protocol protocol   `json:"protocol"`
}

type fileAction struct {
	Path            string            `json:"path"`
	Size            int64             `json:"size"`
	PartitionValues map[string]string `json:"partitionValues"`
	Stats           rowCount          `json:"stats"`
	Vector          vector            `json:"deletionVector"`
}

// rowCount keeps only the count of a file's statistics.
type rowCount struct {
	rows  int64
	known bool
}

func (c *rowCount) UnmarshalJSON(text []byte) error {
	count := gjson.Get(gjson.ParseBytes(text).Str, "numRecords")
	c.rows, c.known = count.Int(), count.Type == gjson.Number
	return nil
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

type protocol struct {
	ReaderVersion  int      `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

// logicalFile is what an add and its remove have in common.
type logicalFile struct {
	location lake.Location
	vector   string
}

// replayed is what the actions so far leave.
type replayed struct {
	metadata metadata
	protocol protocol
	files    map[logicalFile]fileAction
}

func (t table) replay(ctx context.Context, s segment) (*replayed, error) {
	r := &replayed{files: map[logicalFile]fileAction{}}
	for _, part := range s.checkpoint {
		if err := t.readCheckpoint(ctx, r, part, true); err != nil {
			return nil, err
		}
	}
	return r, lake.InOrder(ctx, s.commits, t.readActions, func(_ objectstore.Object, actions []action) error { return t.commit(r, actions) })
}

// commit removes first, because the actions of a commit have no order.
func (t table) commit(r *replayed, actions []action) error {
	for _, a := range actions {
		if a.Remove.Path != "" {
			delete(r.files, t.logical(a.Remove))
		}
	}
	for _, a := range actions {
		if err := t.add(r, a); err != nil {
			return err
		}
	}
	return nil
}

func (t table) add(r *replayed, a action) error {
	if a.Metadata.Schema != "" {
		r.metadata = a.Metadata
	}
	if a.Protocol.ReaderVersion != 0 {
		r.protocol = a.Protocol
	}
	if a.Add.Path != "" {
		if r.files[t.logical(a.Add)] = a.Add; len(r.files) > lake.MaxFiles {
			return lake.TooManyFiles()
		}
	}
	return nil
}

// logical goes by the location, which two spellings may share. A file in another store matters only if it is still live at the end.
func (t table) logical(file fileAction) logicalFile {
	location, err := t.locate(t.folder, file.Path)
	if err != nil {
		location = lake.Location{Key: file.Path}
	}
	return logicalFile{location, file.Vector.id()}
}

var absolute = regexp.MustCompile(`^(/|[A-Za-z][A-Za-z0-9+.-]*:/)`)

// locate takes a URI that is absolute, or relative to a folder.
func (t table) locate(folder lake.Location, uri string) (lake.Location, error) {
	path, err := url.PathUnescape(uri)
	if err != nil {
		return lake.Location{}, err
	}
	if absolute.MatchString(uri) {
		return t.storage.Resolve(path)
	}
	return folder.Join(path), nil
}

func (t table) readActions(ctx context.Context, object objectstore.Object) ([]action, error) {
	text, err := t.storage.ReadAll(ctx, object)
	if err != nil {
		return nil, err
	}
	actions, err := parseActions(text)
	if err != nil {
		return nil, lake.Damaged(t.storage.File(object).Name, err)
	}
	return actions, nil
}

func parseActions(text []byte) ([]action, error) {
	var actions []action
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var a action
		if err := decoder.Decode(&a); errors.Is(err, io.EOF) {
			return actions, nil
		} else if err != nil {
			return nil, err
		}
		if a.Add.Path+a.Remove.Path+a.Sidecar.Path+a.Metadata.Schema == "" && a.Protocol.ReaderVersion == 0 {
			continue
		}
		// A commit may replace every file.
		if actions = append(actions, a); len(actions) > 2*lake.MaxFiles {
			return nil, lake.TooManyFiles()
		}
	}
}

// readCheckpoint passes over its removes, which only tell a vacuum what to delete.
func (t table) readCheckpoint(ctx context.Context, r *replayed, object objectstore.Object, hasSidecars bool) error {
	visit := func(a action) error {
		if a.Sidecar.Path == "" || !hasSidecars {
			return t.add(r, a)
		}
		// Sidecars are always in this folder, however a writer spells their paths.
		location, err := t.locate(t.folder.Join(logFolder+"_sidecars/"), lake.Base(a.Sidecar.Path))
		if err != nil {
			return lake.Damaged(t.storage.File(object).Name, err)
		}
		sidecar, err := t.storage.Find(ctx, location)
		if err != nil {
			return err
		}
		return t.readCheckpoint(ctx, r, sidecar, false)
	}
	if !strings.HasSuffix(object.Key, ".json") {
		return lake.EachRecord(ctx, t.storage, object, formats.Parquet, visit)
	}
	actions, err := t.readActions(ctx, object)
	for i := 0; i < len(actions) && err == nil; i++ {
		err = visit(actions[i])
	}
	return err
}
