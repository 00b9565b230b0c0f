package kinesis

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"golang.org/x/sync/errgroup"

	"decant/connectors"
	"decant/connectors/messages"
)

const (
	// sampledShards is the most that Latest reads, spread evenly over the stream's.
	sampledShards = 64
	// The most pages of a shard that one search reads.
	samplePages, readOnPages = 5, 25
	// unevenness is how many times its even share a shard is asked for, since it may have to make up for empty ones.
	unevenness = 4
)

// readShards runs read for each shard, and returns how many of the messages that each found fit the limits.
func (e *explorer) readShards(ctx context.Context, name string, shards []connectors.Partition, limit int,
	read func(ctx context.Context, i int, r shardReader) (stretch, error),
) (found []stretch, shares []int, err error) {
	found = make([]stretch, len(shards))
	limit = min(limit, connectors.MaxMessages)
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(requestsAtOnce)
	for i, shard := range shards {
		r := shardReader{
			explorer: e, stream: name, shard: shard,
			keep: max(min(limit, unevenness*limit/len(shards)), 1), keepBytes: connectors.MaxMessageBytes / len(shards),
		}
		readers.Go(func() (err error) {
			found[i], err = read(ctx, i, r)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, nil, err
	}
	held, bytesLeft := make([]int64, len(shards)), connectors.MaxMessageBytes
	for i, s := range found {
		if s.bytes <= bytesLeft {
			held[i], bytesLeft = int64(len(s.messages)), bytesLeft-s.bytes
		}
	}
	return found, messages.Share(limit, held), nil
}

// Latest implements connectors.StreamSource. Closed shards are sampled like open ones.
func (e *explorer) Latest(ctx context.Context, name string, limit int) ([]connectors.Message, error) {
	all, err := e.Partitions(ctx, name)
	if err != nil {
		return nil, err
	}
	shards := make([]connectors.Partition, min(len(all), sampledShards))
	for i := range shards {
		shards[i] = all[i*len(all)/len(shards)]
	}
	found, shares, err := e.readShards(ctx, name, shards, limit, func(ctx context.Context, _ int, r shardReader) (stretch, error) { return r.tail(ctx) })
	var latest []connectors.Message
	for i, s := range found {
		latest = append(latest, s.messages[len(s.messages)-shares[i]:]...)
	}
	return latest, err
}

// tail finds a shard's newest records as nearly as it cheaply can. Kinesis reads only forwards, so where the first
// page is far from the end, it starts ever further back from now. Failing that, the oldest records serve.
func (r shardReader) tail(ctx context.Context) (stretch, error) {
	r.newest, r.pages = true, 1
	first, err := r.from(ctx, oldest())
	if err != nil || !first.more {
		return first, err
	}
	r.pages = samplePages
	var best stretch
	for _, window := range []time.Duration{10 * time.Second, 5 * time.Minute, 2 * time.Hour} {
		if r.shard.Closed || window >= first.behind {
			break
		}
		best, err = r.from(ctx, kinesis.GetShardIteratorInput{ShardIteratorType: types.ShardIteratorTypeAtTimestamp, Timestamp: new(time.Now().Add(-window))})
		if err != nil || len(best.messages) == r.keep || best.more && len(best.messages) > 0 {
			return best, err
		}
	}
	early, err := r.from(ctx, oldest())
	if early.more && len(best.messages) > 0 {
		return best, err
	}
	return early, err
}

// ReadOn implements connectors.StreamSource. Kinesis does not tell when records have expired under a position, so the
// only Gap is that of a stream that was made anew. A shard that has expired whole counts as read.
func (e *explorer) ReadOn(ctx context.Context, name string, from connectors.Positions, limit int) (connectors.Reading, error) {
	reading := connectors.Reading{Next: connectors.Positions{}, Behind: map[int]bool{}}
	shards, err := e.Partitions(ctx, name)
	if err != nil {
		return reading, err
	}
	shards = slices.DeleteFunc(shards, func(shard connectors.Partition) bool {
		_, asked := from[shard.ID]
		return !asked
	})
	restarted := make([]bool, len(shards))
	found, shares, err := e.readShards(ctx, name, shards, limit, func(ctx context.Context, i int, r shardReader) (stretch, error) {
		r.pages = readOnPages
		if position := from[r.shard.ID]; position != "" && position != r.shard.First {
			after := kinesis.GetShardIteratorInput{ShardIteratorType: types.ShardIteratorTypeAfterSequenceNumber, StartingSequenceNumber: new(string(position))}
			found, err := r.from(ctx, after)
			if restarted[i] = errors.Is(err, errForeignPosition); !restarted[i] {
				return found, err
			}
		}
		return r.from(ctx, oldest())
	})
	maps.Copy(reading.Next, from)
	for i, s := range found {
		shard, taken := shards[i], s.messages[:shares[i]]
		if restarted[i] {
			reading.Gaps = append(reading.Gaps, connectors.Gap{Partition: shard.ID, From: from[shard.ID], To: shard.First})
			reading.Next[shard.ID] = shard.First
		}
		if len(taken) > 0 {
			reading.Messages, reading.Next[shard.ID] = append(reading.Messages, taken...), taken[len(taken)-1].Offset
		}
		if s.more || len(taken) < len(s.messages) {
			reading.Behind[shard.ID] = true
		}
	}
	return reading, err
}
