package syncs

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"decant/connectors"
	"decant/dataset"
	"decant/ingest"
	"decant/problem"
)

// MaxFiles bounds what one dataset follows, since each sync lists all of its files and holds their names in memory.
const MaxFiles = 1_000_000

// beingReplaced is in the Ledger in place of a file's version until its next one is known to be loaded.
const beingReplaced = "(being replaced)"

// difference is how a listing departs from the Ledger.
type difference struct {
	listed int
	due    []connectors.File
	// begun has what the Ledger is to say of the due and the deleted files meanwhile.
	begun        map[string]string
	changed      int
	deleted      []string
	followsOther bool
	// version and mark are those of a versioned table.
	version string
	mark    *versionMark
}

func (r *Request) syncFiles(ctx context.Context, source connectors.FileSource) (*Result, error) {
	d, err := r.compare(ctx, source)
	if err != nil {
		return nil, err
	}
	_, versioned := source.(connectors.VersionedSource)
	if versioned && d.listed == 0 && !d.followsOther && problem.CodeOf(r.requireTable(ctx)) == problem.Conflict {
		return nil, noRows(r.Spec)
	}
	// An empty listing is more often a slip or a lost right than a wish to empty the table. A table's log leaves no such doubt.
	if !versioned && d.listed == 0 && (len(d.deleted) > 0 || !d.followsOther) {
		return nil, problem.New(problem.NotFound, "No file matches %s, so nothing was changed; check the path and the connection's rights.",
			r.Spec.Source.Path).At("source.path")
	}
	if len(d.due)+len(d.deleted) == 0 {
		result, err := r.upToDate(ctx)
		if err != nil {
			return nil, err
		}
		if result.Version = d.version; d.listed == 0 && !versioned {
			result.Warnings = append(result.Warnings, "No file matches "+r.Spec.Source.Path+" any more.")
		}
		return result, nil
	}
	if d.followsOther {
		if err := r.requireTable(ctx); err != nil {
			return nil, err
		}
	}
	renames, err := r.findRenames(ctx, d.mark)
	if err != nil {
		return nil, err
	}
	// The intent comes first, so that a file which is published just before a crash, and then deleted, is not forgotten.
	loaded := map[string]string{}
	for _, file := range d.due {
		loaded[file.Name] = file.Version
	}
	if err := r.Ledger.SetFiles(ctx, d.begun, nil); err != nil {
		return nil, err
	}
	fetchCtx, stopFetching := context.WithCancel(ctx)
	defer stopFetching()
	result, err := r.load(ctx, readAhead(fetchCtx, InputsOf(d.due)), ingest.Follow{Remove: d.deleted, RowsMove: versioned})
	if err := explainRenames(renames, result, err); err != nil {
		return result, err
	}
	result.Version = d.version
	result.NewFiles, result.ChangedFiles, result.DeletedFiles = len(d.due)-d.changed, d.changed, len(d.deleted)
	return result, r.conclude(ctx, func(ctx context.Context, ledger Ledger) error {
		if err := ledger.SetFiles(ctx, loaded, d.deleted); err != nil {
			return err
		}
		return d.mark.save(ctx, ledger)
	})
}

// compare goes by name and version alone: a slow upload can appear with an older time than files already loaded.
func (r *Request) compare(ctx context.Context, source connectors.FileSource) (difference, error) {
	known, err := r.Ledger.Files(ctx)
	if err != nil {
		return difference{}, err
	}
	d := difference{begun: map[string]string{}, followsOther: slices.ContainsFunc(slices.Collect(maps.Values(known)), func(version string) bool { return version != "" })}
	var files iter.Seq2[connectors.File, error]
	table, versioned := source.(connectors.VersionedSource)
	if versioned {
		snapshot, err := table.Snapshot(ctx, SelectionOf(r.Spec))
		if err != nil {
			return d, err
		}
		files, d.version, d.mark = snapshot.All(), snapshot.Version, r.markOf(snapshot)
	} else {
		files = source.Files(ctx, SelectionOf(r.Spec))
	}
	for file, err := range files {
		if err != nil {
			return d, err
		}
		if d.listed++; d.listed > MaxFiles {
			return d, tooManyFiles(r.Spec)
		}
		version := known[file.Name]
		delete(known, file.Name)
		if version == file.Version {
			continue
		}
		if d.due, d.begun[file.Name] = append(d.due, file), ""; version != "" {
			d.changed, d.begun[file.Name] = d.changed+1, beingReplaced
		}
	}
	if versioned || r.Spec.Sync.OnDelete == dataset.RemoveRows {
		d.deleted = slices.Sorted(maps.Keys(known))
		// One that comes back after a crash, as in a table that is restored, must not pass for loaded.
		for name, version := range known {
			if version != "" {
				d.begun[name] = beingReplaced
			}
		}
	}
	return d, nil
}

func noRows(spec dataset.Spec) error {
	return problem.New(problem.NotFound, "The table %s has no rows. Choose another table or version, or wait until it has some.", spec.Source.Path).At("source.path")
}

// InputsOf returns the files as inputs, each identified by its name and version.
func InputsOf(files []connectors.File) []ingest.Input {
	inputs := make([]ingest.Input, len(files))
	for i, file := range files {
		inputs[i] = ingest.Input{
			Name: file.Name, Size: file.Size, Version: cmp.Or(file.Handle, file.Version), Fingerprint: ingest.VersionFingerprint(file.Name, file.Version),
			Open: func(ctx context.Context) (ingest.File, error) { return file.Open(ctx) }, Decode: file.Decode,
		}
	}
	return inputs
}
