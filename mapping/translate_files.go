package mapping

import (
	"fmt"
	"strings"
)

// FailUnfit makes a row that a Mapper rejects fail its file, where the Translation would leave it out uncounted.
func (t *Translation) FailUnfit() {
	guards := strings.Join(t.guards(), " OR ")
	if guards == "" || len(t.spec.Mapping.Unnest) > 0 { // with Unnest they fail already
		return
	}
	if filter := strings.TrimSuffix(strings.TrimSuffix(t.Filter, guards), " OR "); filter != "" {
		t.Filter = filter + " OR " + failing(fmt.Sprintf("(%s) AND NOT (isNotNull(%s) AND %[2]s)", guards, filter))
	} else {
		t.Filter = failing(guards)
	}
}

// failing returns a test that throws where the given one is true, and is otherwise false.
func failing(test string) string {
	return "isNull(isNull(hexToBytes(replace(CAST((" + test + ") AS STRING), 'false', ''))))"
}
