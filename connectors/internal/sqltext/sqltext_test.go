package sqltext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneSelectIsAccepted(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		kept, tail string
	}{
		{Snowflake, "select 1", " ;; -- it's done"},
		{Snowflake, `/* ; */ (SELECT 'a'';', "b"";\", $$;'$$, a$$b FROM t) UNION SELECT '\';'`, "\r\n// )"},
		{BigQuery, "# ;\nWITH a AS (SELECT '''it's;''', \";\", `a\\`;`) SELECT * FROM a", ";"},
		{BigQuery, "FROM t |> WHERE a", " /* ( */"},
	} {
		got, err := c.dialect.Select(c.kept + c.tail)
		require.NoError(t, err, c.kept)
		assert.Equal(t, c.kept, got)
	}
}

func TestAnythingElseIsRefused(t *testing.T) {
	for query, message := range map[string]string{
		"-- nothing":                   "only reads",
		"DELETE FROM t":                "only reads",
		"selection":                    "only reads",
		"SELECT 1; DROP TABLE t":       "more than one",
		"SELECT 1 --\r; DROP TABLE t":  "more than one",
		"SELECT 1 ->> DELETE FROM t":   "more than one",
		"SELECT 1) UNION (SELECT 2":    "never opened",
		"SELECT (1":                    "never closes",
		`SELECT 'a\'`:                  "never closed",
		"SELECT 1 /*/":                 "never closed",
		strings.Repeat(" ", 256<<10+1): "longer than",
	} {
		for _, dialect := range []Dialect{BigQuery, Snowflake} {
			_, err := dialect.Select(query)
			assert.ErrorContains(t, err, message)
		}
	}
}

func FuzzSelect(f *testing.F) {
	for _, seed := range []string{"SELECT 1; -- x", "a\"b`c'\\", "$$;\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || len(text) > MaxQueryBytes/8 {
			return
		}
		for _, dialect := range []Dialect{BigQuery, Snowflake} {
			queries := []string{"SELECT " + dialect.Name(text) + ", " + Literal(text)}
			if kept, err := dialect.Select(text); err == nil {
				queries = append(queries, "SELECT * FROM ("+kept+") LIMIT 1")
			}
			for _, query := range queries {
				again, err := dialect.Select(query)
				require.NoError(t, err)
				require.Equal(t, query, again)
			}
		}
	})
}
