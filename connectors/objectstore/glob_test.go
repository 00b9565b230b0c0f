package objectstore

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/problem"
)

func TestGlobs(t *testing.T) {
	for _, c := range []struct{ pattern, prefixes, selected, passedOver string }{
		{"", "", "a|a/b|a//b|_day=1/a", "a/|_SUCCESS|a/.b|_tmp/a|a_$folder$|~$a.xlsx"},
		{"a/*.csv", "a/", "a/b.csv|a/out.csv/part-0", "a/b/c.csv|a/b.csv.gz|a/.b.csv|a/out.csv/_SUCCESS|ab.csv"},
		{"a/**/*.csv", "a/", "a/b.csv|a/b/c/d.csv", "a/_temporary/b.csv|a/b.json"},
		{"a/**.csv", "a/", "a/b.csv|a/b/c.csv", "a/b"},
		{"a/**", "a/", "a/b|a/b/c", "a|a/_b"},
		{"a/20??-*/", "a/20", "a/2023-01/b", "a/2023-01|a/203-01/b"},
		{"{b,a{1,2}}/x/*", "a1/x/|a2/x/|b/x/", "a1/x/y|b/x/y", "a/x/y"},
		{"a/[!0-4].csv", "a/", "a/5.csv|a/é.csv", "a/3.csv"},
		{"report [final].csv", "report ", "report [final].csv|report f.csv", "report x.csv"},
		{`a\*b\c[{x}`, `a*b\c[{x}`, `a*b\c[{x}`, `axb\c[{x}`},
		{"_raw/_*.csv", "_raw/_", "_raw/_a.csv", "_raw/a.csv"},
	} {
		g, err := parseGlob(c.pattern)
		require.NoError(t, err)
		assert.Equal(t, strings.Split(c.prefixes, "|"), g.prefixes, c.pattern)
		for keys, want := range map[string]bool{c.selected: true, c.passedOver: false} {
			for key := range strings.SplitSeq(keys, "|") {
				selected, _ := g.match(key)
				assert.Equal(t, want, selected, "%s on %s", c.pattern, key)
			}
		}
	}
}

func TestTooManyAlternatives(t *testing.T) {
	_, err := parseGlob(strings.Repeat("{a,b}", 800))
	assert.Equal(t, problem.Limit, problem.CodeOf(err))
}

func TestSplitPath(t *testing.T) {
	for _, path := range []string{"b/k/x ", "s3://b/k/x ", " S3A://b/k/x ", "/b/k/x "} {
		bucket, rest, err := SplitPath("s3", path)
		require.NoError(t, err, path)
		assert.Equal(t, []string{"b", "k/x "}, []string{bucket, rest}, path)
	}
	for _, path := range []string{"", "s3://", "gs://b/k", "https://b.example/k", "b*/k", "../k", "arn:aws:s3:::b", "b/\xff", "b/" + strings.Repeat("k", 5000)} {
		_, _, err := SplitPath("s3", path)
		assert.Equal(t, problem.Invalid, problem.CodeOf(err), path)
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("a/**/{b,c}?[x-z].csv", "a/d/b1y.csv", "e")
	f.Add(`a\[/*/b`, "a[/c/d/e", "b")
	f.Fuzz(func(t *testing.T, pattern, key, sibling string) {
		if !utf8.ValidString(pattern+"/"+key) || len(pattern) > maxPathBytes {
			return
		}
		own, err := parseGlob(escape(key))
		require.NoError(t, err)
		selected, _ := own.match(key)
		require.True(t, own.plain && own.prefixes[0] == key && selected != isMarker(key), "an escaped key selects itself")

		g, err := parseGlob(pattern)
		if err != nil {
			return
		}
		selected, barren := g.match(key)
		if selected {
			require.True(t, slices.ContainsFunc(g.prefixes, func(p string) bool { return strings.HasPrefix(key, p) }), "a selected key is never listed")
		}
		if inside, _ := g.match(barren + sibling); barren != "" {
			require.False(t, inside, "a folder that is jumped over has a match")
		}
	})
}
