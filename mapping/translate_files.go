package mapping

import "strings"

// FailUnfit makes a row that a Mapper rejects fail its file, where the Translation would leave it out uncounted.
func (t *Translation) FailUnfit() {
	guards := strings.Join(t.guards(), " OR ")
	if guards != "" && len(t.spec.Mapping.Unnest) == 0 { // with Unnest they fail already
		t.Filter = strings.TrimSuffix(t.Filter, guards) + "((" + guards + ") AND isNull(hexToBytes('a value does not fit its column')))"
	}
}
