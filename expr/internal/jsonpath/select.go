package jsonpath

import (
	"bytes"
	"cmp"
	"strconv"
)

// A search may look at this many bytes for each byte of the document, plus a fixed allowance. Only a deep search
// (..) of a very deep document comes near.
const (
	workPerByte = 256
	freeWork    = 1 << 20
)

// maxFound is the most values that a search may select.
const maxFound = 1 << 21

// Search runs paths over documents and keeps its buffers. It belongs to one goroutine.
type Search struct {
	found   [][]byte
	work    int
	scratch []byte
}

// Select returns the JSON text of each value that a path selects in a valid document, until the next call.
// It returns false if the search would take too long or find too much.
func (s *Search) Select(path *Path, document []byte) ([][]byte, bool) {
	s.found, s.work = s.found[:0], workPerByte*len(document)+freeWork
	s.walk(path.steps, bytes.TrimSpace(document))
	if path.length && len(s.found) == 1 {
		if value := s.found[0]; isContainer(value) {
			s.scratch = strconv.AppendInt(s.scratch[:0], int64(count(value)), 10)
			s.found[0] = s.scratch
		} else {
			s.found = s.found[:0]
		}
	}
	return s.found, s.work >= 0
}

// spend charges for one look through a value, and for remembering it.
func (s *Search) spend(value []byte) bool {
	s.work -= len(value) + 32
	return s.work >= 0
}

func (s *Search) walk(steps []step, value []byte) {
	switch {
	case !s.spend(value):
	case len(s.found) == maxFound:
		s.work = -1
	case len(steps) == 0:
		s.found = append(s.found, value)
	case isContainer(value):
		s.apply(&steps[0], steps[1:], value)
		if steps[0].deep {
			for c := Children(value); c.Next(); {
				s.walk(steps, c.Value)
			}
		}
	}
}

func (s *Search) apply(first *step, rest []step, container []byte) {
	isArray := container[0] == '['
	switch {
	case first.kind == byName:
		if value := s.member(container, first.name); value != nil {
			s.walk(rest, value)
		}
	case first.kind == byIndexes && isArray:
		for _, index := range first.indexes {
			if value := element(container, index); value != nil && s.spend(container) {
				s.walk(rest, value)
			}
		}
	case first.kind == bySlice && isArray:
		from, to := fromEnd(container, first.indexes[0]), fromEnd(container, first.indexes[1])
		for i, c := 0, Children(container); i < to && c.Next(); i++ {
			if i >= from {
				s.walk(rest, c.Value)
			}
		}
	case first.kind == everything || first.kind == byFilter && isArray && !first.deep:
		for c := Children(container); c.Next(); {
			if first.kind == everything || s.passes(first.filter, c.Value) {
				s.walk(rest, c.Value)
			}
		}
	case first.kind == byFilter && !isArray && s.passes(first.filter, container):
		s.walk(rest, container)
	}
}

// member returns the last value with a key, as a JSON parser would keep it, or nil.
func (s *Search) member(container []byte, name string) (value []byte) {
	if container[0] != '{' {
		return nil
	}
	for c := Children(container); c.Next(); {
		key := c.key[1 : len(c.key)-1]
		if bytes.IndexByte(key, '\\') >= 0 {
			s.scratch = AppendUnquoted(s.scratch[:0], c.key)
			key = s.scratch
		}
		if string(key) == name {
			value = c.Value
		}
	}
	return value
}

func count(container []byte) (n int) {
	for c := Children(container); c.Next(); {
		n++
	}
	return n
}

func fromEnd(array []byte, index int) int {
	if index < 0 {
		return index + count(array)
	}
	return index
}

func element(array []byte, index int) []byte {
	if array[0] != '[' {
		return nil
	}
	index = fromEnd(array, index)
	for c := Children(array); index >= 0 && c.Next(); index-- {
		if index == 0 {
			return c.Value
		}
	}
	return nil
}

func (s *Search) passes(filter [][]test, candidate []byte) bool {
	for _, group := range filter {
		all := true
		for i := range group {
			all = all && s.spend(candidate) && s.holds(&group[i], candidate)
		}
		if all {
			return true
		}
	}
	return false
}

func (s *Search) holds(t *test, value []byte) bool {
	for _, step := range t.path.steps {
		if step.kind == byName {
			value = s.member(value, step.name)
		} else {
			value = element(value, step.indexes[0])
		}
		if value == nil {
			return t.operator == "!="
		}
	}
	if t.operator == "" {
		return true
	}
	order, comparable := compare(value, t.literal)
	switch t.operator {
	case "==", "!=":
		return (order == 0) == (t.operator == "==")
	case "<", "<=":
		return comparable && (order < 0 || order == 0 && t.operator == "<=")
	default:
		return comparable && (order > 0 || order == 0 && t.operator == ">=")
	}
}

// compare orders two numbers or two strings. Other values are only equal or not, and text may equal a number.
func compare(a, b []byte) (order int, comparable bool) {
	if a[0] == '"' && b[0] == '"' {
		return bytes.Compare(AppendUnquoted(nil, a), AppendUnquoted(nil, b)), true
	}
	x, errX := strconv.ParseFloat(string(bytes.Trim(a, `"`)), 64)
	y, errY := strconv.ParseFloat(string(bytes.Trim(b, `"`)), 64)
	if errX != nil || errY != nil {
		return bytes.Compare(a, b), false
	}
	return cmp.Compare(x, y), IsNumber(a) && IsNumber(b)
}
