package trial

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/inference/workload"
)

func TestOnlyAQueryOfTheStandInIsRun(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT t.a, SUM(b) FILTER (WHERE c > 1) FROM t GROUP BY t.a LIMIT 5`:      "",
		`SET timeoutMs = 5000; SELECT a FROM "t"`:                                  "",
		`SELECT a FROM t LIMIT 3 OPTION(timeoutMs=5000)`:                           "",
		`WITH few AS (SELECT a FROM t) SELECT a FROM few`:                          "",
		`SELECT a FROM t JOIN u ON t.k = u.k`:                                      "other tables",
		`WITH u AS (SELECT a FROM u) SELECT a FROM t WHERE a IN (SELECT a FROM u)`: "other tables",
		`SELECT groovy('{}', 'arg0', a) FROM t`:                                    "Groovy",
	} {
		queries, err := workload.ParseAll([]string{sql})
		require.NoError(t, err, sql)
		if got := whyNotRun(queries[0], "t", "scratch"); want == "" {
			assert.Empty(t, got, sql)
		} else {
			assert.Contains(t, got, want, sql)
		}
	}
}
