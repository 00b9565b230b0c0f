package azureblob

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
)

// listTime bounds a reply that is read whole, in case it stalls halfway.
const listTime = time.Minute

// store implements objectstore.Store. A bucket is a container, and an object's version is its ETag.
type store struct {
	api   *service.Client
	way   string
	scrub connectors.Scrubber
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (s *store) Buckets(ctx context.Context, token string) (objectstore.Listing, error) {
	if s.way == byNobody {
		return objectstore.Listing{}, objectstore.Fault(problem.Forbidden, "Public containers cannot be listed.", "Enter the container's name in the connection.", nil)
	}
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	page, err := s.api.NewListContainersPager(&service.ListContainersOptions{Marker: connectors.Optional(token)}).NextPage(ctx)
	if err != nil {
		return objectstore.Listing{}, s.explain(err, objectstore.ListBuckets, "the account's containers")
	}
	if page.ServiceEndpoint == nil {
		return objectstore.Listing{}, notBlobs()
	}
	listing := objectstore.Listing{NextToken: orZero(page.NextMarker)}
	for _, item := range page.ContainerItems {
		listing.Folders = append(listing.Folders, orZero(item.Name))
	}
	return listing, nil
}

func (s *store) List(ctx context.Context, query objectstore.Query) (objectstore.Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	blobs, next, err := s.listPage(ctx, query)
	if err != nil {
		return objectstore.Listing{}, s.explain(err, objectstore.ListObjects, objectstore.Address(scheme, query.Bucket, query.Prefix))
	}
	// Any other XML would pass for an empty container.
	if blobs == nil {
		return objectstore.Listing{}, notBlobs()
	}
	listing := objectstore.Listing{NextToken: orZero(next)}
	for _, folder := range blobs.BlobPrefixes {
		listing.Folders = append(listing.Folders, orZero(folder.Name))
	}
	for _, item := range blobs.BlobItems {
		if properties := item.Properties; properties != nil && !isFolder(item.Metadata) {
			listing.Objects = append(listing.Objects, objectstore.Object{
				Bucket: query.Bucket, Key: orZero(item.Name), Version: bareETag(properties.ETag), Size: orZero(properties.ContentLength),
				Modified: orZero(properties.LastModified), Archived: orZero(properties.AccessTier) == blob.AccessTierArchive,
			})
		}
	}
	return listing, nil
}

func (s *store) listPage(ctx context.Context, query objectstore.Query) (*container.BlobHierarchyListSegment, *string, error) {
	client, include := s.api.NewContainerClient(query.Bucket), container.ListBlobsInclude{Metadata: true}
	prefix, marker, limit := connectors.Optional(query.Prefix), connectors.Optional(query.Token), new(int32(query.Limit))
	if query.Shallow {
		page, err := client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Include: include, Prefix: prefix, Marker: marker, MaxResults: limit}).NextPage(ctx)
		return page.Segment, page.NextMarker, err
	}
	page, err := client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Include: include, Prefix: prefix, Marker: marker, MaxResults: limit}).NextPage(ctx)
	if page.Segment == nil {
		return nil, nil, err
	}
	return &container.BlobHierarchyListSegment{BlobItems: page.Segment.BlobItems}, page.NextMarker, err
}

// isFolder recognises the empty blob that stands for a folder in a hierarchical namespace.
func isFolder(metadata map[string]*string) bool {
	for key, value := range metadata {
		if strings.EqualFold(key, "hdi_isfolder") {
			return strings.EqualFold(orZero(value), "true")
		}
	}
	return false
}

// bareETag drops the quotes, which headers have and listings lack.
func bareETag(etag *azcore.ETag) string { return strings.Trim(string(orZero(etag)), `"`) }

func (s *store) Stat(ctx context.Context, bucket, key string) (objectstore.Object, error) {
	reply, err := s.api.NewContainerClient(bucket).NewBlobClient(key).GetProperties(ctx, nil)
	if err != nil {
		return objectstore.Object{}, s.explain(err, objectstore.StatObject, objectstore.Address(scheme, bucket, key))
	}
	return objectstore.Object{
		Bucket: bucket, Key: key, Version: bareETag(reply.ETag), Size: orZero(reply.ContentLength),
		Modified: orZero(reply.LastModified), Archived: orZero(reply.AccessTier) == string(blob.AccessTierArchive),
	}, nil
}

func (s *store) Get(ctx context.Context, object objectstore.Object, offset, length int64) (io.ReadCloser, error) {
	name := objectstore.Address(scheme, object.Bucket, object.Key)
	reply, err := s.api.NewContainerClient(object.Bucket).NewBlobClient(object.Key).DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range:            blob.HTTPRange{Offset: offset, Count: length},
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + object.Version + `"`))}},
	})
	if err != nil {
		return nil, s.explain(err, objectstore.GetObject, name)
	}
	err = objectstore.CheckRange(name, object, offset, orZero(reply.ContentRange), orZero(reply.ContentLength))
	if bareETag(reply.ETag) != object.Version {
		err = objectstore.Changed(name)
	}
	if err != nil {
		_ = reply.Body.Close()
		return nil, err
	}
	return reply.Body, nil
}
