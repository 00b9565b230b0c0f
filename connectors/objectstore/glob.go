package objectstore

import (
	"path"
	"slices"
	"strings"

	"decant/problem"
)

const maxAlternatives = 256

// glob selects the keys that one of its alternatives matches, and the keys under each folder that one matches.
type glob struct {
	alternatives [][]segment
	// prefixes are sorted and disjoint, and every selected key starts with one.
	prefixes []string
	// plain is set if there is no wildcard. The only prefix is then the key or folder that was named.
	plain bool
}

// segment matches one name between slashes, or if deep any number of folders.
type segment struct {
	pattern string // as for path.Match
	fixed   string // the text before the first wildcard
	wild    bool
	deep    bool
}

func parseGlob(pattern string) (*glob, error) {
	patterns := expandBraces(pattern)
	if patterns == nil {
		return nil, problem.New(problem.Limit, "The braces in the path give more than %d alternatives. Use * in place of some.", maxAlternatives).At("path")
	}
	g := &glob{plain: len(patterns) == 1}
	for _, alternative := range patterns {
		g.add(alternative)
	}
	if !g.plain && len(patterns) == 1 && strings.Contains(pattern, "[") {
		// Whoever pastes the key "report [final].csv" means that key.
		g.add(escape(unescape(pattern)))
	}
	slices.Sort(g.prefixes)
	var disjoint []string
	for _, prefix := range g.prefixes {
		if len(disjoint) == 0 || !strings.HasPrefix(prefix, disjoint[len(disjoint)-1]) {
			disjoint = append(disjoint, prefix)
		}
	}
	g.prefixes = disjoint
	return g, nil
}

func (g *glob) add(pattern string) {
	var segments []segment
	for name := range strings.SplitSeq(pattern, "/") {
		if rest := strings.TrimLeft(name, "*"); len(name)-len(rest) >= 2 {
			segments = append(segments, segment{wild: true, deep: true})
			if rest == "" {
				continue
			}
			name = "*" + rest
		}
		segments = append(segments, parseSegment(name))
	}
	var fixed []string
	for _, s := range segments {
		fixed = append(fixed, s.fixed)
		if s.wild {
			g.plain = false
			break
		}
	}
	g.prefixes = append(g.prefixes, strings.Join(fixed, "/"))
	// A pattern that ends in a slash or in ** means all that is there.
	if last := &segments[len(segments)-1]; last.deep || last.pattern == "" {
		*last = parseSegment("*")
	}
	g.alternatives = append(g.alternatives, segments)
}

func parseSegment(name string) segment {
	var s segment
	var pattern, fixed strings.Builder
	for i := 0; i < len(name); i++ {
		if wildcard, length := wildcardAt(name[i:]); length > 0 {
			s.wild = true
			pattern.WriteString(wildcard)
			i += length - 1
			continue
		}
		if escapes(name, i) {
			i++
		}
		pattern.WriteString(escape(name[i : i+1]))
		if !s.wild {
			fixed.WriteByte(name[i])
		}
	}
	s.pattern, s.fixed = pattern.String(), fixed.String()
	return s
}

// wildcardAt returns the wildcard that text starts with, and its length there. A bracket that opens no valid class is plain.
func wildcardAt(text string) (wildcard string, length int) {
	if text[0] == '*' || text[0] == '?' {
		return text[:1], 1
	}
	if text[0] != '[' {
		return "", 0
	}
	class := text[:strings.IndexByte(text, ']')+1]
	if rest, negated := strings.CutPrefix(class, "[!"); negated {
		class = "[^" + rest
	}
	if _, err := path.Match(class, ""); err != nil {
		return "", 0
	}
	return class, len(class)
}

// expandBraces returns the patterns that {a,b} groups stand for, or nil if they are too many.
func expandBraces(pattern string) []string {
	patterns := []string{pattern}
	for i, steps := 0, 0; i < len(patterns); {
		cuts := innermostGroup(patterns[i])
		if cuts == nil {
			i++
			continue
		}
		whole := patterns[i]
		patterns = slices.Delete(patterns, i, i+1)
		for j := range len(cuts) - 1 {
			patterns = append(patterns, whole[:cuts[0]]+whole[cuts[j]+1:cuts[j+1]]+whole[cuts[len(cuts)-1]+1:])
		}
		if steps++; len(patterns) > maxAlternatives || steps > maxAlternatives {
			return nil
		}
	}
	return patterns
}

// innermostGroup returns where the braces and commas of the first group to close are. Braces without a comma are plain.
func innermostGroup(pattern string) []int {
	var open [][]int
	for i := 0; i < len(pattern); i++ {
		top := len(open) - 1
		switch {
		case escapes(pattern, i):
			i++
		case pattern[i] == '{':
			open = append(open, []int{i})
		case top >= 0 && pattern[i] == ',':
			open[top] = append(open[top], i)
		case top >= 0 && pattern[i] == '}' && len(open[top]) > 1:
			return append(open[top], i)
		case top >= 0 && pattern[i] == '}':
			open = open[:top]
		}
	}
	return nil
}

// match reports whether the key is selected. If it is not, barren may be a folder of the key in which nothing is.
func (g *glob) match(key string) (selected bool, barren string) {
	names := strings.Split(key, "/")
	deepest := 0
	for _, segments := range g.alternatives {
		depth, matched := walk(segments, names)
		if matched {
			return !isMarker(key), ""
		}
		deepest = max(deepest, depth)
	}
	if deepest >= len(names)-1 {
		return false, ""
	}
	return false, strings.Join(names[:deepest+1], "/") + "/"
}

// walk returns how many of the names the segments can follow, and whether they match them all.
func walk(segments []segment, names []string) (depth int, matched bool) {
	// at[i] says that segment i may match the next name; the last entry, that all have matched.
	end := len(segments)
	at, next := make([]bool, end+1), make([]bool, end+1)
	at[0] = true
	for depth, name := range names {
		hidden := isHidden(name, depth < len(names)-1)
		clear(next)
		for i, s := range segments {
			switch {
			case !at[i]:
			case s.deep:
				at[i+1] = true
				next[i] = next[i] || !hidden
			case s.matches(name, hidden):
				next[i+1] = true
			}
		}
		next[end] = next[end] || at[end] && !hidden
		if at, next = next, at; !slices.Contains(at, true) {
			return depth, false
		}
	}
	return len(names), at[end]
}

// matches takes a hidden name only if the segment spells out its start.
func (s segment) matches(name string, hidden bool) bool {
	if !s.wild {
		return name == s.fixed
	}
	matched, _ := path.Match(s.pattern, name)
	return matched && (!hidden || s.fixed != "")
}
