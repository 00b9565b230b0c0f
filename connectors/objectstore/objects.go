package objectstore

import (
	"context"

	"decant/problem"
)

// Holder is the explorer of a connector for a Store, on which a source of another kind can build.
type Holder interface{ Objects() Source }

// Objects implements Holder.
func (s Source) Objects() Source { return s }

// SplitFolder parts a folder's path, as Explore gives it, into the bucket and the prefix of its keys.
func (s Source) SplitFolder(path string) (bucket, prefix string, err error) {
	bucket, rest, err := SplitPath(s.Scheme, path)
	return bucket, asFolder(unescape(rest)), err
}

// Stat describes one object, trying again while the store is busy.
func (s Source) Stat(ctx context.Context, bucket, key string) (object Object, err error) {
	err = s.Backoff.Retry(ctx, func() error {
		object, err = s.Store.Stat(ctx, bucket, key)
		return err
	})
	return object, err
}

// Walk shows visit each page of a query, hidden keys included, until it returns false.
func (s Source) Walk(ctx context.Context, query Query, visit func(Listing) bool) error {
	if query.Limit == 0 {
		query.Limit = listPageSize
	}
	for {
		listing, err := s.list(ctx, query)
		if err != nil || !visit(listing) || listing.NextToken == "" {
			return err
		}
		if listing.NextToken == query.Token {
			return s.samePage(query.Bucket, query.Prefix)
		}
		query.Token, query.After = listing.NextToken, ""
	}
}

func (s Source) samePage(bucket, prefix string) error {
	return Fault(problem.Unavailable, "The store gives the same page of "+s.name(bucket, prefix)+" again and again.",
		"Check for a cache or proxy in front of it.", nil)
}
