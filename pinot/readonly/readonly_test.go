package readonly

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var tablesOf = map[string]string{
	`SELECT x, y FROM a WHERE z IN (1, 2) GROUP BY x, y ORDER BY x, y LIMIT 1, 5;`:         "a",
	`SELECT EXTRACT(DAY FROM t), x IS NOT DISTINCT FROM y, 'FROM b' FROM "a-1" -- FROM c`:  "a-1",
	`SET useMultistageEngine = true; SELECT 1 FROM a x JOIN (b, c) ON x.i = b.i, d`:        "a b c d",
	`SELECT (SELECT 1 FROM b) FROM (SELECT * FROM a) s, c UNION SELECT 1 FROM d`:           "b a c d",
	`WITH a AS (SELECT * FROM a), w (x) AS (SELECT x FROM a) SELECT * FROM w, b`:           "a b",
	`SELECT * FROM (WITH b AS (SELECT 1 FROM a) SELECT * FROM b), b`:                       "a b",
	`EXPLAIN PLAN FOR SELECT "look_Up"('b', 'x', 'k', k) FROM a`:                           "b a",
	`SELECT 1 FROM a WHERE IN_SUBQUERY(x, 'SELECT ID_SET(x) FROM b WHERE y = ''z'' ') = 1`: "a b",
}

func TestEveryTableIsFound(t *testing.T) {
	for sql, want := range tablesOf {
		statement, err := Check(sql, 10)
		require.NoError(t, err, sql)
		assert.Equal(t, want, strings.Join(statement.Tables, " "), sql)
	}
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	for _, sql := range []string{
		"", "INSERT INTO a FROM FILE 'x'", "SELECT 1", "SELECT 1 FROM a; SELECT 1 FROM b", "SELECT 1 FROM db.a", "SELECT 1 FROM `a`",
		"SELECT 1 FROM a UNION TABLE b", "SELECT 1 FROM a OPTION(timeoutMs=1)", "SET timeoutMs = 1; SELECT 1 FROM a", "SELECT 'x FROM a",
		"SELECT lookUp(concat('b', ''), 'x') FROM a", "SELECT inSubquery(x, concat('a', 'b')) FROM a", "SELECT groovy('', '') FROM a",
		`SELECT E'a\' FROM a`, "SELECT 1 FROM a LIMIT ALL", "SELECT 1 FROM a // x", "SELECT 1 FROM " + strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40),
	} {
		_, err := Check(sql, 10)
		assert.Error(t, err, sql)
	}
}

func TestRowsAreLimited(t *testing.T) {
	for given, want := range map[string]string{";": " LIMIT 10", " LIMIT 3": " LIMIT 3", " LIMIT 50, 99": " LIMIT 50, 10"} {
		statement, err := Check("SELECT x FROM a"+given, 10)
		require.NoError(t, err)
		assert.Equal(t, "SELECT x FROM a"+want, statement.SQL)
	}
}

func FuzzCheck(f *testing.F) {
	for sql := range tablesOf {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if statement, err := Check(sql, 10); err == nil {
			assert.NotEmpty(t, statement.Tables)
		}
	})
}
