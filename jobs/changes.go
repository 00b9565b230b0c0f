package jobs

import (
	"cmp"
	"fmt"

	"decant/dataset"
)

// changes tells how the table that every row led to differs from the one that the preview showed.
func changes(previewed *dataset.Spec, final dataset.Spec) []string {
	sentences := []string{}
	if previewed == nil {
		return sentences
	}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	shown := map[string]dataset.Column{}
	for _, column := range previewed.Mapping.Stored() {
		shown[column.Name] = column
	}
	for _, column := range final.Mapping.Stored() {
		before, found := shown[column.Name]
		delete(shown, column.Name)
		switch {
		case !found:
			say("Column %s (%s) was added: the preview's rows did not have it.", column.Name, typeOf(column))
		case typeOf(before) != typeOf(column):
			say("Column %s is %s, not %s as previewed, to fit the rows after the preview.", column.Name, typeOf(column), typeOf(before))
		case before.Role != column.Role:
			say("Column %s has the role %s, not %s as previewed.", column.Name, column.Role, before.Role)
		case before.DateOrder != "" && before.DateOrder != column.DateOrder:
			say("The dates of column %s were read as %s, not %s as previewed.", column.Name, cmp.Or(column.DateOrder, "written"), before.DateOrder)
		case before.DecimalMark != "" && before.DecimalMark != column.DecimalMark:
			say("The decimal mark of column %s is %q, not %q as previewed.", column.Name, cmp.Or(column.DecimalMark, "."), before.DecimalMark)
		}
	}
	for _, column := range previewed.Mapping.Stored() {
		if _, missing := shown[column.Name]; missing {
			say("Column %s was previewed but is not in the table.", column.Name)
		}
	}
	if before, after := previewed.Table.Time(), final.Table.Time(); before != after {
		say("The time column is %s, not %s as previewed.", cmp.Or(after, "none"), cmp.Or(before, "none"))
	}
	return sentences
}

func typeOf(column dataset.Column) string {
	if column.MultiValue {
		return "a list of " + string(column.Type)
	}
	return string(column.Type)
}
