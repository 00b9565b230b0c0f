package objectstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"decant/connectors"
)

const explorePageSize = 200

// Source explores a Store. It implements connectors.FileSource, and DataSourceExplorer but for Test and Close.
type Source struct {
	Store Store
	// Scheme starts the names of files, as in s3://bucket/key.
	Scheme string
	// Home, if set, is the path of a bucket or folder that stands in for the list of buckets.
	Home    string
	Backoff connectors.Backoff
}

func (s Source) name(bucket, key string) string { return Address(s.Scheme, bucket, key) }

func (s Source) list(ctx context.Context, query Query) (listing Listing, err error) {
	err = s.Backoff.Retry(ctx, func() error {
		listing, err = s.Store.List(ctx, query)
		return err
	})
	return listing, err
}

// Explore lists the buckets at the root, and elsewhere one folder. The paths that it returns have their wildcard
// characters escaped, so each selects just what it shows.
func (s Source) Explore(ctx context.Context, path, pageToken string) (connectors.Page, error) {
	if path == "" {
		return s.exploreRoot(ctx, pageToken)
	}
	bucket, rest, err := SplitPath(s.Scheme, path)
	if err != nil {
		return connectors.Page{}, err
	}
	prefix := asFolder(unescape(rest))
	listing, err := s.list(ctx, Query{Bucket: bucket, Prefix: prefix, Shallow: true, Token: pageToken, Limit: explorePageSize})
	if err != nil {
		return connectors.Page{}, err
	}
	page := connectors.Page{Nodes: []connectors.Node{}, NextToken: listing.NextToken}
	for _, folder := range listing.Folders {
		name := strings.TrimSuffix(strings.TrimPrefix(folder, prefix), "/")
		page.Nodes = append(page.Nodes, folderNode(cmp.Or(name, "/"), bucket+"/"+escape(folder), "folder"))
	}
	for _, object := range listing.Objects {
		if isMarker(object.Key) {
			continue
		}
		node := connectors.Node{
			Name: strings.TrimPrefix(object.Key, prefix), Path: bucket + "/" + escape(object.Key), Kind: "file",
			Selectable: !object.Archived, Bytes: &object.Size, Modified: object.Modified,
		}
		if object.Archived {
			node.Kind = "archived file"
		}
		page.Nodes = append(page.Nodes, node)
	}
	slices.SortFunc(page.Nodes, func(a, b connectors.Node) int { return strings.Compare(a.Path, b.Path) })
	return page, nil
}

func (s Source) exploreRoot(ctx context.Context, pageToken string) (connectors.Page, error) {
	if s.Home != "" {
		bucket, rest, err := SplitPath(s.Scheme, s.Home)
		if err != nil {
			return connectors.Page{}, err
		}
		path, kind := bucket+"/"+asFolder(rest), "folder"
		if rest == "" {
			kind = "bucket"
		}
		return connectors.Page{Nodes: []connectors.Node{folderNode(strings.TrimSuffix(path, "/"), path, kind)}}, nil
	}
	page := connectors.Page{Nodes: []connectors.Node{}}
	err := s.Backoff.Retry(ctx, func() error {
		listing, err := s.Store.Buckets(ctx, pageToken)
		for _, bucket := range listing.Folders {
			page.Nodes = append(page.Nodes, folderNode(bucket, bucket+"/", "bucket"))
		}
		page.NextToken = listing.NextToken
		return err
	})
	return page, err
}

func folderNode(name, path, kind string) connectors.Node {
	return connectors.Node{Name: name, Path: path, Kind: kind, Explorable: true, Selectable: true}
}

func asFolder(prefix string) string {
	if prefix == "" || strings.HasSuffix(prefix, "/") {
		return prefix
	}
	return prefix + "/"
}
