package kinesis

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"decant/connectors"
	"decant/problem"
)

const (
	pageRecords = 1000
	// pagePause leaves most of a shard's five reads a second to its other readers.
	pagePause = 400 * time.Millisecond
)

var streamName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)

// Partitions implements connectors.StreamSource. It lists closed shards for as long as Kinesis keeps their records.
// It gives no Rate, which only CloudWatch knows without reading the records.
func (e *explorer) Partitions(ctx context.Context, name string) ([]connectors.Partition, error) {
	if !streamName.MatchString(name) {
		return nil, problem.New(problem.Invalid, "A stream's name has 1 to 128 letters, digits, dots, hyphens and underscores. Give its name, not its ARN.").At("path")
	}
	var partitions []connectors.Partition
	for input := (&kinesis.ListShardsInput{StreamName: &name}); ; {
		out, err := send(ctx, e, request{action: "kinesis:ListShards", target: name}, e.api.ListShards, input)
		if err != nil {
			return nil, err
		}
		for _, shard := range out.Shards {
			partitions = append(partitions, partitionOf(shard))
		}
		if out.NextToken == nil || len(out.Shards) == 0 {
			break
		}
		input = &kinesis.ListShardsInput{NextToken: out.NextToken}
	}
	slices.SortFunc(partitions, func(a, b connectors.Partition) int { return cmp.Compare(a.ID, b.ID) })
	return partitions, nil
}

func partitionOf(shard types.Shard) connectors.Partition {
	p := connectors.Partition{ID: shardNumber(shard.ShardId), Name: aws.ToString(shard.ShardId)}
	if span := shard.SequenceNumberRange; span != nil {
		p.First, p.End = connectors.Offset(aws.ToString(span.StartingSequenceNumber)), connectors.Offset(aws.ToString(span.EndingSequenceNumber))
		p.Closed = p.End != ""
	}
	for _, parent := range []*string{shard.ParentShardId, shard.AdjacentParentShardId} {
		if parent != nil {
			p.Parents = append(p.Parents, shardNumber(parent))
		}
	}
	return p
}

func shardNumber(id *string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(aws.ToString(id), "shardId-")) // Kinesis has no other form.
	return number
}

func oldest() kinesis.GetShardIteratorInput {
	return kinesis.GetShardIteratorInput{ShardIteratorType: types.ShardIteratorTypeTrimHorizon}
}

// shardReader reads up to some pages of one shard.
type shardReader struct {
	*explorer
	stream string
	shard  connectors.Partition
	pages  int
	// keep and keepBytes bound what it returns: the first messages, or with newest the last. It keeps at least one.
	keep, keepBytes int
	newest          bool
}

// stretch is what a shardReader found.
type stretch struct {
	messages []connectors.Message
	bytes    int
	// more says that the shard goes on after the messages, or may.
	more bool
	// behind is how much older than the shard's end the last page was.
	behind time.Duration
}

func sizeOf(message connectors.Message) int { return len(message.Key) + len(message.Value) }

func (r shardReader) from(ctx context.Context, start kinesis.GetShardIteratorInput) (found stretch, err error) {
	start.StreamName, start.ShardId = &r.stream, &r.shard.Name
	opened, err := send(ctx, r.explorer, request{action: getIterator, target: r.stream}, r.api.GetShardIterator, &start)
	if err != nil {
		return found, err
	}
	// A page may be empty although records follow: only the distance from the end says that there are none.
	for page, iterator := 0, opened.ShardIterator; iterator != nil; page++ {
		if page == r.pages {
			found.more = true
			break
		}
		if page > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(pagePause):
			}
		}
		limit := pageRecords
		if !r.newest {
			limit = min(r.keep+1-len(found.messages), connectors.MaxMessages)
		}
		out, err := send(ctx, r.explorer, request{action: "kinesis:GetRecords", target: r.stream}, r.api.GetRecords,
			&kinesis.GetRecordsInput{ShardIterator: iterator, Limit: aws.Int32(int32(limit))})
		if err != nil {
			return found, err
		}
		iterator, found.behind = out.NextShardIterator, time.Duration(aws.ToInt64(out.MillisBehindLatest))*time.Millisecond
		if r.add(&found, out.Records); found.more || found.behind == 0 && len(out.Records) < limit {
			break
		}
	}
	return found, nil
}

func (r shardReader) add(found *stretch, records []types.Record) {
	for _, record := range records {
		message := connectors.Message{
			Partition: r.shard.ID, Offset: connectors.Offset(aws.ToString(record.SequenceNumber)),
			Key: []byte(aws.ToString(record.PartitionKey)), Value: record.Data, Time: aws.ToTime(record.ApproximateArrivalTimestamp),
		}
		for len(found.messages) > 0 && (len(found.messages) >= r.keep || found.bytes+sizeOf(message) > r.keepBytes) {
			if found.more = !r.newest; found.more {
				return
			}
			found.bytes, found.messages = found.bytes-sizeOf(found.messages[0]), found.messages[1:]
		}
		found.bytes, found.messages = found.bytes+sizeOf(message), append(found.messages, message)
	}
}
