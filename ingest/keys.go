package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"decant/dataset"
	"decant/problem"
	"decant/wording"
)

func (r keyedRow) String() string { return fmt.Sprintf("%s, line %d", r.file, r.line) }

func spellKey(key string) string { return wording.Value(strings.ReplaceAll(key, keySeparator, ", ")) }

// settleKeys deals with the rows of a dimension table that share a key. Pinot would take them all, and a lookup would
// then find any one of them.
func (s *survey) settleKeys(ctx context.Context, p pass, f *findings) error {
	const mostShown = 3
	latest, superseded := map[string]keyedRow{}, map[rowPlace]bool{}
	var examples []string
	for _, outlet := range f.outlets() {
		for _, row := range outlet.watch.keys {
			if earlier, found := latest[row.key]; found {
				if superseded[earlier.rowPlace] = true; len(examples) < mostShown {
					examples = append(examples, fmt.Sprintf("%s is in %s and again in %s", spellKey(row.key), earlier, row))
				}
			}
			latest[row.key] = row
		}
	}
	if len(latest)+len(superseded) > maxDimensionRows {
		f.Faults = append(f.Faults, problem.New(problem.Limit, "A dimension table is held in every server's memory, and may have %s rows; make this an ordinary table.",
			wording.Number(maxDimensionRows)).At("table.dimension"))
		return nil
	}
	if len(superseded) == 0 {
		return nil
	}
	found := fmt.Sprintf("%s the primary key of an earlier row: %s.", wording.Count(len(superseded), "row repeats", "rows repeat"), strings.Join(examples, "; "))
	if f.Spec.Table.DuplicateKeys != dataset.KeepLast {
		f.Faults = append(f.Faults, problem.New(problem.Question, "%s Mend the input, or keep the last row of each key (duplicate_keys: keep_last).", found).At("table.duplicate_keys"))
		return nil
	}
	f.Warnings = append(f.Warnings, found+" The last row of each key is kept, and the others count as filtered.")
	again := *s
	again.equip = func(o *outlet, spec dataset.Spec) error {
		o.watch.superseded = superseded
		return s.equip(o, spec)
	}
	f.release()
	return again.mapRows(ctx, p, f, "Reading again, to keep the last row of each key.")
}

// checkHeldKeys refuses what would leave a dimension table with two rows for a key.
func (l *load) checkHeldKeys(ctx context.Context, f *findings) error {
	if l.existing == nil || !f.Spec.Table.Dimension || l.published {
		return nil
	}
	if len(l.rewrite.names()) > 0 {
		return problem.New(problem.Conflict, "Rows of the dimension table %s cannot be replaced, since Pinot's lookups would go on finding the old ones; load into a new table.", f.Spec.Name)
	}
	keys := f.Spec
	keys.Mapping.Columns = slices.DeleteFunc(f.Spec.Mapping.Stored(), func(c dataset.Column) bool { return !slices.Contains(f.Spec.Table.PrimaryKey, c.Name) })
	rows, err := FirstRows(ctx, l.client, keys, nil, maxDimensionRows)
	if err != nil {
		return err
	}
	held := make(map[string]bool, len(rows))
	for _, cells := range rows {
		held[keyOf(cells)] = true
	}
	for _, outlet := range f.outlets() {
		if i := slices.IndexFunc(outlet.watch.keys, func(row keyedRow) bool { return held[row.key] }); i >= 0 {
			row := outlet.watch.keys[i]
			return problem.New(problem.Conflict, "The dimension table %s already holds the key %s of %s; leave out the rows that it has, or load all into a new table.",
				f.Spec.Name, spellKey(row.key), row)
		}
	}
	return nil
}
