package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"regexp"
	"slices"
	"strconv"

	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/formats"
	"decant/problem"
)

const metadataFolder = "metadata/"

// metadataName matches v12.metadata.json, as a table without a catalog has, and a catalog's 00012-UUID.metadata.json.
var metadataName = regexp.MustCompile(`^(?:v(\d{1,18})|(\d{1,18})-[^/]+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// metadataNumber returns -1 for any other file.
func metadataNumber(object objectstore.Object) int64 {
	match := metadataName.FindStringSubmatch(lake.Base(object.Key))
	if match == nil {
		return -1
	}
	number, _ := strconv.ParseInt(match[1]+match[2], 10, 64) // It is up to 18 digits.
	return number
}

func isTable(ctx context.Context, storage lake.Storage, folder lake.Location) (found bool, err error) {
	// The first prefix skips the manifests, which sort before it.
	for _, start := range []string{"v", ""} {
		query := objectstore.Query{Bucket: folder.Bucket, Prefix: folder.Key + metadataFolder + start, Shallow: true}
		err = storage.Walk(ctx, query, func(page objectstore.Listing) bool {
			found = slices.ContainsFunc(page.Objects, func(object objectstore.Object) bool { return metadataNumber(object) >= 0 })
			return !found
		})
		if found || err != nil {
			break
		}
	}
	return found, err
}

// folderTable is a table whose current metadata is taken to be the file with the highest number.
type folderTable struct {
	storage lake.Storage
	folder  lake.Location
}

// Read also takes the name of a metadata file for a version.
func (f folderTable) Read(ctx context.Context, version string) (lake.State, error) {
	load := f.latest
	if file := version; metadataName.MatchString(file) {
		version, load = "", func(ctx context.Context) (table, error) {
			object, err := f.storage.Find(ctx, f.folder.Join(metadataFolder+file))
			if err != nil {
				return table{}, err
			}
			return f.load(ctx, object)
		}
	}
	t, err := load(ctx)
	if err != nil {
		return lake.State{}, err
	}
	return t.Read(ctx, version)
}

func (f folderTable) Versions(ctx context.Context) ([]lake.Version, error) {
	t, err := f.latest(ctx)
	if err != nil {
		return nil, err
	}
	return t.Versions(ctx)
}

func (f folderTable) latest(ctx context.Context) (table, error) {
	objects, err := f.storage.List(ctx, f.folder.Join(metadataFolder), "")
	if err != nil {
		return table{}, err
	}
	var highest, rival, newest objectstore.Object
	for _, object := range objects {
		switch number, best := metadataNumber(object), metadataNumber(highest); {
		case number < 0:
			continue
		case number > best:
			highest, rival = object, objectstore.Object{}
		case number == best:
			rival = object
		}
		if newest.Key == "" || !object.Modified.Before(newest.Modified) {
			newest = object
		}
	}
	switch {
	case highest.Key == "":
		return table{}, problem.New(problem.NotFound, "%s is no Iceberg table: it has no metadata file. Choose the table's own folder.", f.storage.Name(f.folder)).At("path")
	case rival.Key != "":
		return table{}, ambiguous(highest, rival)
	}
	t, err := f.load(ctx, highest)
	if err != nil || !newest.Modified.After(highest.Modified) {
		return t, err
	}
	// A table that was dropped leaves its files, and a new one in its place counts from the start.
	other, err := f.load(ctx, newest)
	if err == nil && other.UUID != t.UUID {
		err = ambiguous(highest, newest)
	}
	return t, err
}

func ambiguous(one, other objectstore.Object) error {
	return problem.New(problem.Conflict, "Only the table's catalog knows whether %s or %s is its current metadata. "+
		"Connect through the catalog, or add @ and the right file's name to the path.", lake.Base(one.Key), lake.Base(other.Key)).At("path")
}

func (f folderTable) load(ctx context.Context, object objectstore.Object) (table, error) {
	t := table{storage: f.storage, name: f.storage.File(object).Name, folder: f.folder}
	text, err := f.storage.ReadAll(ctx, object)
	if err != nil {
		return t, err
	}
	if bytes.HasPrefix(text, []byte("\x1f\x8b")) {
		var expanded io.Reader
		if expanded, err = gzip.NewReader(bytes.NewReader(text)); err == nil {
			text, err = io.ReadAll(io.LimitReader(expanded, formats.MaxBlockBytes))
		}
	}
	if err == nil {
		err = decodeDocument(text, &t.metadata)
	}
	if err != nil {
		return t, lake.Damaged(t.name, err)
	}
	return t, nil
}
