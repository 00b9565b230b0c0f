package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"decant/batch"
	"decant/formats"
	"decant/ingest/minion"
	"decant/mapping"
	"decant/pinot/segment"
	"decant/problem"
	"decant/wording"
)

func describeReject(reject mapping.Reject) string {
	line, _ := batch.SplitKey(reject.Key)
	place := fmt.Sprintf("line %d", line)
	if reject.Column != "" {
		place += ", column " + reject.Column
	}
	return place + ": " + strings.TrimSuffix(reject.Reason, ".")
}

// The limits on the comparison of a minion's segment with Decant's own rows.
const (
	comparedRows       = 1000
	largestComparedMiB = 256
)

// compareBuilt holds the first rows of a file's segment against those that the direct engine would store. A difference is
// a BadInput error. It returns a warning if it cannot tell.
func (d *delegation) compareBuilt(ctx context.Context, file *minionFile, name string, bytes int64) (warning string, err error) {
	unchecked := "The rows that Pinot built from " + file.Name + " were not compared with Decant's own reading, since "
	if bytes > largestComparedMiB<<20 {
		return unchecked + fmt.Sprintf("even that segment is larger than %d MiB.", largestComparedMiB), nil
	}
	start, err := readStart(ctx, file.Input, d.draft.Reader, d.TempDir)
	if err != nil {
		return "", err
	}
	ours, err := start.mapRows(d.plan.Spec)
	if err != nil {
		return "", err
	}
	var built *segment.Reader
	var unreadable error
	if err := download(ctx, d.client, d.draft.Name, name, func(archive io.Reader) error {
		built, unreadable = segment.Open(archive)
		return nil
	}); err != nil {
		return "", err
	}
	var theirs batch.Vector
	for i, column := range d.plan.Spec.Mapping.Stored() {
		if unreadable == nil {
			_, unreadable = built.Column(column.Name, &theirs)
		}
		if unreadable != nil {
			return unchecked + "Decant cannot read that segment.", nil
		}
		if column.Type == batch.JSON || column.Expression != "" && strings.Contains(strings.ToLower(column.Expression), "now(") {
			continue // Pinot spells JSON anew, and has its own clock
		}
		for row := range min(ours.Rows(), theirs.Rows(), comparedRows) {
			if want, got := spellRow(ours.Vectors[i], row), spellRow(&theirs, row); want != got {
				return "", problem.New(problem.BadInput, "Pinot stored %s in column %s of row %d, where Decant reads %s; use the direct engine", got, column.Name, row+1, want)
			}
		}
	}
	return "", nil
}

func spellRow(vector *batch.Vector, row int) string {
	if vector.Nulls[row] {
		return "null"
	}
	var values []string
	for i, end := vector.ValuesOf(row); i < end; i++ {
		values = append(values, vector.Format(i))
	}
	return fmt.Sprintf("%q", strings.Join(values, ", "))
}

// explained is how many failed files are read again for their cause.
const explained = 10

// blame returns the error of a run in which these files failed, with a line for each.
func (d *delegation) blame(ctx context.Context, failures []minion.Failure) error {
	lines := []string{fmt.Sprintf("Nothing was published, because Pinot's minions failed on %s of %s. Mend what is named below and retry, or use the direct engine, which sets bad rows aside.",
		wording.Number(len(failures)), wording.Count(len(d.plan.chosen), "file", "files"))}
	d.progress.note("Reading the files that failed, to find out why.")
	for i, failure := range failures {
		file := d.plan.chosen[failure.Task]
		cause := failure.Cause
		if i < explained {
			found, err := d.firstReject(ctx, file)
			if err != nil {
				found = strings.TrimSuffix(err.Error(), ".")
			}
			cause = cmp.Or(found, cause)
		}
		lines = append(lines, file.Name+": "+wording.Clip(cmp.Or(cause, "Decant finds no fault in it, and Pinot gave no cause. Look for its name in the minion's log; the minion may lack memory, disk or access to the bucket"), 600)+".")
	}
	return problem.New(problem.BadInput, "%s", strings.Join(lines, "\n"))
}

// firstReject reads a file as the direct engine would, up to the first row that Pinot cannot take.
// Pinot itself names no line, and seldom a cause.
func (d *delegation) firstReject(ctx context.Context, input *minionFile) (string, error) {
	file, err := input.Open(ctx)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader, err := input.reader(ctx, file, d.draft.Reader, d.TempDir)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	s := fileStart{input: input.Input}
	for {
		if err := reader.Next(&s.records); errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		s.file.Info = reader.Info()
		if input.Format == formats.CSV && input.Options == nil {
			if cause := minion.FindSemicolon(&s.records, d.plan.Spec.Mapping); cause != "" {
				return cause, nil
			}
		}
		misread := input.translation.Check(new(cloneRecords(&s.records)))
		if output, err := s.mapRows(d.plan.Spec); err == nil && len(output.Rejects) > 0 {
			return describeReject(output.Rejects[0]), nil
		} else if misread != nil {
			return "", misread
		}
	}
}
