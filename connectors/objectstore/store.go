// Package objectstore turns a few calls to a store of buckets into a source of files: browsing, globs, retries and
// reading ahead. A connector for such a store supplies only a Store.
package objectstore

import (
	"context"
	"errors"
	"io"
	"time"

	"decant/connectors"
	"decant/problem"
)

// Store is a service's API. Each method makes one attempt, and reports a failure as a Fault without secrets:
// Unavailable if it may pass, Unauthorized for a wrong credential, Forbidden for a missing permission.
type Store interface {
	// Buckets lists a page of buckets, as Folders without a slash.
	Buckets(ctx context.Context, token string) (Listing, error)
	// List lists a page of a bucket, in the order of the keys.
	List(ctx context.Context, query Query) (Listing, error)
	// Stat describes one object.
	Stat(ctx context.Context, bucket, key string) (Object, error)
	// Get returns a range of exactly this version of an object, or else a Conflict.
	Get(ctx context.Context, object Object, offset, length int64) (io.ReadCloser, error)
}

// Action is what a request asked of a Store, for the wording of its failure.
type Action int

// The actions. SignIn is the request for credentials that some ways of signing in make first.
const (
	ListBuckets Action = iota
	ListObjects
	StatObject
	GetObject
	SignIn
)

// Address returns the name of a key or prefix, as in s3://bucket/key.
func Address(scheme, bucket, key string) string { return scheme + "://" + bucket + "/" + key }

// Query asks for the keys that start with Prefix.
type Query struct {
	Bucket, Prefix string
	// Shallow gathers the keys that have a further slash into Folders.
	Shallow bool
	// Token is a Listing's NextToken. Without it, After may ask to start past a key; a Store is free to ignore that.
	Token, After string
	Limit        int
}

// Listing is one page. NextToken is empty on the last, and a page before it may be empty.
type Listing struct {
	Objects []Object
	// Folders are whole prefixes that end in a slash.
	Folders   []string
	NextToken string
}

// Object is one version of a key.
type Object struct {
	Bucket, Key string
	// Version changes whenever the content does.
	Version  string
	Size     int64
	Modified time.Time
	Archived bool
}

// Fault returns an error that says what happened and what to do, which a staged test shows apart. The cause may be nil.
func Fault(code problem.Code, detail, remedy string, cause error) error {
	return problem.New(code, "%s %s", detail, remedy).Because(&advice{detail, remedy, cause})
}

type advice struct {
	detail, remedy string
	cause          error
}

func (a *advice) Unwrap() error { return a.cause }

func (a *advice) Error() string {
	if a.cause != nil {
		return a.cause.Error()
	}
	return a.detail
}

func failure(err error) connectors.Check {
	if a, ok := errors.AsType[*advice](err); ok {
		return connectors.Fail(a.detail, a.remedy)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return connectors.Fail("The store did not answer in time.", "Check its address and its health, and run the test again.")
	}
	return connectors.Fail(err.Error(), "Correct that, and run the test again.")
}

// Changed returns the Conflict for an object that is no longer the version that was listed.
func Changed(name string) error {
	return Fault(problem.Conflict, name+" was changed or deleted after it was listed.", "Run the load again once it has stopped changing.", nil)
}
