package service

import (
	"cmp"
	"strconv"

	"decant/problem"
	"decant/store"
)

// The sizes of a page.
const (
	DefaultPageSize = 50
	MaxPageSize     = 1000
)

// Paging asks for one page of a list. The zero value is the first page.
type Paging struct {
	// Cursor is the NextCursor of the page before.
	Cursor string
	Limit  int
}

// Page is part of a list. Records come newest first, and rejected rows in the input's order.
type Page[T any] struct {
	Items []T `json:"items"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor,omitempty"`
}

func (p Paging) size() (int, error) {
	if p.Limit < 0 || p.Limit > MaxPageSize {
		return 0, problem.New(problem.Invalid, "The limit must be from 1 to %d.", MaxPageSize).At("limit")
	}
	return cmp.Or(p.Limit, DefaultPageSize), nil
}

// position reads a cursor that is a number, which is first when the cursor is empty.
func (p Paging) position(first int64) (int64, error) {
	if p.Cursor == "" {
		return first, nil
	}
	position, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil || position < 0 {
		return 0, badCursor()
	}
	return position, nil
}

func badCursor() error {
	return problem.New(problem.Invalid, "The cursor is not one that this list gave. Start again without it.").At("cursor")
}

// list checks the right to view, and fetches one record more than a page to learn whether another follows.
func list[T any](actor Actor, paging Paging, cursorOf func(T) string, fetch func(store.Window) ([]T, error)) (Page[T], error) {
	size, err := paging.size()
	if err := cmp.Or(actor.may(view), err); err != nil {
		return Page[T]{}, err
	}
	if !store.Storable(paging.Cursor) {
		return Page[T]{}, badCursor()
	}
	items, err := fetch(store.Window{Before: paging.Cursor, Limit: size + 1})
	if err != nil || len(items) <= size {
		return Page[T]{Items: items}, err
	}
	return Page[T]{Items: items[:size], NextCursor: cursorOf(items[size-1])}, nil
}
