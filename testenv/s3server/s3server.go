// Package s3server gives tests an S3 server on loopback. `make emulators` installs the programs.
package s3server

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"decant/testenv/emulator"
)

// The buckets that a Server has from the start.
const (
	// Bucket is the only one that ReaderKeys may list and read.
	Bucket = "data"
	// PublicBucket can be listed and read without credentials.
	PublicBucket = "public"
)

// Keys is an access key.
type Keys struct{ ID, Secret string }

// Server is a running S3 server. It ends with the test that started it.
type Server struct {
	// Endpoint is http://127.0.0.1:PORT.
	Endpoint string
	// Keys may do anything. ReaderKeys may list and read Bucket, and ListerKeys may only list it.
	Keys, ReaderKeys, ListerKeys Keys
	// Client signs with Keys.
	Client *s3.Client
}

func newServer(port string) *Server {
	s := &Server{
		Endpoint: "http://127.0.0.1:" + port,
		Keys:     Keys{"test-admin", rand.Text()}, ReaderKeys: Keys{"test-reader", rand.Text()}, ListerKeys: Keys{"test-lister", rand.Text()},
	}
	s.Client = s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &s.Endpoint, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(s.Keys.ID, s.Keys.Secret, ""),
		// Idle connections would look like leaks to the test.
		HTTPClient:                 &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		Retryer:                    aws.NopRetryer{},
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})
	return s
}

// Start starts SeaweedFS, which checks signatures and permissions. That takes about 16 seconds, so let subtests share it.
func Start(t testing.TB) *Server {
	t.Helper()
	weed := emulator.Program(t, "seaweedfs-4.18", "weed")
	dir := shortTempDir(t)
	ports := emulator.FreePorts(t, 4)
	s := newServer(ports[0])
	identities := fmt.Sprintf(`{"identities": [
		{"name": "admin", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]},
		{"name": "reader", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Read:%[7]s", "List:%[7]s"]},
		{"name": "lister", "credentials": [{"accessKey": %[5]q, "secretKey": %[6]q}], "actions": ["List:%[7]s"]},
		{"name": "anonymous", "actions": ["Read:%[8]s", "List:%[8]s"]}]}`,
		s.Keys.ID, s.Keys.Secret, s.ReaderKeys.ID, s.ReaderKeys.Secret, s.ListerKeys.ID, s.ListerKeys.Secret, Bucket, PublicBucket)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))

	command := []string{
		weed, "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.minFreeSpace=0",
		"-filer", "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
	}
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		command = append(command, "-"+service+".port="+ports[2*i], "-"+service+".port.grpc="+ports[2*i+1])
	}
	// SeaweedFS makes sockets of its own in /tmp, and leaves them when it is killed.
	t.Cleanup(func() {
		for _, port := range ports {
			sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		}
	})
	emulator.Launch(t, dir, s.ready, []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}, command...)
	return s
}

// StartMoto starts moto, a stand-in that also serves STS at its Endpoint. It accepts any keys and any role.
func StartMoto(t testing.TB) *Server {
	t.Helper()
	moto := emulator.Program(t, "moto-5.2.7", "moto_server")
	port := emulator.FreePorts(t, 1)[0]
	s := newServer(port)
	emulator.Launch(t, shortTempDir(t), s.ready, nil, moto, "-H", "127.0.0.1", "-p", port)
	return s
}

// shortTempDir has a path short enough for a Unix socket, which t.TempDir's may not be.
func shortTempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "s3") //nolint:usetesting // see above
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// ready makes the buckets and writes to one, which works only once every part of the server is up.
func (s *Server) ready(ctx context.Context) error {
	for _, bucket := range []string{PublicBucket, Bucket} {
		if _, err := s.Client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}); err == nil {
			continue
		}
		if _, err := s.Client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &bucket}); err != nil {
			return err
		}
	}
	// Once SeaweedFS has a volume, it holds further writes back until 15 seconds after its start.
	for range 2 {
		if err := s.put(ctx, Bucket, "ready", []byte("ready")); err != nil {
			return err
		}
	}
	_, err := s.Client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: new(Bucket), Key: new("ready")})
	return err
}

// Settings returns those of an S3 connection to the server with Keys.
func (s *Server) Settings() map[string]string {
	return map[string]string{"auth": "keys", "access_key_id": s.Keys.ID, "secret_access_key": s.Keys.Secret, "endpoint": s.Endpoint}
}

// NewBucket makes an empty bucket and returns its name.
func (s *Server) NewBucket(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:12])
	_, err := s.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	require.NoError(t, err)
	return name
}

func (s *Server) put(ctx context.Context, bucket, key string, content []byte) error {
	_, err := s.Client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(content)})
	return err
}

// Put stores an object, in place of any with that key.
func (s *Server) Put(t testing.TB, bucket, key string, content []byte) {
	t.Helper()
	require.NoError(t, s.put(t.Context(), bucket, key, content))
}

// PutAll stores objects side by side, each under prefix followed by its name.
func (s *Server) PutAll(t testing.TB, bucket, prefix string, objects map[string][]byte) {
	t.Helper()
	var puts errgroup.Group
	puts.SetLimit(8)
	for name, content := range objects {
		puts.Go(func() error { return s.put(t.Context(), bucket, prefix+name, content) })
	}
	require.NoError(t, puts.Wait())
}

// Delete removes an object.
func (s *Server) Delete(t testing.TB, bucket, key string) {
	t.Helper()
	_, err := s.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
	require.NoError(t, err)
}
