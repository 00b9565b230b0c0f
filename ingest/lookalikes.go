package ingest

import (
	"path"
	"slices"
	"strings"

	"decant/ingest/publish"
)

// lookalikes finds inputs that a table does not hold but that are probably its files over again: changed, compressed,
// or reached by another path. It has the table's names by their last part, and its contents' fingerprints.
type lookalikes map[string][]string

func (l lookalikes) add(held publish.Input) {
	name := withoutCompression(held.Name)
	content, _, _ := strings.Cut(held.Fingerprint, "-")
	for _, key := range []string{path.Base(name), "/" + content} {
		l[key] = append(l[key], name)
	}
}

func (l lookalikes) has(input Input) bool {
	name := withoutCompression(input.Name)
	content, _, _ := strings.Cut(input.Fingerprint, "-")
	isSameFile := func(held string) bool {
		a, b := "/"+strings.TrimPrefix(name, "/"), "/"+strings.TrimPrefix(held, "/")
		return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
	}
	return len(l["/"+content]) > 0 || slices.ContainsFunc(l[path.Base(name)], isSameFile)
}

func withoutCompression(name string) string {
	if extension := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".zip"}, extension) {
		return strings.TrimSuffix(name, extension)
	}
	return name
}
