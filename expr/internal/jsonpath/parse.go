// Package jsonpath selects values from JSON text, by the path syntax that Pinot's JSON functions take.
package jsonpath

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxSteps is the most steps and comparisons that a path may have.
const MaxSteps = 64

// Path is a compiled path.
type Path struct {
	steps []step
	// length marks a path that ends in .length().
	length bool
}

type stepKind uint8

const (
	byName stepKind = iota
	byIndexes
	bySlice
	everything
	byFilter
)

type step struct {
	kind stepKind
	// deep applies the step at every depth.
	deep bool
	name string
	// indexes has the positions, or a slice's two ends.
	indexes []int
	// filter holds if all the tests of any of its groups do.
	filter [][]test
}

// test compares the value at a path with a JSON literal or, without an operator, asks whether there is one.
type test struct {
	path     Path
	operator string
	literal  []byte
}

// Error says why a path is refused.
type Error struct {
	// Offset counts characters from 0.
	Offset int
	// Expected is what should stand there.
	Expected string
}

func (e *Error) Error() string { return "expected " + e.Expected }

// Definite reports whether the path selects at most one value. Any other path stands for a list.
func (p *Path) Definite() bool {
	for _, s := range p.steps {
		if s.deep || s.kind != byName && (s.kind != byIndexes || len(s.indexes) > 1) {
			return false
		}
	}
	return true
}

// Compile reads a path such as $.items[0].name, in which the leading $. may be left out. The error is an *Error.
func Compile(source string) (*Path, error) {
	p := parser{source: source}
	var path Path
	if !p.accept("$") && !p.at("[") {
		path.steps = append(path.steps, p.dotted(false))
	}
	p.steps(&path, false)
	if p.accept(".length()") {
		if path.length = true; !path.Definite() {
			p.fail("a path to one list before .length()")
		}
	}
	if p.next < len(source) {
		p.fail(". or [")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &path, nil
}

// parser skips to the end at the first fault, so that every rule winds up by itself.
type parser struct {
	source      string
	next, count int
	err         *Error
}

func (p *parser) at(text string) bool { return strings.HasPrefix(p.source[p.next:], text) }

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.next += len(text)
	}
	return found
}

// symbol accepts text with any spaces around it.
func (p *parser) symbol(text string) bool {
	p.skipSpaces()
	defer p.skipSpaces()
	return p.accept(text)
}

func (p *parser) skipSpaces() { p.takeWhile(func(c byte) bool { return c == ' ' }) }

func (p *parser) takeWhile(wanted func(byte) bool) string {
	start := p.next
	for p.next < len(p.source) && wanted(p.source[p.next]) {
		p.next++
	}
	return p.source[start:p.next]
}

func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err = &Error{Offset: utf8.RuneCountInString(p.source[:p.next]), Expected: expected}
	}
	p.next = len(p.source)
}

func (p *parser) countStep() {
	if p.count++; p.count > MaxSteps {
		p.fail("at most " + strconv.Itoa(MaxSteps) + " steps")
	}
}

func (p *parser) steps(path *Path, inFilter bool) {
	for !p.at(".length()") && (p.at(".") || p.at("[")) {
		p.countStep()
		deep := p.accept("..")
		var s step
		if !deep {
			p.accept(".")
		}
		if p.accept("[") {
			s = p.bracketed()
		} else {
			s = p.dotted(inFilter)
		}
		s.deep = deep
		path.steps = append(path.steps, s)
	}
}

func (p *parser) dotted(inFilter bool) step {
	if p.accept("*") {
		return step{kind: everything}
	}
	stops := ".[ ("
	if inFilter {
		stops += ")=!<>&|"
	}
	name := p.takeWhile(func(c byte) bool { return strings.IndexByte(stops, c) < 0 })
	if name == "" || p.at("(") || p.at(" ") && !inFilter {
		p.fail("a key; one with spaces or brackets is written ['like this']")
	}
	return step{name: name}
}

func (p *parser) bracketed() (s step) {
	switch {
	case p.symbol("*"):
		s.kind = everything
	case p.at("'") || p.at(`"`):
		s.name = p.quoted()
	case p.symbol("?("):
		s = step{kind: byFilter, filter: p.filter()}
	default:
		s = p.positions()
	}
	if p.skipSpaces(); !p.accept("]") {
		p.fail("]")
	}
	return s
}

func (p *parser) quoted() string {
	quote := p.source[p.next]
	var text []byte
	for p.next++; p.next < len(p.source); p.next++ {
		if p.source[p.next] == quote {
			p.next++
			return string(text)
		}
		if p.at(`\`) && p.next+1 < len(p.source) {
			p.next++
		}
		text = append(text, p.source[p.next])
	}
	p.fail("a closing quote")
	return ""
}

func (p *parser) integer() int {
	start := p.next
	n, err := strconv.ParseInt(p.takeWhile(func(c byte) bool { return c == '-' || c-'0' <= 9 }), 10, 32)
	if err != nil {
		p.next = start
		p.fail("a position, * or a key in quotes")
	}
	return int(n)
}

func (p *parser) positions() step {
	s := step{kind: byIndexes, indexes: []int{0}}
	if !p.at(":") {
		s.indexes[0] = p.integer()
	}
	if p.symbol(":") {
		end := math.MaxInt32
		if !p.at("]") {
			end = p.integer()
		}
		return step{kind: bySlice, indexes: append(s.indexes, end)}
	}
	for p.symbol(",") {
		p.countStep()
		s.indexes = append(s.indexes, p.integer())
	}
	return s
}

func (p *parser) filter() [][]test {
	groups := [][]test{{p.test()}}
	for {
		switch last := len(groups) - 1; {
		case p.symbol("&&"):
			groups[last] = append(groups[last], p.test())
		case p.symbol("||"):
			groups = append(groups, []test{p.test()})
		default:
			if !p.accept(")") {
				p.fail("a comparison, &&, || or )")
			}
			return groups
		}
	}
}

func (p *parser) test() (t test) {
	if p.countStep(); !p.accept("@") {
		p.fail("@, as in [?(@.price > 10)]")
	}
	if p.steps(&t.path, true); !t.path.Definite() {
		p.fail("a path to one value")
	}
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">"} {
		if p.symbol(operator) {
			t.operator, t.literal = operator, p.literal()
			break
		}
	}
	return t
}

func (p *parser) literal() []byte {
	if p.at("'") || p.at(`"`) {
		return AppendQuoted(nil, []byte(p.quoted()))
	}
	start := p.next
	word := []byte(p.takeWhile(func(c byte) bool { return c|0x20-'a' < 26 || c-'0' <= 9 || c == '.' || c == '-' || c == '+' }))
	if !Valid(word) {
		p.next = start
		p.fail("a number, true, false, null or text in quotes")
	}
	return word
}
