package publish

import (
	"slices"
	"time"
)

// Range is the instants from From until, not including, To.
type Range struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Span returns the Range in epoch milliseconds.
func (r Range) Span() Span { return Span{r.From.UnixMilli(), r.To.UnixMilli()} }

// String spells whole days as days, and anything else in RFC 3339.
func (r Range) String() string {
	spell := func(t time.Time) string {
		if t = t.UTC(); t.Equal(t.Truncate(24 * time.Hour)) {
			return t.Format(time.DateOnly)
		}
		return t.Format(time.RFC3339Nano)
	}
	return spell(r.From) + " until " + spell(r.To)
}

// Span is a Range in epoch milliseconds. The zero Span holds nothing.
type Span [2]int64

// Holds reports whether the instant is in the Span.
func (s Span) Holds(millis int64) bool { return s[0] <= millis && millis < s[1] }

// Overlaps reports whether some instant is in both.
func (s Span) Overlaps(other Span) bool { return max(s[0], other[0]) < min(s[1], other[1]) }

// Spans is a set of instants: Spans in order, of which no two touch.
type Spans []Span

// With returns the union, and leaves s as it is.
func (s Spans) With(more ...Span) Spans {
	all := slices.DeleteFunc(slices.Concat(s, more), func(span Span) bool { return span[0] >= span[1] })
	slices.SortFunc(all, func(a, b Span) int { return slices.Compare(a[:], b[:]) })
	var union Spans
	for _, span := range all {
		if last := len(union) - 1; last >= 0 && span[0] <= union[last][1] {
			union[last][1] = max(union[last][1], span[1])
		} else {
			union = append(union, span)
		}
	}
	return union
}

// Holds reports whether the instant is in one of the Spans.
func (s Spans) Holds(millis int64) bool {
	return slices.ContainsFunc(s, func(span Span) bool { return span.Holds(millis) })
}
