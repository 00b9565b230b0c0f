// Package javatime reads and writes times by the Joda-Time patterns that Pinot uses, such as yyyy-MM-dd'T'HH:mm:ss.
//
// Reading is stricter than Joda's wherever Joda would return a time that the text's author cannot have meant.
package javatime

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// MaxPatternLength is the length of the longest pattern, in characters.
const MaxPatternLength = 200

const (
	fieldLetters   = "yYxwMDdeEaHhKkmsSzZ"
	yearLetters    = "yYx"
	hourLetters    = "HhKk"
	numericLetters = "yYxwDdeHhKkmsS"
	maxFieldWidth  = 9
)

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	source   string
	tokens   []token
	warnings []string
	// firstYear starts the hundred years in which a two-digit year falls.
	firstYear int
	// zones holds the *time.Location of each zone name that ZZZ has read.
	zones sync.Map
}

// token is a run of one letter or, when letter is 0, literal text.
type token struct {
	letter     byte
	count      int
	literal    string
	start, end int // bytes of the source
	// packed marks a number that touches another, so that only its width tells where it ends.
	packed bool
}

func (t token) is(letters string) bool {
	return t.letter != 0 && strings.IndexByte(letters, t.letter) >= 0
}

func (t token) numeric() bool { return t.is(numericLetters) || t.letter == 'M' && t.count <= 2 }

// Error says why a pattern is refused.
type Error struct {
	// Offset is the place of the first fault, in characters from 0.
	Offset int
	// Reason is a sentence without its full stop.
	Reason string
	// Repair is the whole pattern as it was probably meant, or empty. It compiles.
	Repair string
}

func (e *Error) Error() string {
	if e.Repair == "" {
		return e.Reason + "."
	}
	return e.Reason + "; write " + e.Repair
}

// Compile prepares a pattern for reading and writing. The error is an *Error.
func Compile(pattern string) (*Pattern, error) { return compile(pattern, true) }

// CompileForWriting also accepts patterns that could not be read back, such as hh:mm without AM or PM.
func CompileForWriting(pattern string) (*Pattern, error) { return compile(pattern, false) }

func compile(source string, reading bool) (*Pattern, error) {
	if utf8.RuneCountInString(source) > MaxPatternLength {
		return nil, &Error{Offset: MaxPatternLength, Reason: fmt.Sprintf("A time pattern may have at most %d characters", MaxPatternLength)}
	}
	tokens, fault := check(source, reading)
	if fault != nil {
		offset := utf8.RuneCountInString(source[:fault.at])
		return nil, &Error{Offset: offset, Reason: fault.reason, Repair: repair(fault, reading)}
	}
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].numeric() && tokens[i].numeric() {
			tokens[i-1].packed, tokens[i].packed = true, true
		}
	}
	p := &Pattern{source: source, tokens: tokens, firstYear: time.Now().Year() - 80}
	p.warnings = p.findWarnings(reading)
	return p, nil
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Warnings returns sentences about parts of the pattern that work but may surprise.
func (p *Pattern) Warnings() []string { return p.warnings }

// HasZone reports whether the text names its own offset or zone.
func (p *Pattern) HasZone() bool { return has(p.tokens, "zZ") }

func has(tokens []token, letters string) bool {
	for _, t := range tokens {
		if t.is(letters) {
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func tokenize(source string) ([]token, *slip) {
	var tokens []token
	for i := 0; i < len(source); {
		t := token{start: i}
		if c := source[i]; isLetter(c) {
			for i < len(source) && source[i] == c {
				i++
			}
			t.letter, t.count = c, i-t.start
		} else {
			var closed bool
			if t.literal, i, closed = readLiteral(source, i); !closed {
				return nil, &slip{at: strings.LastIndexByte(source, '\''), reason: "A quote in the time pattern is never closed"}
			}
		}
		t.end = i
		tokens = append(tokens, t)
	}
	return tokens, nil
}

// readLiteral reads up to the next letter outside quotes. Two quotes in a row stand for one.
func readLiteral(source string, i int) (text string, end int, closed bool) {
	var literal []byte
	quoted := false
	for ; i < len(source) && (quoted || !isLetter(source[i])); i++ {
		switch {
		case strings.HasPrefix(source[i:], "''"):
			literal = append(literal, '\'')
			i++
		case source[i] == '\'':
			quoted = !quoted
		default:
			literal = append(literal, source[i])
		}
	}
	return string(literal), i, !quoted
}
