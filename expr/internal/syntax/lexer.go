package syntax

import (
	"slices"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	nameToken // in double quotes
	textToken
	numberToken
	symbolToken
)

type token struct {
	kind       tokenKind
	value      string
	start, end int
}

// is reports whether the token is one of these symbols or upper-case keywords.
func (t token) is(spellings ...string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && slices.Contains(spellings, strings.ToUpper(t.value))
}

func tokenize(source []rune) ([]token, *Error) {
	var tokens []token
	for i := 0; i < len(source); {
		if unicode.IsSpace(source[i]) {
			i++
			continue
		}
		t, err := readToken(source, i)
		if err != nil {
			return nil, err
		}
		tokens, i = append(tokens, t), t.end
	}
	return append(tokens, token{start: len(source), end: len(source)}), nil
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func startsWord(c rune) bool { return unicode.IsLetter(c) || c == '_' || c == '$' }

func continuesWord(c rune) bool { return startsWord(c) || unicode.IsDigit(c) || unicode.IsMark(c) }

func readToken(source []rune, start int) (token, *Error) {
	at := func(i int) rune {
		if i < len(source) {
			return source[i]
		}
		return 0
	}
	skip := func(i int, while func(rune) bool) int {
		for while(at(i)) {
			i++
		}
		return i
	}
	upTo := func(kind tokenKind, end int) (token, *Error) {
		return token{kind, string(source[start:end]), start, end}, nil
	}
	c := source[start]
	switch pair := string([]rune{c, at(start + 1)}); {
	case c == '\'':
		return readQuoted(source, start, textToken)
	case c == '"':
		return readQuoted(source, start, nameToken)
	case startsWord(c):
		end := skip(start, continuesWord)
		for at(end) == '.' && startsWord(at(end+1)) {
			end = skip(end+1, continuesWord)
		}
		return upTo(wordToken, end)
	case isDigit(c) || c == '.' && isDigit(at(start+1)):
		end := skip(start, isDigit)
		if at(end) == '.' {
			end = skip(end+1, isDigit)
		}
		if next := at(end + 1); at(end)|0x20 == 'e' && (isDigit(next) || (next == '-' || next == '+') && isDigit(at(end+2))) {
			end = skip(end+2, isDigit)
		}
		if continuesWord(at(end)) {
			word := string(source[start:skip(end, continuesWord)])
			return token{}, Errorf(start, "%s is not a number", word).Advise(`if it is a column, write "%s".`, word)
		}
		return upTo(numberToken, end)
	case pair == "<=" || pair == ">=" || pair == "<>" || pair == "!=" || pair == "||":
		return upTo(symbolToken, start+2)
	case pair == "==":
		return token{}, Errorf(start, "Unexpected ==").Advise("compare with a single =.")
	case pair == "--":
		return token{}, Errorf(start, "Unexpected --").Advise("expressions have no comments; to subtract a negative number, write - -1.")
	case strings.ContainsRune("()+-*/%=<>,", c):
		return upTo(symbolToken, start+1)
	}
	err := Errorf(start, "Unexpected %q", string(c))
	switch c {
	case '&':
		err.Hint = "write AND."
	case '!':
		err.Hint = "write NOT."
	case '^':
		err.Hint = "write power(base, exponent)."
	case '`', '[':
		err.Hint = `a column's name goes in double quotes, as in "unit price".`
	case '‘', '’', '“', '”':
		err.Hint = `use straight quotes: 'text' and "column".`
	}
	return token{}, err
}

// readQuoted reads up to the closing quote. Two quotes in a row stand for one.
func readQuoted(source []rune, start int, kind tokenKind) (token, *Error) {
	quote := source[start]
	var value []rune
	for i := start + 1; i < len(source); i++ {
		if source[i] == quote {
			if i++; i == len(source) || source[i] != quote {
				return token{kind, string(value), start, i}, nil
			}
		}
		value = append(value, source[i])
	}
	return token{}, Errorf(start, "Unclosed quote").Advise("end it with %c, and write %c%c for a quote inside.", quote, quote, quote)
}
