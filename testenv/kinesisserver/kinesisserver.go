// Package kinesisserver runs kinesalite, an emulator of Amazon Kinesis, on loopback. It checks no credentials.
package kinesisserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"math/big"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"github.com/stretchr/testify/require"

	"decant/testenv/emulator"
)

// The region and the dummy keys that clients use.
const (
	Region    = "us-east-1"
	AccessKey = "TESTACCESSKEY"
	SecretKey = "dummy-kinesis-secret"
)

// kinesalite throws when a client hangs up in the middle of a request.
const launcher = `process.on("uncaughtException", error => { if (error.code !== "ECONNRESET") throw error });
require(process.argv[1])({createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000})
	.listen(Number(process.argv[2]), "127.0.0.1")`

// Server is a running emulator.
type Server struct {
	// Endpoint is its URL.
	Endpoint string
	// Client is for what the methods here do not cover.
	Client *kinesis.Client
}

// Start runs an emulator until the test ends. Call it before testenv.TableName, so that the table goes first.
func Start(t testing.TB) *Server {
	t.Helper()
	node := emulator.Program(t, "kinesalite-3.3.3", "node")
	port := emulator.FreePorts(t, 1)[0]
	s := &Server{Endpoint: "http://127.0.0.1:" + port}
	s.Client = kinesis.New(kinesis.Options{
		Region: Region, BaseEndpoint: &s.Endpoint, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
	ready := func(ctx context.Context) error {
		_, err := s.Client.ListStreams(ctx, &kinesis.ListStreamsInput{})
		return err
	}
	emulator.Launch(t, t.TempDir(), ready, nil, node, "-e", launcher, filepath.Join(node, "../../lib/node_modules/kinesalite"), port)
	return s
}

// Settings returns those of a connection of the kind "kinesis".
func (s *Server) Settings() map[string]string {
	return map[string]string{"access_key_id": AccessKey, "secret_access_key": SecretKey, "region": Region, "endpoint": s.Endpoint}
}

// Stream makes a stream whose shards are numbered from 0.
func (s *Server) Stream(t testing.TB, shards int) string {
	t.Helper()
	name := "stream_" + strings.ToLower(rand.Text()[:10])
	_, err := s.Client.CreateStream(t.Context(), &kinesis.CreateStreamInput{StreamName: &name, ShardCount: new(int32(shards))})
	require.NoError(t, err)
	s.awaitActive(t, name)
	return name
}

func (s *Server) awaitActive(t testing.TB, stream string) {
	t.Helper()
	require.Eventually(t, func() bool {
		out, err := s.Client.DescribeStreamSummary(t.Context(), &kinesis.DescribeStreamSummaryInput{StreamName: &stream})
		return err == nil && out.StreamDescriptionSummary.StreamStatus == types.StreamStatusActive
	}, time.Minute, 10*time.Millisecond)
}

func (s *Server) shard(t testing.TB, stream string, number int) types.Shard {
	t.Helper()
	out, err := s.Client.ListShards(t.Context(), &kinesis.ListShardsInput{StreamName: &stream})
	require.NoError(t, err)
	require.Less(t, number, len(out.Shards))
	return out.Shards[number]
}

// Put writes values, in order, to an open shard.
func (s *Server) Put(t testing.TB, stream string, shard int, values ...string) {
	t.Helper()
	hash := s.shard(t, stream, shard).HashKeyRange.StartingHashKey
	for some := range slices.Chunk(values, 500) {
		input := &kinesis.PutRecordsInput{StreamName: &stream}
		for _, value := range some {
			input.Records = append(input.Records, types.PutRecordsRequestEntry{Data: []byte(value), PartitionKey: new(fmt.Sprint("key-", shard)), ExplicitHashKey: hash})
		}
		out, err := s.Client.PutRecords(t.Context(), input)
		require.NoError(t, err)
		require.Zero(t, aws.ToInt32(out.FailedRecordCount))
	}
}

// Split closes a shard. Its two children get the next free numbers.
func (s *Server) Split(t testing.TB, stream string, shard int) {
	t.Helper()
	parent := s.shard(t, stream, shard)
	low, _ := new(big.Int).SetString(*parent.HashKeyRange.StartingHashKey, 10)
	high, _ := new(big.Int).SetString(*parent.HashKeyRange.EndingHashKey, 10)
	middle := low.Rsh(low.Add(low, high), 1).String()
	_, err := s.Client.SplitShard(t.Context(), &kinesis.SplitShardInput{StreamName: &stream, ShardToSplit: parent.ShardId, NewStartingHashKey: &middle})
	require.NoError(t, err)
	s.awaitActive(t, stream)
}
