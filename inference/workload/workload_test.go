package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func summary(s Scan) string {
	names := []string{"=", "!=", "range", "null", "pattern", "text", "json", "place", "computed", "truncated"}
	var parts []string
	for _, f := range s.Filters {
		part := f.Column + " " + names[f.Test]
		if f.Test <= Range {
			part += " " + strings.Join(f.Values, ",")
		}
		if !f.Required {
			part = "(" + part + ")"
		}
		parts = append(parts, part)
	}
	for _, a := range s.Aggregates {
		parts = append(parts, a.String())
	}
	if len(s.GroupBy) > 0 {
		parts = append(parts, "by "+strings.Join(s.GroupBy, ","))
	}
	for _, t := range s.Truncations {
		parts = append(parts, t.Granularity+" of "+t.Column)
	}
	if s.NoStarTree != "" {
		parts = append(parts, "no tree")
	}
	return strings.Join(parts, "; ")
}

var readings = map[string]string{
	`SELECT 1 FROM t WHERE date_trunc('HOUR', ts) = 3600000`:                                                                                  "ts truncated; HOUR of ts; no tree",
	`select a, Sum("v") from t where b = 'it''s' and c in (1, -2) group by a`:                                                                 "b = it's; c = 1,-2; SUM(v); by a",
	`SELECT count(x) FROM t WHERE 5 < a AND b BETWEEN 1 AND 2 AND c <> 'x' AND d NOT IN ('y')`:                                                "a range 5,; b range 1,2; c != x; d != y; COUNT(*)",
	`SELECT * FROM t WHERE (a = 1 OR a = 2) AND flag AND ok = true`:                                                                           "(a = 1); (a = 2); flag = true; ok = true",
	`SELECT max(v) FROM t WHERE a = 1 OR b = 2`:                                                                                               "(a = 1); (b = 2); MAX(v); no tree",
	`SELECT 1 FROM t WHERE NOT (a = 1) AND b IS NOT NULL`:                                                                                     "(a = 1); b null; no tree",
	`SELECT 1 FROM t WHERE a LIKE '%\' AND regexp_like(b, '\d') AND lower(c) = 'x' AND d > e`:                                                 "a pattern; b pattern; c computed; e computed; d computed; no tree",
	`SELECT 1 FROM t WHERE TEXT_MATCH(a, 'x') AND JSON_MATCH(b, '"$.k"=''v''')`:                                                               "a text; b json; no tree",
	`SELECT 1 FROM t WHERE ST_Distance(p, ST_Point(1, 2, 1)) < 5000`:                                                                          "p place; no tree",
	`SELECT 1 FROM t WHERE ts > ago('P1D') AND ts <= now() - 1000`:                                                                            "ts range ,; ts range ,",
	`SELECT 1 FROM t WHERE ts >= TIMESTAMP '2024-01-01 00:00:00'`:                                                                             "ts range 2024-01-01 00:00:00,",
	`SELECT dateTrunc('day', ts) d, count(*) n FROM t GROUP BY d ORDER BY n DESC NULLS LAST`:                                                  "COUNT(*); by ts; DAY of ts",
	`SELECT a, b, avg(v) FROM t GROUP BY 1, 2 HAVING min(w) > 3 ORDER BY max(v) LIMIT 5, 10`:                                                  "AVG(v); MIN(w); MAX(v); by a,b",
	`SELECT sum(a * b), COUNT(DISTINCT u), distinct_count_hll(u) FROM t`:                                                                      "SUM(*); DISTINCTCOUNT(u); DISTINCTCOUNTHLL(u); no tree",
	`SELECT sum(v) FILTER (WHERE a = 'x') FROM t`:                                                                                             "(a = x); SUM(v); no tree",
	`SET timeoutMs = 5; SELECT sum(v) / count(*) FROM t WHERE a = ';' OPTION(skipUpsert=true)`:                                                "a = ;; SUM(v); COUNT(*)",
	`SELECT year, month, "order", sum(value) FROM t WHERE type = 1 AND user = 'u' AND source = 's' AND key = 2 GROUP BY year, month, "order"`: "type = 1; user = u; source = s; key = 2; SUM(value); by year,month,order",
	`SELECT CASE WHEN a > 1 THEN b ELSE 'z' END, count(*) FROM t WHERE $segmentName = 'x' GROUP BY 1`:                                         "COUNT(*); by a,b",
	`SELECT extract(YEAR FROM ts), CAST(a AS LONG), count(*) FROM t GROUP BY 1, 2`:                                                            "COUNT(*); by ts,a",
	`SELECT sum(o.v) FROM t o JOIN u ON o.k = u.k WHERE o.a = 1`:                                                                              "a = 1; SUM(v); no tree",
	`WITH c AS (SELECT a, sum(v) s FROM t WHERE b = 1 GROUP BY a) SELECT max(s) FROM c`:                                                       "b = 1; SUM(v); by a",
	`SELECT sum(v) OVER (PARTITION BY a) FROM t WHERE a IS DISTINCT FROM 1`:                                                                   "a computed; no tree",
}

func TestAQueryIsReadForItsFiltersGroupsAndAggregates(t *testing.T) {
	for sql, want := range readings {
		queries, err := ParseAll(Split(sql))
		if assert.NoError(t, err) && assert.Len(t, queries, 1, sql) && assert.Len(t, queries[0].ScansOf("t"), 1, sql) {
			assert.Equal(t, want, summary(queries[0].ScansOf("t")[0]), sql)
		}
	}
}

func TestAScriptIsCutAtSemicolonsOutsideQuotesAndComments(t *testing.T) {
	statements := Split("\ufeff-- first; still\r\nSELECT ';' FROM \"a;b\";;\n/* ; */ SET x=1; SELECT 2 FROM t -- last\n;\n-- only a comment")
	assert.Equal(t, []string{"-- first; still\nSELECT ';' FROM \"a;b\"", "/* ; */ SET x=1; SELECT 2 FROM t -- last"}, statements)
	assert.Equal(t, statements, Split(Join(statements)))
}

func TestAFaultyQueryIsNamed(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a\nFROM t WHERE a = = 1": `line 2 makes no sense from "= 1"`,
		"SELECT a FROM t WHERE":          "ends too soon",
		"DROP TABLE t":                   "not a SELECT",
		"SELECT 1":                       "reads no table",
		"SELECT 'a FROM t":               "cannot be read",
		"SELECT " + strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40) + " FROM t": "more than 32 levels",
	} {
		_, err := ParseAll([]string{"SELECT a FROM t", sql})
		assert.ErrorContains(t, err, "Query 2, ")
		assert.ErrorContains(t, err, want)
	}
}

func TestTheDeepestQueryThatIsAllowedIsRead(t *testing.T) {
	for _, wrap := range []string{"(%s)", "f(%s)", "CASE WHEN %s THEN 1 END", "CAST(%s AS INT)", "(SELECT %s FROM t)", "NOT (%s OR a = 1)", "timestampAdd(DAY, 1, %s)"} {
		inner := "a"
		for range maxDepth - 1 {
			inner = fmt.Sprintf(wrap, inner)
		}
		_, err := parse("SELECT 1 FROM t WHERE " + inner)
		assert.NoError(t, err, wrap)
		_, err = parse("SELECT 1 FROM t WHERE " + strings.Replace(inner, "a", "a = =", 1))
		assert.Error(t, err, wrap)
	}
}

func TestRedirectingChangesOnlyTheTable(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT t, 'FROM t' FROM "t" WHERE t = 1`:                 `SELECT t, 'FROM t' FROM scratch WHERE t = 1`,
		`SELECT a FROM db.other WHERE a IN (SELECT a FROM other)`: `SELECT a FROM scratch WHERE a IN (SELECT a FROM scratch)`,
		`SELECT t.a FROM t`: `SELECT t.a FROM scratch AS "t"`,
	} {
		query, err := parse(sql)
		require.NoError(t, err)
		got, isAlone := query.Redirected("t", "scratch")
		assert.Equal(t, want, got)
		assert.True(t, isAlone)
	}
	for _, sql := range []string{`SELECT a FROM t JOIN u ON t.k = u.k`, `SELECT look_up('u', 'a', 'k', k) FROM t`} {
		query, err := parse(sql)
		require.NoError(t, err)
		_, isAlone := query.Redirected("t", "scratch")
		assert.False(t, isAlone, sql)
	}
}

func FuzzParse(f *testing.F) {
	for sql := range readings {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, script string) {
		require.Len(t, respell(script), len(script))
		for _, sql := range Split(script) {
			if query, err := parse(sql); err == nil {
				redirected, isAlone := query.Redirected("t", "scratch")
				require.True(t, !isAlone || strings.Contains(redirected, "scratch"))
			}
		}
	})
}

func TestALimitIsReplacedOrAdded(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a FROM t -- no LIMIT 3":                "SELECT a FROM t LIMIT 9 -- no LIMIT 3",
		"SELECT a FROM t limit 2, 5 OPTION(x=1)":       "SELECT a FROM t LIMIT 9 OPTION(x=1)",
		"SELECT a FROM (SELECT a FROM t LIMIT 1) AS s": "SELECT a FROM (SELECT a FROM t LIMIT 1) AS s LIMIT 9",
	} {
		query, err := parse(sql)
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(want), strings.Fields(query.Limited(9).SQL))
	}
}
