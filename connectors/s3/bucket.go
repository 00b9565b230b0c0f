package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"time"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/filestore"
	"decant/problem"
)

const (
	// A file larger than one piece goes up in several, of which S3 takes 10,000.
	pieceBytes     = 16 << 20
	mostPieces     = 10_000
	parallelWrites = 4
	// writeTime bounds one request, in case it stalls.
	writeTime = 5 * time.Minute
)

// BucketSettings say where Decant's own files lie. Without keys, the machine's own AWS identity signs in.
type BucketSettings struct {
	// URL is s3://bucket or s3://bucket/folder.
	URL, Endpoint, Region string
	KeyID, Secret         string
}

// Bucket is a filestore.Backend.
type Bucket struct {
	explorer     *explorer
	name, prefix string
}

// OpenBucket returns the backend once it has written, read, listed and removed a file there.
func OpenBucket(ctx context.Context, settings BucketSettings) (*Bucket, error) {
	name, folder, err := objectstore.SplitPath(Kind, settings.URL)
	if err != nil || !strings.HasPrefix(settings.URL, Kind+"://") {
		return nil, problem.New(problem.Usage, "The file store must be written as s3://bucket or s3://bucket/folder.")
	}
	values := connectors.Values{keyAuth: byAmbient, keyEndpoint: settings.Endpoint, keyRegion: settings.Region}
	if settings.KeyID+settings.Secret != "" {
		values[keyAuth], values[keyAccessKeyID], values[keySecretKey] = byKeys, settings.KeyID, settings.Secret
	}
	opened, err := Connector().Connect(ctx, values, connectors.Environment{AllowAmbient: true})
	if err != nil {
		return nil, problem.New(problem.Usage, "The settings of the file store are wrong: %s", err)
	}
	b := &Bucket{explorer: opened.(*explorer), name: name}
	if folder = strings.Trim(folder, "/"); folder != "" {
		b.prefix = folder + "/"
	}
	return b, b.probe(ctx)
}

func (b *Bucket) probe(ctx context.Context) error {
	folder := filestore.Key("probes/" + rand.Text())
	if err := b.putWhole(ctx, b.keyOf(folder+"/probe"), io.NewSectionReader(bytes.NewReader([]byte("probe")), 0, 5)); err != nil {
		return b.explain(err)
	}
	content, err := b.Open(ctx, folder+"/probe")
	if err != nil {
		return err
	}
	return cmp.Or(content.Close(), b.RemoveAll(ctx, folder))
}

func (b *Bucket) keyOf(key filestore.Key) string { return b.prefix + string(key) }

// explain says which store is meant, since the causes are worded for a connection.
func (b *Bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.CodeOf(err), "Decant cannot use its file store at %s. %s", objectstore.Address(Kind, b.name, b.prefix), err).Because(err)
}

// write sends a request that changes the bucket and is safe to repeat.
func (b *Bucket) write(ctx context.Context, key string, call func(context.Context, *awss3.Client, func(*awss3.Options)) error) error {
	s := b.explorer.store
	return connectors.Retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, writeTime)
		defer cancel()
		err := s.send(ctx, request{action: objectstore.StatObject, bucket: b.name, target: objectstore.Address(Kind, b.name, key)}, func(inRegion func(*awss3.Options)) error {
			return call(ctx, s.api, inRegion)
		})
		if problem.CodeOf(err) == problem.Forbidden {
			return problem.New(problem.Forbidden, "Its credentials may not write there. Allow s3:PutObject, s3:DeleteObject and s3:AbortMultipartUpload on the bucket's objects.")
		}
		return err
	})
}

// Open implements filestore.Backend.
func (b *Bucket) Open(ctx context.Context, key filestore.Key) (filestore.Content, error) {
	var object objectstore.Object
	err := connectors.Retry(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, listTime)
		defer cancel()
		object, err = b.explorer.store.Stat(ctx, b.name, b.keyOf(key))
		return err
	})
	if problem.CodeOf(err) == problem.NotFound {
		return nil, problem.New(problem.NotFound, "A stored file is missing from %s. Check that the server and every worker use the same file store.",
			objectstore.Address(Kind, b.name, b.prefix)).Because(err)
	}
	if err != nil {
		return nil, b.explain(err)
	}
	return b.explorer.File(object).Open(ctx)
}

// Put implements filestore.Backend.
func (b *Bucket) Put(ctx context.Context, key filestore.Key, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content := io.NewSectionReader(file, 0, info.Size())
	if info.Size() <= pieceBytes {
		return b.explain(b.putWhole(ctx, b.keyOf(key), content))
	}
	return b.explain(b.putInPieces(ctx, b.keyOf(key), content))
}

func (b *Bucket) putWhole(ctx context.Context, key string, content *io.SectionReader) error {
	return b.write(ctx, key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
		_, err := api.PutObject(ctx, &awss3.PutObjectInput{Bucket: &b.name, Key: &key, Body: io.NewSectionReader(content, 0, content.Size())}, inRegion)
		return err
	})
}

func (b *Bucket) putInPieces(ctx context.Context, key string, content *io.SectionReader) error {
	var id *string
	err := b.write(ctx, key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
		out, err := api.CreateMultipartUpload(ctx, &awss3.CreateMultipartUploadInput{Bucket: &b.name, Key: &key}, inRegion)
		if err == nil {
			id = out.UploadId
		}
		return err
	})
	if err != nil {
		return err
	}
	pieces, err := b.putPieces(ctx, key, id, content)
	if err == nil {
		err = b.write(ctx, key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
			_, err := api.CompleteMultipartUpload(ctx, &awss3.CompleteMultipartUploadInput{
				Bucket: &b.name, Key: &key, UploadId: id, MultipartUpload: &types.CompletedMultipartUpload{Parts: pieces},
			}, inRegion)
			return err
		})
	}
	if err != nil {
		// Pieces that are left behind cost money, but harm nothing.
		_ = b.write(context.WithoutCancel(ctx), key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
			_, err := api.AbortMultipartUpload(ctx, &awss3.AbortMultipartUploadInput{Bucket: &b.name, Key: &key, UploadId: id}, inRegion)
			return err
		})
	}
	return err
}

func (b *Bucket) putPieces(ctx context.Context, key string, id *string, content *io.SectionReader) ([]types.CompletedPart, error) {
	size := max(pieceBytes, content.Size()/mostPieces+1)
	pieces := make([]types.CompletedPart, (content.Size()+size-1)/size)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelWrites)
	for i := range pieces {
		group.Go(func() error {
			return b.write(ctx, key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
				number, offset := new(int32(i+1)), int64(i)*size
				out, err := api.UploadPart(ctx, &awss3.UploadPartInput{
					Bucket: &b.name, Key: &key, UploadId: id, PartNumber: number, Body: io.NewSectionReader(content, offset, min(size, content.Size()-offset)),
				}, inRegion)
				if err == nil {
					pieces[i] = types.CompletedPart{PartNumber: number, ETag: out.ETag}
				}
				return err
			})
		})
	}
	return pieces, group.Wait()
}

// Remove implements filestore.Backend.
func (b *Bucket) Remove(ctx context.Context, key filestore.Key) error {
	return b.explain(b.remove(ctx, b.keyOf(key)))
}

func (b *Bucket) remove(ctx context.Context, key string) error {
	return b.write(ctx, key, func(ctx context.Context, api *awss3.Client, inRegion func(*awss3.Options)) error {
		_, err := api.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &b.name, Key: &key}, inRegion)
		if replyTo(err).code == "NoSuchKey" { // some stores say so, though S3 does not
			return nil
		}
		return err
	})
}

// RemoveAll implements filestore.Backend. It removes one object at a time, since stores disagree on the checksum that
// removing many needs.
func (b *Bucket) RemoveAll(ctx context.Context, folder filestore.Key) error {
	query := objectstore.Query{Bucket: b.name, Prefix: b.keyOf(folder) + "/", Limit: bucketPageSize}
	for more := true; more; more = query.Token != "" {
		var listing objectstore.Listing
		err := connectors.Retry(ctx, func() (err error) {
			listing, err = b.explorer.store.List(ctx, query)
			return err
		})
		var group errgroup.Group
		group.SetLimit(2 * parallelWrites)
		for _, object := range listing.Objects {
			group.Go(func() error { return b.remove(ctx, object.Key) })
		}
		if err := cmp.Or(err, group.Wait()); err != nil {
			return b.explain(err)
		}
		query.Token = listing.NextToken
	}
	return nil
}
