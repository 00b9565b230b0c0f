package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"decant/formats/internal/source"
)

// sniff returns the syntax under which the sample makes the most plausible table. It settles the delimiter first,
// each candidate with the quoting that suits it best.
func sniff(s sample, options Options) syntax {
	comment := options.Comment
	switch comment {
	case source.None:
		comment = ""
	case "":
		if comment = "#"; len(splitSample(s, syntax{}, comment, 3).records) < 2 {
			comment = ""
		}
	}
	var best syntax
	bestScore := -1.0
	for _, delimiter := range delimiterCandidates(s, options) {
		// No table can make up for a prior that is already too low.
		if delimiterPrior(delimiter) <= bestScore {
			continue
		}
		for _, candidate := range syntaxCandidates(s, delimiter, options) {
			if candidate.prior() <= bestScore {
				continue
			}
			if score := candidate.prior() * plausibility(s, candidate, comment, options); score > bestScore {
				best, bestScore = candidate, score
			}
		}
	}
	return best
}

// delimiterPrior is how readily a delimiter is believed. Those that are common inside values must split more cleanly.
func delimiterPrior(delimiter string) float64 {
	switch delimiter {
	case "\t":
		return 1
	case ",":
		return 0.98
	case ";", "|", "\x01", "\x1F":
		return 0.99
	case "":
		return 0.55
	case " ", ":":
		return 0.7
	}
	if len(delimiter) > 1 {
		return 0.995
	}
	return 0.8
}

func (s syntax) prior() float64 {
	prior := delimiterPrior(s.delimiter)
	if s.quote == '\'' {
		prior *= 0.97
	}
	if s.escape != 0 {
		prior *= 0.995
	}
	if s.bareEscapes {
		prior *= 0.97
	}
	return prior
}

func delimiterCandidates(s sample, options Options) []string {
	switch options.Delimiter {
	case source.None:
		return []string{""}
	case "":
	default:
		return []string{options.Delimiter}
	}
	var candidates []string
	for _, delimiter := range slices.Concat([]string{",", "\t", ";", "|"}, unusualDelimiters(s.text), []string{"", " ", ":"}) {
		taken := delimiter != "" && (options.Quote != source.None && options.Quote != "" && strings.Contains(delimiter, options.Quote) ||
			options.Escape != source.None && options.Escape != "" && strings.Contains(delimiter, options.Escape))
		if !taken && bytes.Contains(s.text, []byte(delimiter)) && !slices.Contains(candidates, delimiter) {
			candidates = append(candidates, delimiter)
		}
	}
	return candidates
}

// unusualDelimiters returns the runs of symbols, such as :: or ~|~, that most of the first lines have.
func unusualDelimiters(text []byte) []string {
	isSymbol := func(r rune) bool {
		if r < utf8.RuneSelf {
			return strings.ContainsRune("|:;^~#@!*$=\t\x01\x02\x1C\x1D\x1E\x1F", r)
		}
		return r != utf8.RuneError && (strings.ContainsRune("¦§¬·•，；│‖þ", r) || unicode.IsControl(r))
	}
	linesWith := map[string]int{}
	var runs []string
	lines := 0
	for start := 0; start < len(text) && lines < 20; lines++ {
		end := lineEnd(text, start)
		var seen []string
		for run := range bytes.FieldsFuncSeq(text[start:min(end, start+1024)], func(r rune) bool { return !isSymbol(r) }) {
			if !mayDelimit(string(run)) || slices.Contains(seen, string(run)) {
				continue
			}
			seen = append(seen, string(run))
			if linesWith[string(run)]++; linesWith[string(run)] == 1 {
				runs = append(runs, string(run))
			}
		}
		start = afterBreak(text, end)
	}
	runs = slices.DeleteFunc(runs, func(run string) bool { return lines < 2 || linesWith[run]*2 <= lines })
	return runs[:min(len(runs), 4)]
}

// mayDelimit rules out long runs, empty fields between usual delimiters, and single symbols that values often hold.
func mayDelimit(run string) bool {
	return len(run) <= 4 && strings.Trim(run, "\t") != "" && strings.Trim(run, ";") != "" && (len(run) > 1 || !strings.ContainsAny(run, "@$!*=:"))
}

// syntaxCandidates returns the ways of quoting that the sample gives a reason to try, the usual one first.
func syntaxCandidates(s sample, delimiter string, options Options) []syntax {
	var quotes []byte
	switch options.Quote {
	case source.None:
		quotes = []byte{0}
	case "":
		quotes = []byte{'"'}
		if opensFields(s.text, delimiter, '\'') {
			quotes = append(quotes, '\'')
		}
		if delimiter == "\t" && opensFields(s.text, delimiter, '"') && quotesAreText(s) {
			quotes[0] = 0
		}
	default:
		quotes = []byte{options.Quote[0]}
	}
	var candidates []syntax
	for _, quote := range quotes {
		base := syntax{delimiter: delimiter, quote: quote}
		if delimiter != " " {
			base.padded = isPadded(s, base)
		}
		variants := []syntax{base}
		escaped, bare := base, base
		escaped.escape, bare.escape, bare.bareEscapes = '\\', '\\', true
		switch options.Escape {
		case source.None, string(quote):
		case "":
			if quote != 0 && bytes.Contains(s.text, []byte{'\\', quote}) {
				variants = append(variants, escaped)
			}
			if delimiter != "" && bytes.Contains(s.text, []byte{'\\', delimiter[0]}) {
				variants = append(variants, bare)
			}
		default:
			bare.escape = options.Escape[0]
			variants = []syntax{bare}
		}
		for _, variant := range variants {
			if delimiter == " " {
				aligned := variant
				aligned.padded = true
				candidates = append(candidates, aligned)
			}
			candidates = append(candidates, variant)
		}
	}
	return candidates
}

func opensFields(text []byte, delimiter string, quote byte) bool {
	if bytes.IndexByte(text, quote) < 0 { // far quicker than looking at each delimiter
		return false
	}
	return hasLineStarting(text, quote) || delimiter != "" &&
		(bytes.Contains(text, append([]byte(delimiter), quote)) || bytes.Contains(text, append([]byte(delimiter), ' ', quote)))
}

// quotesAreText reports whether a tab-separated sample, which by its own standard has no quoting, opens fields with
// quotes that fail to enclose them more often than not.
func quotesAreText(s sample) bool {
	enclosing, stray := 0, 0
	for _, rec := range splitSample(s, syntax{delimiter: "\t", quote: '"', escape: '\\'}, "", layoutRows).records {
		if rec.outcome != wellFormed {
			stray++
		} else if slices.ContainsFunc(rec.fields, func(f field) bool { return f.quoted }) {
			enclosing++
		}
	}
	return stray > 1 && stray > enclosing
}

// isPadded reports whether spaces beside delimiters are layout: nearly every delimiter has one after it, or values
// are filled out with spaces to line up.
func isPadded(s sample, syn syntax) bool {
	if syn.delimiter == "" || !bytes.Contains(s.text, []byte(syn.delimiter+" ")) && !bytes.Contains(s.text, []byte(" "+syn.delimiter)) {
		return false
	}
	syn.padded = true
	p := newSplitter(syn)
	var spaced, tight, rows, aligned, lastLength int
	for start := 0; start < len(s.text) && rows < 50; rows++ {
		rec := p.split(s.text, start, true)
		for _, f := range rec.fields[1:] {
			if f.quoted {
				f.start--
			}
			switch {
			case f.end <= f.start && !f.quoted:
			case s.text[f.start-1] == ' ':
				spaced++
			case !f.quoted: // people leave the space out before a quote, where it would break other readers
				tight++
			}
		}
		last := rec.fields[len(rec.fields)-1]
		length := utf8.RuneCount(s.text[start:last.start])
		if length == lastLength && bytes.Contains(s.text[start:rec.end], []byte("  "+syn.delimiter)) {
			aligned++
		}
		start, lastLength = rec.next, length
	}
	return spaced > 0 && spaced >= 9*tight || aligned*2 > rows
}
