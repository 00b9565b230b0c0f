package syncs

import (
	"context"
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
	// begun has what the Ledger is to say of the due files while they load.
	begun        map[string]string
	changed      int
	deleted      []string
	followsOther bool
}

func (r *Request) syncFiles(ctx context.Context, source connectors.FileSource) (*Result, error) {
	d, err := r.compare(ctx, source)
	if err != nil {
		return nil, err
	}
	// An empty listing is more often a slip or a lost right than a wish to empty the table.
	if d.listed == 0 && (len(d.deleted) > 0 || !d.followsOther) {
		return nil, problem.New(problem.NotFound, "No file matches %s, so nothing was changed; check the path and the connection's rights.",
			r.Spec.Source.Path).At("source.path")
	}
	if len(d.due)+len(d.deleted) == 0 {
		result, err := r.upToDate(ctx)
		if err == nil && d.listed == 0 {
			result.Warnings = append(result.Warnings, "No file matches "+r.Spec.Source.Path+" any more.")
		}
		return result, err
	}
	if d.followsOther {
		if err := r.requireTable(ctx); err != nil {
			return nil, err
		}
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
	result, err := r.load(ctx, readAhead(fetchCtx, InputsOf(d.due)), ingest.Follow{Remove: d.deleted})
	if err != nil {
		return result, err
	}
	result.NewFiles, result.ChangedFiles, result.DeletedFiles = len(d.due)-d.changed, d.changed, len(d.deleted)
	return result, r.conclude(ctx, func(ctx context.Context, ledger Ledger) error { return ledger.SetFiles(ctx, loaded, d.deleted) })
}

// compare goes by name and version alone: a slow upload can appear with an older time than files already loaded.
func (r *Request) compare(ctx context.Context, source connectors.FileSource) (difference, error) {
	known, err := r.Ledger.Files(ctx)
	if err != nil {
		return difference{}, err
	}
	d := difference{begun: map[string]string{}, followsOther: slices.ContainsFunc(slices.Collect(maps.Values(known)), func(version string) bool { return version != "" })}
	for file, err := range source.Files(ctx, SelectionOf(r.Spec)) {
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
	if r.Spec.Sync.OnDelete == dataset.RemoveRows {
		d.deleted = slices.Sorted(maps.Keys(known))
	}
	return d, nil
}

// InputsOf returns the files as inputs, each identified by its name and version.
func InputsOf(files []connectors.File) []ingest.Input {
	inputs := make([]ingest.Input, len(files))
	for i, file := range files {
		inputs[i] = ingest.Input{
			Name: file.Name, Size: file.Size, Version: file.Version, Fingerprint: ingest.VersionFingerprint(file.Name, file.Version),
			Open: func(ctx context.Context) (ingest.File, error) { return file.Open(ctx) },
		}
	}
	return inputs
}
