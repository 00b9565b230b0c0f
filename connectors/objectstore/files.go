package objectstore

import (
	"context"
	"errors"
	"iter"
	"slices"
	"unicode/utf8"

	"decant/connectors"
	"decant/problem"
)

const (
	listPageSize = 1000
	// samplePages bounds the search for a first match.
	samplePages = 100
)

var (
	errEnough        = errors.New("the caller has enough")
	errSearchTooLong = errors.New("no match in the pages searched")
)

// Files implements connectors.FileSource. It holds one page of keys at a time.
func (s Source) Files(ctx context.Context, selection connectors.Selection) iter.Seq2[connectors.File, error] {
	return func(yield func(connectors.File, error) bool) {
		err := s.scan(ctx, selection, func(objects []Object) error {
			for _, object := range objects {
				if !yield(s.file(object), nil) {
					return errEnough
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(connectors.File{}, err)
		}
	}
}

func (s Source) file(object Object) connectors.File {
	name := s.name(object.Bucket, object.Key)
	return connectors.File{
		Name: name, Version: object.Version, Size: object.Size, Modified: object.Modified, Archived: object.Archived,
		Open: func(ctx context.Context) (connectors.Content, error) {
			download := download{store: s.Store, object: object, name: name, backoff: s.Backoff, patience: stallTime}
			return newContent(ctx, object.Size, download.fill), nil
		},
	}
}

// Sample returns the first few files, from the first page of keys that has any with content.
func (s Source) Sample(ctx context.Context, selection connectors.Selection) (connectors.Sample, error) {
	objects, err := s.firstObjects(ctx, selection, samplePages)
	var sample connectors.Sample
	for _, object := range objects {
		sample.Files = append(sample.Files, s.file(object))
	}
	return sample, err
}

// firstObjects returns empty and archived objects only if it finds no others.
func (s Source) firstObjects(ctx context.Context, selection connectors.Selection, pages int) ([]Object, error) {
	var readable, others []Object
	err := s.scan(ctx, selection, func(objects []Object) error {
		for _, object := range objects {
			kept := &readable
			if object.Archived || object.Size == 0 {
				kept = &others
			}
			if len(*kept) < connectors.SampleFiles {
				*kept = append(*kept, object)
			}
		}
		if pages--; len(readable) > 0 || pages == 0 {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return nil, err
	case len(readable) > 0:
		return readable, nil
	case len(others) > 0 || err == nil:
		return others, nil
	}
	return nil, problem.New(problem.Limit,
		"Nothing matches the path among the many keys searched so far. Check the pattern, or name more folders before its first wildcard.").
		At("path").Because(errSearchTooLong)
}

// scan gives visit the selected objects of each page, which may be none.
func (s Source) scan(ctx context.Context, selection connectors.Selection, visit func([]Object) error) error {
	if selection.Query != "" {
		return problem.New(problem.Invalid, "This source has files, so it takes a path and no query.").At("query")
	}
	bucket, pattern, err := SplitPath(s.Scheme, selection.Path)
	if err != nil {
		return err
	}
	selected, err := parseGlob(pattern)
	if err != nil {
		return err
	}
	if key := selected.prefixes[0]; selected.plain && key != asFolder(key) {
		return s.scanKeyOrFolder(ctx, bucket, key, selected, visit)
	}
	for _, prefix := range selected.prefixes {
		if err := s.scanPrefix(ctx, bucket, prefix, selected, visit); err != nil {
			return err
		}
	}
	return nil
}

// scanKeyOrFolder takes "a/b" for the object if that has content. Some tools mark a folder with an empty object.
func (s Source) scanKeyOrFolder(ctx context.Context, bucket, key string, selected *glob, visit func([]Object) error) error {
	listing, err := s.list(ctx, Query{Bucket: bucket, Prefix: key, Shallow: true, Limit: 1})
	if problem.CodeOf(err) == problem.Forbidden {
		// The right to read a key, or to list under "a/b/", does not need the right to list "a/b".
		err = s.Backoff.Retry(ctx, func() error {
			object, err := s.Store.Stat(ctx, bucket, key)
			if code := problem.CodeOf(err); code == problem.Forbidden || code == problem.NotFound {
				return nil
			}
			listing.Objects = []Object{object}
			return err
		})
	}
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(listing.Objects, func(o Object) bool { return o.Key != key })
	if len(named) > 0 && named[0].Size > 0 {
		return visit(named)
	}
	found := false
	err = s.scanPrefix(ctx, bucket, key+"/", selected, func(objects []Object) error {
		found = found || len(objects) > 0
		return visit(objects)
	})
	if err != nil || found {
		return err
	}
	return visit(named)
}

// scanPrefix lists without regard to folders, which takes the fewest requests. When a page ends inside a folder where
// nothing can match, it jumps past that folder.
func (s Source) scanPrefix(ctx context.Context, bucket, prefix string, selected *glob, visit func([]Object) error) error {
	var token, after string
	for jumps := true; ; {
		query := Query{Bucket: bucket, Prefix: prefix, Token: token, Limit: listPageSize}
		if after != "" {
			query.Token, query.After = "", after
		}
		listing, err := s.list(ctx, query)
		if err != nil {
			return err
		}
		if after != "" && (len(listing.Objects) == 0 && listing.NextToken != "" || len(listing.Objects) > 0 && listing.Objects[0].Key <= after) {
			// The store may have started again from the top, so go on by its token.
			jumps, after = false, ""
			continue
		}
		var barren string
		matches := slices.DeleteFunc(listing.Objects, func(object Object) bool {
			var matched bool
			matched, barren = selected.match(object.Key)
			return !matched
		})
		if err := visit(matches); err != nil || listing.NextToken == "" {
			return err
		}
		if listing.NextToken == token {
			return s.samePage(bucket, prefix)
		}
		token, after = listing.NextToken, ""
		if jumps && barren != "" {
			after = barren + string(utf8.MaxRune)
		}
	}
}
