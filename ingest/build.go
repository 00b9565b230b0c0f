package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"decant/dataset"
	"decant/ingest/staging"
	"decant/wording"
)

// Build writes the segments of the inputs into a folder, with the schema.json and table.json of their table. It
// replaces the segments of an earlier build of the same inputs. Over the error budget it returns a Result as well
// as an error, and writes nothing.
func Build(ctx context.Context, inputs []Input, draft dataset.Spec, out string, options Options) (*Result, error) {
	r, err := newRun(draft, options)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(out, 0o777); err != nil { //nolint:gosec // the user's umask decides
		return nil, diskProblem(err)
	}
	r.TempDir = cmp.Or(r.TempDir, out)
	if inputs, err = withFingerprints(ctx, inputs); err != nil {
		return nil, err
	}
	f, err := r.read(ctx, identify(inputs, draft, r.Only), draft)
	if err != nil {
		return nil, err
	}
	defer f.release()
	result, err := r.judge(f)
	if result != nil {
		err = cmp.Or(r.sendRejects(f), err)
	}
	if err != nil {
		return result, err
	}
	// Built aside, so that a failure leaves no half of a set.
	aside, err := os.MkdirTemp(out, ".decant-")
	if err != nil {
		return nil, diskProblem(err)
	}
	defer os.RemoveAll(aside)
	set := r.planSegments(f, f.outlets(), f.inputs)
	staging.FreeWhenDone(set.cuts)
	if err := set.build(ctx, aside); err != nil {
		return nil, err
	}
	err = cmp.Or(writeJSON(filepath.Join(aside, "schema.json"), f.Spec.Schema()), writeJSON(filepath.Join(aside, "table.json"), f.Spec.TableConfig()))
	if err != nil {
		return nil, diskProblem(err)
	}
	result.Segments = set.names()
	others, err := moveInto(out, aside, set)
	if len(others) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s also holds %s from other input.", out, wording.Count(len(others), "segment", "segments")))
	}
	return result, diskProblem(err)
}

func writeJSON[T any](path string, document T) error {
	text, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o666) //nolint:gosec // the user's umask decides
}

// moveInto moves a finished build into place, and returns the segments there that it neither wrote nor replaced.
func moveInto(out, aside string, set *segmentSet) (others []string, err error) {
	old, err := os.ReadDir(out)
	if err != nil {
		return nil, err
	}
	built, err := os.ReadDir(aside)
	if err != nil {
		return nil, err
	}
	for _, entry := range built {
		if err := os.Rename(filepath.Join(aside, entry.Name()), filepath.Join(out, entry.Name())); err != nil {
			return nil, err
		}
	}
	for _, entry := range slices.DeleteFunc(old, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), segmentSuffix) }) {
		if !strings.HasPrefix(entry.Name(), set.spec.Name+"_") || !strings.Contains(entry.Name(), "_"+set.attempt.Digest+"_") {
			others = append(others, entry.Name())
		} else if err := os.Remove(filepath.Join(out, entry.Name())); err != nil {
			return nil, err
		}
	}
	return others, nil
}
