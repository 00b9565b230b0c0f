package gcs

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"google.golang.org/api/googleapi"
	storage "google.golang.org/api/storage/v1"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
)

const (
	// listTime bounds a reply that is read whole, in case it stalls halfway.
	listTime     = time.Minute
	objectFields = "name,generation,size,updated"
)

// store implements objectstore.Store. An object's version is its generation.
type store struct {
	api       *storage.Service
	values    connectors.Values
	anonymous bool
	scrub     connectors.Scrubber
}

// options adds those of the query parameters, given as names and values, that are not empty.
func (s *store) options(parameters ...string) []googleapi.CallOption {
	parameters = append(parameters, "userProject", s.values[keyPayer])
	var options []googleapi.CallOption
	for i := 0; i < len(parameters); i += 2 {
		if parameters[i+1] != "" {
			options = append(options, googleapi.QueryParameter(parameters[i], parameters[i+1]))
		}
	}
	return options
}

func (s *store) Buckets(ctx context.Context, token string) (objectstore.Listing, error) {
	if s.anonymous || s.values[keyProject] == "" {
		return objectstore.Listing{}, objectstore.Fault(problem.Invalid, "Buckets can be listed only in a project, and with credentials.",
			"Enter a bucket or a project in the connection.", nil)
	}
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	page, err := s.api.Buckets.List(s.values[keyProject]).Fields("kind,nextPageToken,items/name").Context(ctx).Do(s.options("pageToken", token)...)
	if err != nil {
		return objectstore.Listing{}, s.explain(err, objectstore.ListBuckets, "the buckets of project "+s.values[keyProject])
	}
	if page.Kind != "storage#buckets" {
		return objectstore.Listing{}, notStorage()
	}
	listing := objectstore.Listing{NextToken: page.NextPageToken}
	for _, bucket := range page.Items {
		listing.Folders = append(listing.Folders, bucket.Name)
	}
	return listing, nil
}

func (s *store) List(ctx context.Context, query objectstore.Query) (objectstore.Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	call := s.api.Objects.List(query.Bucket).MaxResults(int64(query.Limit)).Fields("kind,nextPageToken,prefixes,items(" + objectFields + ")")
	if query.Shallow {
		call.Delimiter("/")
	}
	// After is ignored: a page token holds only with the startOffset that it came from, which later queries lack.
	page, err := call.Context(ctx).Do(s.options("prefix", query.Prefix, "pageToken", query.Token)...)
	if err != nil {
		return objectstore.Listing{}, s.explain(err, objectstore.ListObjects, objectstore.Address(scheme, query.Bucket, query.Prefix))
	}
	// Any other JSON would pass for an empty bucket.
	if page.Kind != "storage#objects" {
		return objectstore.Listing{}, notStorage()
	}
	listing := objectstore.Listing{Folders: page.Prefixes, NextToken: page.NextPageToken}
	for _, item := range page.Items {
		listing.Objects = append(listing.Objects, objectOf(query.Bucket, item))
	}
	return listing, nil
}

func objectOf(bucket string, item *storage.Object) objectstore.Object {
	modified, _ := time.Parse(time.RFC3339, item.Updated) // It is only shown.
	return objectstore.Object{Bucket: bucket, Key: item.Name, Version: strconv.FormatInt(item.Generation, 10), Size: int64(item.Size), Modified: modified}
}

func (s *store) Stat(ctx context.Context, bucket, key string) (objectstore.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	item, err := s.api.Objects.Get(bucket, key).Fields(objectFields).Context(ctx).Do(s.options()...)
	if err != nil {
		return objectstore.Object{}, s.explain(err, objectstore.StatObject, objectstore.Address(scheme, bucket, key))
	}
	if item.Name != key {
		return objectstore.Object{}, notStorage()
	}
	return objectOf(bucket, item), nil
}

func (s *store) Get(ctx context.Context, object objectstore.Object, offset, length int64) (io.ReadCloser, error) {
	name := objectstore.Address(scheme, object.Bucket, object.Key)
	call := s.api.Objects.Get(object.Bucket, object.Key).Context(ctx)
	call.Header().Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	reply, err := call.Download(s.options("ifGenerationMatch", object.Version)...)
	if err != nil {
		return nil, s.explain(err, objectstore.GetObject, name)
	}
	err = objectstore.CheckRange(name, object, offset, reply.Header.Get("Content-Range"), reply.ContentLength)
	if generation := reply.Header.Get("X-Goog-Generation"); generation != "" && generation != object.Version {
		err = objectstore.Changed(name)
	}
	if err != nil {
		_ = reply.Body.Close()
		return nil, err
	}
	return reply.Body, nil
}

// asStored accepts gzip for downloads, which Google's library will not let a call do. Otherwise an object with
// Content-Encoding: gzip is sent unpacked, and whole.
type asStored struct{ next http.RoundTripper }

func (t asStored) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Range") != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	return t.next.RoundTrip(request)
}
