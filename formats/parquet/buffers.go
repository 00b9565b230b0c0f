package parquet

import (
	"sync"

	"decant/batch"
)

// buffers hold a column's current page and its dictionary.
type buffers struct {
	// buffer is the expanded page, and decoded its values if they cannot be read there.
	buffer, decoded  []byte
	defined, repeats []byte
	indexes          []uint32
	page, dictionary values
	dictionaryKinds  []batch.Kind
	shortWords       []shortWord
}

// fileBuffers are those of one Reader.
type fileBuffers struct {
	compressed []byte
	columns    []buffers
}

// spareBuffers go from one file to the next, whose pages are mostly of the same sizes. Some writers make a page of a
// whole row group, and fresh memory for it costs as much as decoding it does.
var spareBuffers sync.Pool

func (r *Reader) borrowBuffers() {
	spare, ok := spareBuffers.Get().(*fileBuffers)
	if !ok || len(spare.columns) != len(r.root.leaves) {
		return
	}
	r.pages.compressed = spare.compressed
	for i, leaf := range r.root.leaves {
		leaf.buffers = spare.columns[i]
	}
}

func (r *Reader) giveBackBuffers() {
	spare := &fileBuffers{compressed: r.pages.compressed, columns: make([]buffers, len(r.root.leaves))}
	r.pages.compressed = nil
	for i, leaf := range r.root.leaves {
		spare.columns[i], leaf.buffers = leaf.buffers, buffers{}
	}
	spareBuffers.Put(spare)
}
