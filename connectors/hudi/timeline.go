package hudi

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/formats"
	"decant/problem"
)

// instantName matches the time at which an action was requested, that of its completion if the layout has it, and the rest.
var instantName = regexp.MustCompile(`^(\d{3,20})(?:_\d+)?\.([a-z.]+)$`)

// instant is a completed commit.
type instant struct {
	time, action string
	object       objectstore.Object
}

// timeline is the part of a table's history that has not been archived. Hudi compares its times as text.
type timeline struct {
	completed []instant
	// begun has the time of every action, whatever became of it.
	begun map[string]bool
	// start is the time before which every commit was archived, unless a savepoint holds it back.
	start string
}

func (t table) readTimeline(ctx context.Context) (properties, timeline, error) {
	location := t.folder.Join(metaFolder + "hoodie.properties")
	object, err := t.storage.Find(ctx, location)
	if problem.CodeOf(err) == problem.NotFound { // While Hudi rewrites the file, only its copy is there.
		if copied, copyErr := t.storage.Find(ctx, t.folder.Join(metaFolder+"hoodie.properties.backup")); copyErr == nil {
			object, err = copied, nil
		}
	}
	if err != nil {
		return nil, timeline{}, err
	}
	text, err := t.storage.ReadAll(ctx, object)
	if err != nil {
		return nil, timeline{}, err
	}
	settings := parseProperties(string(text))
	if err := settings.check(); err != nil {
		return nil, timeline{}, lake.Damaged(t.storage.Name(location), err)
	}
	objects, err := t.storage.List(ctx, t.folder.Join(settings.timelineFolder()), "")
	if err != nil {
		return nil, timeline{}, err
	}
	line, err := timelineOf(objects)
	return settings, line, err
}

func timelineOf(objects []objectstore.Object) (timeline, error) {
	line, saved := timeline{begun: map[string]bool{}}, map[string]bool{}
	for _, object := range objects {
		match := instantName.FindStringSubmatch(lake.Base(object.Key))
		if match == nil {
			continue
		}
		switch line.begun[match[1]] = true; match[2] {
		case "commit", "replacecommit":
			line.completed = append(line.completed, instant{time: match[1], action: match[2], object: object})
		case "savepoint":
			saved[match[1]] = true
		case "deltacommit":
			return line, lake.Unsupported("delta commits, as a merge-on-read table does", "Copy it to a copy-on-write table.")
		}
	}
	slices.SortFunc(line.completed, func(a, b instant) int { return strings.Compare(a.time, b.time) })
	if first := slices.IndexFunc(line.completed, func(done instant) bool { return !saved[done.time] }); len(line.completed) > 0 {
		line.start = line.completed[max(first, 0)].time
	}
	return line, nil
}

func (l timeline) isCompleted(time string) bool {
	_, found := slices.BinarySearchFunc(l.completed, time, func(done instant, time string) int { return strings.Compare(done.time, time) })
	return found
}

// isArchived reports whether a file's commit has left the timeline, which only completed ones do.
func (l timeline) isArchived(time string) bool { return time < l.start && !l.begun[time] }

// commit is what a commit records. Its maps are by partition.
type commit struct {
	Written  map[string][]writeStat `json:"partitionToWriteStats"`
	Replaced map[string][]string    `json:"partitionToReplaceFileIds"`
	Extra    struct {
		Schema string `json:"schema"`
		// Evolved is set once columns are known by id, and so may have been renamed.
		Evolved string `json:"latest_schema"`
	} `json:"extraMetadata"`

	time string
}

type writeStat struct {
	FileID string `json:"fileId"`
	Path   string `json:"path"`
	// Previous is the commit whose file this one takes the place of, or "null".
	Previous string `json:"prevCommit"`
	Rows     int64  `json:"numWrites"`
}

func (t table) readCommits(ctx context.Context, instants []instant) (commits []commit, err error) {
	err = lake.InOrder(ctx, instants, t.readCommit, func(done instant, c commit) error {
		c.time = done.time
		commits = append(commits, c)
		return nil
	})
	return commits, err
}

// readCommit takes the JSON of Hudi 0.x and the Avro of 1.x. An upgraded table has both.
func (t table) readCommit(ctx context.Context, done instant) (c commit, err error) {
	text, err := t.storage.ReadAll(ctx, done.object)
	switch {
	case err != nil || len(text) == 0:
	case bytes.HasPrefix(text, []byte("Obj\x01")):
		err = lake.DecodeRecords(t.storage.File(done.object).Name, bytes.NewReader(text), formats.Avro, func(record commit) error {
			c = record
			return nil
		})
	default:
		if err = json.Unmarshal(text, &c); err != nil {
			err = lake.Damaged(t.storage.File(done.object).Name, err)
		}
	}
	return c, err
}
