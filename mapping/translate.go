package mapping

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"decant/batch"
	"decant/dataset"
	"decant/pinot"
	"decant/pinot/segment"
	"decant/problem"
	"decant/wording"
)

// Translation is a Mapping in the terms of Pinot's own ingestion, which streams and minion tasks use.
//
// Pinot skips a transform when the record has a value under the column's name. So a column that is named like its
// field gets only Pinot's own conversion, and a column of another name gets a transform that reads more spellings.
// Fit renames the columns that need one.
type Translation struct {
	Transforms []pinot.TransformConfig
	// Filter leaves out what the Mapping filters, and what it rejects but Pinot would store changed.
	Filter      string
	ComplexType *pinot.ComplexTypeConfig
	// Warnings are about what Pinot stores otherwise than the preview shows.
	Warnings []string

	spec     dataset.Spec
	release  pinot.Capabilities
	linker   *linker
	readings []*reading
}

// Translate spells a resolved Spec's Mapping for a release of Pinot. Its error is a problem.List that names what
// Pinot cannot express, and the way out. Whether the records suit the Translation is for Misreads to say.
func Translate(spec dataset.Spec, release pinot.Capabilities) (*Translation, error) {
	columns := slices.Clone(spec.Mapping.Columns)
	l := newLinker(columns, time.Time{})
	filter := l.linkFilter(spec.Mapping.Filter)
	for i := range columns {
		if !columns[i].Drop {
			l.link(i)
		}
	}
	if err := l.faults.Err(); err != nil {
		return nil, err
	}
	t := &Translation{spec: spec, release: release, linker: l, readings: make([]*reading, len(columns))}
	if len(spec.Mapping.Flatten)+len(spec.Mapping.Unnest) > 0 {
		t.ComplexType = &pinot.ComplexTypeConfig{Unnest: spec.Mapping.Unnest, Delimiter: ".", ListsToJSON: "NON_PRIMITIVE"}
	}
	for _, i := range l.order {
		t.translateColumn(i)
	}
	var leftOut []string
	if filter != nil {
		leftOut = append(leftOut, t.holds(t.spell(filter, "mapping.filter", "The filter")))
	}
	t.Filter = strings.Join(slices.Concat(t.guardChanges(), leftOut, t.guards()), " OR ")
	return t, l.faults.Err()
}

// Apply puts the Translation into a table's ingestion config.
func (t *Translation) Apply(config *pinot.IngestionConfig) {
	config.Transforms, config.ComplexType = t.Transforms, t.ComplexType
	if t.Filter != "" {
		config.Filter = &pinot.FilterConfig{Function: t.Filter}
	}
}

func (t *Translation) translateColumn(i int) {
	column, faults := t.linker.columns[i], &t.linker.faults
	source := sourceOf(&t.spec, column.Field())
	switch f := t.linker.formulas[i]; {
	case column.FromPath != "":
		faults.Add(dataset.ColumnPath(i, "from_path"), "Column %s takes its value from a file's name, which Pinot's own ingestion does not know. Remove it, or give it an expression.", column.Name)
	case f != nil:
		source = t.spell(f, dataset.ColumnPath(i, "expression"), "Column "+column.Name)
		if column.Type == batch.Timestamp && column.TimeFormat == "" && f.program.Type().Type != batch.String {
			column.TimeFormat = epochMillis
		}
	}
	r := newReading(column, &t.spec, source, t.release)
	t.readings[i] = r
	if r.obstacle != "" {
		faults.Add(dataset.ColumnPath(i, r.setting), "Pinot's own ingestion cannot fill column %s: %s.", column.Name, r.obstacle)
	}
	if column.Drop {
		return
	}
	if column.Type == batch.JSON && column.Field() != "" {
		t.Warnings = append(t.Warnings, fmt.Sprintf("Pinot writes the JSON in column %s anew: keys may change their order, true and false may become text, and empty values may be left out.", column.Name))
	}
	if r.direct {
		if r.needsTransform {
			faults.Add(dataset.ColumnPath(i, "name"), "%s", nameInUse(column.Name))
		}
		return
	}
	if isRecordField(&t.spec, column.Name, t.linker.columns...) {
		faults.Add(dataset.ColumnPath(i, "name"), "%s", nameInUse(column.Name))
	}
	t.Transforms = append(t.Transforms, pinot.TransformConfig{Column: column.Name, Function: r.value})
}

func nameInUse(name string) string {
	return fmt.Sprintf("The records have a field named %s, and Pinot would store that field as it is, ignoring how the column is defined. Give the column another name, such as %s_2.", name, name)
}

// nullFailsOnOlder are the functions that Pinot 0.11 computes as later releases do, unless an argument is null.
var nullFailsOnOlder = []string{"and", "or", "not", "in", "between"}

// spell writes a formula over the fields themselves, since Pinot's transforms see no converted values.
func (t *Translation) spell(f *formula, field, subject string) string {
	transform, err := f.program.TransformOver(func(input int) string { return t.readings[f.inputs[input]].typed() })
	if err != nil {
		t.linker.faults.Add(field, "%s", err)
	}
	if t.release.NewerTransforms {
		return transform.Text
	}
	missing := slices.DeleteFunc(slices.Clone(transform.NeedsPinot15), func(name string) bool { return slices.Contains(nullFailsOnOlder, name) })
	if len(missing) > 0 {
		t.linker.faults = append(t.linker.faults, problem.New(problem.Invalid,
			"%s uses %s, which the ingestion of Pinot %s lacks or computes otherwise. Write it another way, compute it in queries, or upgrade to Pinot 1.3 or later.",
			subject, wording.List(missing), t.release.Version).At(field))
	} else if len(transform.NeedsPinot15) > 0 {
		t.forbidNulls(f)
	}
	return transform.Text
}

func (t *Translation) forbidNulls(f *formula) {
	for _, input := range f.inputs {
		if inner := t.linker.formulas[input]; inner != nil {
			t.forbidNulls(inner)
		} else if t.linker.columns[input].Default == nil {
			t.readings[input].ifNull = "Pinot " + t.release.Version + " drops a record when AND, OR, NOT, IN or BETWEEN meets a null; give the column a default"
		}
	}
}

// holds makes a test false where it is null, which OR cannot take on 0.11.
func (t *Translation) holds(test string) string {
	if t.release.NewerTransforms {
		return "(" + test + ")"
	}
	return "(isNotNull(" + test + ") AND (" + test + "))"
}

// guards are true of the rows that a Mapper rejects and Pinot would store with a value cut, wrapped or made up.
func (t *Translation) guards() (tests []string) {
	for _, i := range t.linker.order {
		column, r := t.linker.columns[i], t.readings[i]
		if r.unfit != "" {
			tests = append(tests, r.unfit)
		}
		if column.Drop {
			continue
		}
		if column.Name == t.spec.Table.Time() && column.Type == batch.Timestamp {
			name := quoteName(column.Name)
			tests = append(tests, fmt.Sprintf("isNull(%s) OR CAST(%[1]s AS LONG) < %[2]d OR CAST(%[1]s AS LONG) >= %[3]d", name, segment.MinTime, segment.MaxTime))
		} else if t.spec.Stream.Mode.IsKeyed() && slices.Contains(t.spec.Table.PrimaryKey, column.Name) && column.Default == nil {
			r.ifNull = "Pinot takes all records without a key for one and the same; filter them out, or choose another key"
		}
	}
	if len(tests) == 0 || len(t.spec.Mapping.Unnest) == 0 {
		return tests
	}
	// Only a failure takes the record's other rows with it, as a Mapper's reject does.
	return []string{"((" + strings.Join(tests, " OR ") + ") AND isNull(hexToBytes('a value does not fit its column')))"}
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
