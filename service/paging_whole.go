package service

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// Order is how a list that is read whole is cut into pages. A cursor holds the key of a page's last item, so it stays
// right when that item or any other is removed.
type Order[T any] struct {
	// key differs from item to item, and is never empty.
	key        func(index int, item T) string
	descending bool
}

// Ascending orders by a key that no two items share.
func Ascending[T any](key func(T) string) Order[T] {
	return Order[T]{key: func(_ int, item T) string { return key(item) }}
}

// Descending is the reverse of Ascending.
func Descending[T any](key func(T) string) Order[T] {
	return Order[T]{key: Ascending(key).key, descending: true}
}

// AsGiven keeps the order of a list that has no key to sort by.
func AsGiven[T any]() Order[T] {
	return Order[T]{key: func(index int, _ T) string { return fmt.Sprintf("%010d", index) }}
}

// NameKey sorts by a name in any case, and equal names by id.
func NameKey(name, id string) string { return strings.ToLower(name) + "\x00" + id }

func (o Order[T]) compare(a, b string) int {
	if o.descending {
		return strings.Compare(b, a)
	}
	return strings.Compare(a, b)
}

// Page returns the part of items that paging asks for.
func (o Order[T]) Page(items []T, paging Paging) (Page[T], error) {
	size, err := paging.size()
	if err != nil {
		return Page[T]{}, err
	}
	after, err := base64.RawURLEncoding.DecodeString(paging.Cursor)
	if err != nil {
		return Page[T]{}, badCursor()
	}
	type keyed struct {
		key  string
		item T
	}
	var rest []keyed
	for i, item := range items {
		if key := o.key(i, item); paging.Cursor == "" || o.compare(key, string(after)) > 0 {
			rest = append(rest, keyed{key, item})
		}
	}
	slices.SortFunc(rest, func(a, b keyed) int { return o.compare(a.key, b.key) })
	page := Page[T]{Items: []T{}}
	if len(rest) > size {
		rest, page.NextCursor = rest[:size], base64.RawURLEncoding.EncodeToString([]byte(rest[size-1].key))
	}
	for _, k := range rest {
		page.Items = append(page.Items, k.item)
	}
	return page, nil
}
