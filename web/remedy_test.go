package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMessagesLoseTheirFlagsAndNothingElse(t *testing.T) {
	for message, want := range map[string]string{
		"Mend the input, or raise the budget (--max-rejected).":                 "Mend the input, or raise the budget.",
		"Choose it all the same (--time-column sold_at) to reject those rows.":  "Choose it all the same to reject those rows.",
		`The value "(--help)" is no number. Answer with care (as in the file).`: `The value "(--help)" is no number. Answer with care (as in the file).`,
		"Column a: is 1,234 the number 1234 or 1.234? Answer with --decimal-mark . or --decimal-mark , (in a Spec, the column's decimal_mark). " +
			"Column b: which? Answer with --date-order dmy or --date-order mdy (in a Spec, the column's date_order).": "Column a: is 1,234 the number 1234 or 1.234? Answer here. Column b: which? Answer here.",
	} {
		assert.Equal(t, want, withoutFlags(message, "here"))
	}
}
