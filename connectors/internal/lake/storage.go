package lake

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/formats"
	"decant/problem"
	"decant/wording"
)

// Location is a key in a store, or a folder: a prefix that is empty or ends in a slash.
type Location struct{ Bucket, Key string }

// Join returns what is at a relative path in a folder.
func (l Location) Join(relative string) Location { return Location{l.Bucket, l.Key + relative} }

// Base returns the last name in a key.
func Base(key string) string { return path.Base(key) }

// Storage is the store that holds a table.
type Storage struct {
	objectstore.Source
	// Account is Azure's storage account.
	Account string
}

// Name returns the address of a location.
func (s Storage) Name(l Location) string { return objectstore.Address(s.Scheme, l.Bucket, l.Key) }

// Resolve finds an absolute address from a table's log, in any spelling that Hadoop has for the store.
func (s Storage) Resolve(address string) (Location, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, key, _ := strings.Cut(rest, "/")
	bucket, host, hasHost := strings.Cut(authority, "@")
	account, _, _ := strings.Cut(host, ".")
	spellings := map[string][]string{"s3": {"s3", "s3a", "s3n"}, "gs": {"gs"}, "az": {"az", "abfs", "abfss", "wasb", "wasbs"}}[s.Scheme]
	if _, _, err := objectstore.SplitPath(s.Scheme, bucket); err != nil || !slices.Contains(spellings, strings.ToLower(scheme)) || hasHost && !strings.EqualFold(account, s.Account) {
		return Location{}, problem.New(problem.BadInput, "The table refers to %s, which is not in this connection's store. "+
			"Use a connection to the store that holds all of the table's files.", wording.Clip(address, 300)).At("path")
	}
	return Location{bucket, key}, nil
}

// List returns the objects directly in a folder. A store may leave out those up to the name after.
func (s Storage) List(ctx context.Context, folder Location, after string) ([]objectstore.Object, error) {
	query := objectstore.Query{Bucket: folder.Bucket, Prefix: folder.Key, Shallow: true}
	if after != "" {
		query.After = folder.Key + after
	}
	var objects []objectstore.Object
	err := s.Walk(ctx, query, func(page objectstore.Listing) bool {
		objects = append(objects, page.Objects...)
		return len(objects) <= MaxFiles
	})
	if len(objects) > MaxFiles {
		return nil, problem.New(problem.Limit, "%s has more than %s files. Expire the table's old versions.", s.Name(folder), wording.Number(MaxFiles)).At("path")
	}
	return objects, err
}

// Holds reports whether a folder has anything in it.
func (s Storage) Holds(ctx context.Context, folder Location) (found bool, err error) {
	err = s.Walk(ctx, objectstore.Query{Bucket: folder.Bucket, Prefix: folder.Key, Shallow: true, Limit: 2}, func(page objectstore.Listing) bool {
		found = len(page.Objects)+len(page.Folders) > 0
		return !found
	})
	return found, err
}

// Find looks up a file that the log names.
func (s Storage) Find(ctx context.Context, l Location) (objectstore.Object, error) {
	object, err := s.Stat(ctx, l.Bucket, l.Key)
	if problem.CodeOf(err) == problem.NotFound {
		return object, s.Missing(l)
	}
	return object, err
}

// Missing is the error for a file that a version needs.
func (s Storage) Missing(l Location) error {
	return problem.New(problem.NotFound, "%s belongs to this version of the table, but is gone. "+
		"If old versions were cleaned up, choose a later one.", s.Name(l)).At("path")
}

// Open opens a file that the log names.
func (s Storage) Open(ctx context.Context, l Location) (connectors.Content, error) {
	object, err := s.Find(ctx, l)
	if err != nil {
		return nil, err
	}
	return s.File(object).Open(ctx)
}

// ReadAll returns the whole of an object.
func (s Storage) ReadAll(ctx context.Context, object objectstore.Object) ([]byte, error) {
	return s.ReadRange(ctx, object, 0, object.Size)
}

// ReadRange returns a part of an object.
func (s Storage) ReadRange(ctx context.Context, object objectstore.Object, offset, length int64) ([]byte, error) {
	file := s.File(object)
	if offset < 0 || length < 0 || offset > object.Size || length > object.Size-offset {
		return nil, Damaged(file.Name, io.ErrUnexpectedEOF)
	}
	if length > formats.MaxBlockBytes {
		return nil, problem.New(problem.Limit, "%s is larger than %d MiB. Expire the table's old versions, or compact it.", file.Name, formats.MaxBlockBytes>>20)
	}
	content, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data := make([]byte, length)
	_, err = io.ReadFull(io.NewSectionReader(content, offset, length), data)
	return data, err
}
