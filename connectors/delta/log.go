package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/problem"
)

// latest asks for whatever version is the last.
const latest = -1

// logName matches a commit, and a checkpoint: whole, one of several parts, or named by a UUID.
var logName = regexp.MustCompile(`^(\d{20})\.(?:(json)|checkpoint\.(?:parquet|(\d{10})\.(\d{10})\.parquet|[0-9a-fA-F-]{36}\.(?:json|parquet)))$`)

// listing is what a log's folder holds, by version. Its checkpoints are the complete ones.
type listing struct {
	commits     map[int64]objectstore.Object
	checkpoints map[int64][]objectstore.Object
}

func (t table) listLog(ctx context.Context, from int64) (listing, error) {
	after := ""
	if from > 0 {
		after = fmt.Sprintf("%020d", from)
	}
	objects, err := t.storage.List(ctx, t.folder.Join(logFolder), after)
	return listingOf(objects), err
}

func listingOf(objects []objectstore.Object) listing {
	l := listing{commits: map[int64]objectstore.Object{}, checkpoints: map[int64][]objectstore.Object{}}
	type series struct {
		version int64
		parts   int
	}
	begun := map[series][]objectstore.Object{}
	for _, object := range objects {
		match := logName.FindStringSubmatch(lake.Base(object.Key))
		if match == nil {
			continue
		}
		version, err := strconv.ParseInt(match[1], 10, 64)
		parts, _ := strconv.Atoi(match[4]) // Only a part has it.
		switch s := (series{version, parts}); {
		case err != nil:
		case match[2] != "":
			l.commits[version] = object
		case object.Size == 0: // Its writer failed.
		case match[4] == "":
			l.checkpoints[version] = []objectstore.Object{object}
		default:
			if begun[s] = append(begun[s], object); len(begun[s]) == parts {
				l.checkpoints[version] = begun[s]
			}
		}
	}
	return l
}

func (l listing) numbers() []int64 {
	numbers := slices.AppendSeq(slices.Collect(maps.Keys(l.commits)), maps.Keys(l.checkpoints))
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// segment is the files that give a version: a checkpoint, if there is one, and the commits since.
type segment struct {
	version             int64
	checkpoint, commits []objectstore.Object
}

func (l listing) segment(wanted int64) (segment, error) {
	numbers := l.numbers()
	if len(numbers) == 0 {
		return segment{}, problem.New(problem.NotFound, "The table's log has no commit. Check that the table was written to the end.").At("path")
	}
	s := segment{version: numbers[len(numbers)-1]}
	if wanted > s.version {
		return segment{}, lake.NoVersion(strconv.FormatInt(wanted, 10), "Its latest is %d.", s.version)
	} else if wanted != latest {
		s.version = wanted
	}
	for number := s.version; number >= 0; number-- {
		if s.checkpoint = l.checkpoints[number]; s.checkpoint != nil {
			break
		}
		commit, found := l.commits[number]
		if !found {
			return segment{}, problem.New(problem.NotFound, "Version %d of the table cannot be rebuilt, because its log no longer has commit %d. "+
				"Browse the table to see the versions that are left.", s.version, number).At("path")
		}
		s.commits = append(s.commits, commit)
	}
	slices.Reverse(s.commits)
	return s, nil
}

// findSegment lists from the last checkpoint if it can, since a log may hold many thousands of commits before that.
func (t table) findSegment(ctx context.Context, wanted int64) (segment, error) {
	if from := t.lastCheckpoint(ctx); from > 0 && (wanted == latest || wanted >= from) {
		recent, err := t.listLog(ctx, from)
		if err != nil {
			return segment{}, err
		}
		if found, err := recent.segment(wanted); err == nil {
			return found, nil
		}
	}
	whole, err := t.listLog(ctx, 0)
	if err != nil {
		return segment{}, err
	}
	return whole.segment(wanted)
}

// lastCheckpoint returns 0 if the hint cannot be read. Writers replace it in place, and the listing does without it.
func (t table) lastCheckpoint(ctx context.Context) int64 {
	var hint struct{ Version int64 }
	object, err := t.storage.Find(ctx, t.folder.Join(logFolder+"_last_checkpoint"))
	if err != nil {
		return 0
	}
	if text, err := t.storage.ReadAll(ctx, object); err != nil || json.Unmarshal(text, &hint) != nil {
		return 0
	}
	return hint.Version
}
