package objectstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
	"decant/connectors/connectortest"
	"decant/problem"
)

// listedStore lists sorted keys in small pages. Keys that end in "empty" are so.
type listedStore struct {
	Store
	keys         []string
	pageSize     int
	ignoresAfter bool
	requests     int
}

func (s *listedStore) List(_ context.Context, query Query) (Listing, error) {
	s.requests++
	after := query.Token
	if after == "" && !s.ignoresAfter {
		after = query.After
	}
	var listing Listing
	for _, key := range s.keys {
		if key <= after || !strings.HasPrefix(key, query.Prefix) {
			continue
		}
		if n := len(listing.Objects); n == min(s.pageSize, query.Limit) {
			listing.NextToken = listing.Objects[n-1].Key
			break
		}
		object := Object{Bucket: query.Bucket, Key: key, Size: 1}
		if strings.HasSuffix(key, "empty") {
			object.Size = 0
		}
		listing.Objects = append(listing.Objects, object)
	}
	return listing, nil
}

func selectedKeys(t *testing.T, store Store, pattern string) []string {
	files, err := connectortest.ListFiles(t.Context(), Source{Store: store, Scheme: "x"}, connectors.Selection{Path: "b/" + pattern})
	require.NoError(t, err)
	var keys []string
	for _, file := range files {
		keys = append(keys, strings.TrimPrefix(file.Name, "x://b/"))
	}
	return keys
}

func TestListingFindsWhatMatchingEveryKeyWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := func(names ...string) string {
		parts := make([]string, 1+random.IntN(4))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	for range 400 {
		store := &listedStore{pageSize: 1 + random.IntN(5), ignoresAfter: random.IntN(3) == 0}
		for range 60 {
			store.keys = append(store.keys, path("a", "a-", "ab", "b", "_t", "é"))
		}
		slices.Sort(store.keys)
		store.keys = slices.Compact(store.keys)
		pattern := path("a", "b", "*", "**", "a*", "?", "{a,ab,b}", "[ab]", "_t") + "/"
		g, err := parseGlob(pattern)
		require.NoError(t, err)
		var want []string
		for _, key := range store.keys {
			if selected, _ := g.match(key); selected {
				want = append(want, key)
			}
		}
		require.Equal(t, want, selectedKeys(t, store, pattern), pattern)
	}
}

func TestFoldersWithoutAMatchAreJumpedOver(t *testing.T) {
	store := &listedStore{pageSize: 10}
	for i := range 2000 {
		store.keys = append(store.keys, fmt.Sprintf("archive/%04d.csv", i))
	}
	store.keys = append(store.keys, "new.csv")
	assert.Equal(t, []string{"new.csv"}, selectedKeys(t, store, "*.csv"))
	assert.Equal(t, 2, store.requests)

	store.requests = 0
	_, err := Source{Store: store}.Sample(t.Context(), connectors.Selection{Path: "b/**/*.json"})
	assert.Equal(t, problem.Limit, problem.CodeOf(err))
	assert.Equal(t, samplePages, store.requests)
}

func TestANameMeansTheObjectOrElseTheFolder(t *testing.T) {
	store := &listedStore{pageSize: 10, keys: []string{"a", "a/1", "b-old/1", "b/1", "empty", "empty/1", "lone-empty"}}
	for name, want := range map[string]string{"a": "a", "a/": "a/1", "b": "b/1", "empty": "empty/1", "lone-empty": "lone-empty"} {
		assert.Equal(t, []string{want}, selectedKeys(t, store, name), name)
	}
}
