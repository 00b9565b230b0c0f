package inference

import (
	"fmt"
	"slices"

	"decant/batch"
	"decant/literal"
	"decant/wording"
)

// scanner is the scratch space of one Profile, and knows where the cell under study stands.
type scanner struct {
	file   string
	batch  int64
	lines  []int64
	row    int
	number literal.Number
	moment literal.Moment
}

// example is a value to show as evidence.
type example struct {
	text, file  string
	batch, line int64
}

func (e example) String() string {
	return fmt.Sprintf("%s (%s, line %d)", wording.Value(e.text), e.file, e.line)
}

const (
	mostExamples   = 3
	longestExample = 80
)

// witness counts values of one kind and keeps those that sort first, which are the same in any order of rows.
type witness struct {
	count    int64
	examples []example
}

func (w *witness) add(s *scanner, text []byte) {
	w.count++
	text = text[:min(len(text), longestExample)]
	if n := len(w.examples); n == mostExamples {
		if last := w.examples[n-1].text; (len(last) > 0 && len(text) > 0 && text[0] > last[0]) || string(text) >= last {
			return
		}
	}
	for i := range w.examples {
		if w.examples[i].text == string(text) {
			return
		}
	}
	line, _ := batch.SplitKey(s.lines[s.row])
	w.keep(example{text: string(text), file: s.file, batch: s.batch, line: line})
}

func (w *witness) keep(e example) {
	i := 0
	for i < len(w.examples) && w.examples[i].text < e.text {
		i++
	}
	if i < len(w.examples) && w.examples[i].text == e.text {
		if e.batch < w.examples[i].batch {
			w.examples[i] = e
		}
		return
	}
	w.examples = slices.Insert(w.examples, i, e)
	w.examples = w.examples[:min(len(w.examples), mostExamples)]
}

func (w *witness) merge(other *witness) {
	w.count += other.count
	for _, e := range other.examples {
		w.keep(e)
	}
}

// first returns one value, quoted.
func (w *witness) first() string {
	if len(w.examples) == 0 {
		return ""
	}
	return wording.Value(w.examples[0].text)
}

// located lists the examples with their places.
func (w *witness) located() string {
	places := make([]string, len(w.examples))
	for i, e := range w.examples {
		places[i] = e.String()
	}
	return wording.List(places)
}
