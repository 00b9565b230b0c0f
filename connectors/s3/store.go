package s3

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"decant/connectors"
	"decant/connectors/internal/amazon"
	"decant/connectors/objectstore"
	"decant/problem"
)

const (
	bucketPageSize = 1000
	// listTime bounds a reply that is read whole, in case it stalls halfway.
	listTime = time.Minute
	// untagged starts the version of an object that has no ETag.
	untagged = "size-time:"
)

// store implements objectstore.Store.
type store struct {
	api         *awss3.Client
	credentials aws.CredentialsProvider
	values      connectors.Values
	// regions has the region of each bucket that turned out to be elsewhere.
	regions sync.Map
}

func (s *store) region(bucket string) string {
	if region, ok := s.regions.Load(bucket); ok {
		return region.(string)
	}
	return s.values[keyRegion]
}

// send makes a request in the bucket's region, and again if the reply names another.
func (s *store) send(ctx context.Context, what request, call func(inRegion func(*awss3.Options)) error) error {
	var signer aws.Credentials
	if what.anonymous = s.credentials == nil; !what.anonymous {
		var err error
		if signer, err = amazon.Signer(ctx, s.credentials); err != nil {
			return err
		}
	}
	region := s.region(what.bucket)
	inRegion := func(o *awss3.Options) { o.Region = region }
	err := call(inRegion)
	if other := replyTo(err).region; other != "" && other != region {
		region = other
		s.regions.Store(what.bucket, region)
		err = call(inRegion)
	}
	if err != nil {
		return explain(err, what, amazon.Scrubber(s.values, signer))
	}
	return nil
}

func (s *store) Buckets(ctx context.Context, token string) (objectstore.Listing, error) {
	if s.credentials == nil {
		return objectstore.Listing{}, objectstore.Fault(problem.Forbidden, "Public buckets cannot be listed.", "Enter the bucket's name in the connection.", nil)
	}
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	var out *awss3.ListBucketsOutput
	err := s.send(ctx, request{action: objectstore.ListBuckets, target: "the list of buckets"}, func(inRegion func(*awss3.Options)) (err error) {
		out, err = s.api.ListBuckets(ctx, &awss3.ListBucketsInput{ContinuationToken: connectors.Optional(token), MaxBuckets: aws.Int32(bucketPageSize)}, inRegion)
		return err
	})
	if err != nil {
		return objectstore.Listing{}, err
	}
	if out.Buckets == nil && out.Owner == nil {
		return objectstore.Listing{}, notS3()
	}
	listing := objectstore.Listing{NextToken: aws.ToString(out.ContinuationToken)}
	for _, bucket := range out.Buckets {
		listing.Folders = append(listing.Folders, aws.ToString(bucket.Name))
	}
	return listing, nil
}

func (s *store) List(ctx context.Context, query objectstore.Query) (objectstore.Listing, error) {
	input := &awss3.ListObjectsV2Input{
		Bucket: &query.Bucket, Prefix: &query.Prefix, MaxKeys: aws.Int32(int32(query.Limit)),
		ContinuationToken: connectors.Optional(query.Token), StartAfter: connectors.Optional(query.After),
		// XML cannot carry every character that a key can.
		EncodingType:             types.EncodingTypeUrl,
		OptionalObjectAttributes: []types.OptionalObjectAttributes{types.OptionalObjectAttributesRestoreStatus},
	}
	if query.Shallow {
		input.Delimiter = new("/")
	}
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	var out *awss3.ListObjectsV2Output
	what := request{action: objectstore.ListObjects, bucket: query.Bucket, target: objectstore.Address(Kind, query.Bucket, query.Prefix)}
	err := s.send(ctx, what, func(inRegion func(*awss3.Options)) (err error) {
		out, err = s.api.ListObjectsV2(ctx, input, inRegion)
		return err
	})
	if err != nil {
		return objectstore.Listing{}, err
	}
	return listingOf(query.Bucket, out)
}

// listingOf refuses whatever might pass for a shorter listing than the true one.
func listingOf(bucket string, out *awss3.ListObjectsV2Output) (objectstore.Listing, error) {
	var listing objectstore.Listing
	if out.IsTruncated == nil && out.Name == nil {
		return listing, notS3()
	}
	if out.IsTruncated == nil || *out.IsTruncated {
		listing.NextToken = aws.ToString(out.NextContinuationToken)
	}
	if aws.ToBool(out.IsTruncated) && listing.NextToken == "" {
		return listing, objectstore.Fault(problem.Invalid, "The store cut its listing short and gave no way to go on.", "Use a store that supports ListObjectsV2.", nil)
	}
	decode := func(key *string) string {
		if decoded, err := url.QueryUnescape(aws.ToString(key)); err == nil && out.EncodingType == types.EncodingTypeUrl {
			return decoded
		}
		return aws.ToString(key)
	}
	for _, folder := range out.CommonPrefixes {
		listing.Folders = append(listing.Folders, decode(folder.Prefix))
	}
	for _, entry := range out.Contents {
		object := newObject(bucket, decode(entry.Key), entry.ETag, entry.Size, entry.LastModified)
		cold := entry.StorageClass == types.ObjectStorageClassGlacier || entry.StorageClass == types.ObjectStorageClassDeepArchive
		object.Archived = cold && (entry.RestoreStatus == nil || entry.RestoreStatus.RestoreExpiryDate == nil)
		listing.Objects = append(listing.Objects, object)
	}
	return listing, nil
}

func newObject(bucket, key string, etag *string, size *int64, modified *time.Time) objectstore.Object {
	object := objectstore.Object{Bucket: bucket, Key: key, Version: bareETag(etag), Size: aws.ToInt64(size), Modified: aws.ToTime(modified)}
	if object.Version == "" {
		object.Version = fmt.Sprintf("%s%d-%d", untagged, object.Size, object.Modified.Unix())
	}
	return object
}

func bareETag(etag *string) string {
	return strings.Trim(strings.TrimPrefix(aws.ToString(etag), "W/"), `"`)
}

func (s *store) Stat(ctx context.Context, bucket, key string) (objectstore.Object, error) {
	var out *awss3.HeadObjectOutput
	err := s.send(ctx, request{action: objectstore.StatObject, bucket: bucket, target: objectstore.Address(Kind, bucket, key)}, func(inRegion func(*awss3.Options)) (err error) {
		out, err = s.api.HeadObject(ctx, &awss3.HeadObjectInput{Bucket: &bucket, Key: &key}, inRegion)
		return err
	})
	if err != nil {
		return objectstore.Object{}, err
	}
	return newObject(bucket, key, out.ETag, out.ContentLength, out.LastModified), nil
}

func (s *store) Get(ctx context.Context, object objectstore.Object, offset, length int64) (io.ReadCloser, error) {
	input := &awss3.GetObjectInput{Bucket: &object.Bucket, Key: &object.Key, Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))}
	if !strings.HasPrefix(object.Version, untagged) {
		input.IfMatch = new(`"` + object.Version + `"`)
	}
	var out *awss3.GetObjectOutput
	what := request{action: objectstore.GetObject, bucket: object.Bucket, target: objectstore.Address(Kind, object.Bucket, object.Key)}
	err := s.send(ctx, what, func(inRegion func(*awss3.Options)) (err error) {
		out, err = s.api.GetObject(ctx, input, inRegion)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := checkRange(out, object, offset); err != nil {
		_ = out.Body.Close()
		return nil, err
	}
	return out.Body, nil
}

// checkRange does not rely on the store to have heeded If-Match or Range.
func checkRange(out *awss3.GetObjectOutput, object objectstore.Object, offset int64) error {
	name := objectstore.Address(Kind, object.Bucket, object.Key)
	changed := false
	if strings.HasPrefix(object.Version, untagged) {
		changed = out.LastModified != nil && out.LastModified.Unix() != object.Modified.Unix()
	} else if etag := bareETag(out.ETag); etag != "" {
		changed = etag != object.Version
	}
	if changed {
		return objectstore.Changed(name)
	}
	return objectstore.CheckRange(name, object, offset, aws.ToString(out.ContentRange), *cmp.Or(out.ContentLength, new(int64(-1))))
}
