package hudi

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"decant/connectors/internal/lake"
	"decant/connectors/objectstore"
	"decant/problem"
)

// baseName matches a base file: its group's id, the writer's token, the commit's time and the format.
var baseName = regexp.MustCompile(`^([^_.][^_]*)_[^_]+_(\d+)\.(\w+)$`)

// group is a file group: a commit that changes any of its rows writes all of them to a new file.
type group struct{ partition, id string }

type baseFile struct {
	// path is relative to the table's folder.
	path, time string
	size       int64
}

// listGroups lists the table's folder, because the timeline has forgotten the files of archived commits.
func (t table) listGroups(ctx context.Context) (map[group][]baseFile, error) {
	// Earlier versions of a file stay until they are cleaned.
	const maxListed = 5 * lake.MaxFiles
	groups, listed := map[group][]baseFile{}, 0
	var nested []string
	err := t.storage.Walk(ctx, objectstore.Query{Bucket: t.folder.Bucket, Prefix: t.folder.Key}, func(page objectstore.Listing) bool {
		for _, object := range page.Objects {
			relative := strings.TrimPrefix(object.Key, t.folder.Key)
			partition, name := path.Split(relative)
			if folder, _, found := strings.Cut(partition, "/"+metaFolder); found && name == "hoodie.properties" {
				nested = append(nested, folder+"/")
			}
			if match := baseName.FindStringSubmatch(name); match != nil && !strings.Contains("/"+partition, "/"+metaFolder) {
				g := group{strings.TrimSuffix(partition, "/"), match[1]}
				groups[g], listed = append(groups[g], baseFile{path: relative, time: match[2], size: object.Size}), listed+1
			}
		}
		return listed <= maxListed
	})
	if listed > maxListed {
		return nil, lake.TooManyFiles()
	}
	for g := range groups { // Another table's folder may lie within this one's.
		if slices.ContainsFunc(nested, func(folder string) bool { return strings.HasPrefix(g.partition+"/", folder) }) {
			delete(groups, g)
		}
	}
	return groups, err
}

// knowledge is what the active timeline says of the file groups as of a version.
type knowledge struct {
	written  map[group]writeStat
	replaced map[group]bool
	// needed has groups that later commits show to have existed, with the time of their file if that is known.
	needed map[group]string
}

func learn(commits []commit, version string) knowledge {
	k, later := knowledge{map[group]writeStat{}, map[group]bool{}, map[group]string{}}, map[group]bool{}
	for _, c := range commits {
		for partition, stats := range c.Written {
			for _, stat := range stats {
				g := group{strings.Trim(partition, "/"), stat.FileID}
				if c.time <= version && stat.Path != "" {
					k.written[g] = stat
				} else if c.time > version {
					if later[g] = true; stat.Previous != "" && stat.Previous != "null" && stat.Previous <= version {
						k.needed[g] = stat.Previous
					}
				}
			}
		}
		for partition, ids := range c.Replaced {
			for _, id := range ids {
				if g := (group{strings.Trim(partition, "/"), id}); c.time <= version {
					k.replaced[g] = true
				} else if !later[g] {
					k.needed[g] = ""
				}
			}
		}
	}
	return k
}

// liveFiles picks each group's last committed file. The cleaner deletes files without touching the commits that wrote
// them, so what the timeline promises is held against the listing.
func (t table) liveFiles(groups map[group][]baseFile, line timeline, commits []commit, version string) ([]lake.DataFile, error) {
	known, live := learn(commits, version), map[group]baseFile{}
	for g, files := range groups {
		for _, file := range files {
			// A task that was tried twice leaves two files of one commit, which names the right one.
			isNamed := lake.Base(known.written[g].Path) == lake.Base(file.path)
			if !known.replaced[g] && (isNamed || line.isArchived(file.time)) && file.time <= version && file.time >= live[g].time {
				live[g] = file
			}
		}
	}
	for g, stat := range known.written {
		if !known.replaced[g] && live[g].path == "" || live[g].path != "" && live[g].time < timeOf(stat.Path) {
			return nil, t.storage.Missing(t.folder.Join(stat.Path))
		}
	}
	for g, time := range known.needed {
		if !known.replaced[g] && (live[g].path == "" || live[g].time < time) {
			return nil, problem.New(problem.NotFound, "Hudi has cleaned away files of version %s of the table. Choose a later version.", version).At("path")
		}
	}
	if len(live) > lake.MaxFiles {
		return nil, lake.TooManyFiles()
	}
	var files []lake.DataFile
	for g, file := range live {
		if format := path.Ext(file.path); format != ".parquet" {
			return nil, lake.Unsupported("base files of the format "+strings.ToUpper(format[1:]), "Copy it to a table of Parquet files.")
		}
		data := lake.DataFile{Location: t.folder.Join(file.path), Size: file.size, Rows: lake.UnknownRows}
		if stat, found := known.written[g]; found && timeOf(stat.Path) == file.time {
			data.Rows = stat.Rows
		}
		files = append(files, data)
	}
	return files, nil
}

func timeOf(file string) string {
	if match := baseName.FindStringSubmatch(lake.Base(file)); match != nil {
		return match[2]
	}
	return ""
}
