package readonly

import (
	"regexp"
	"strings"

	"decant/wording"
)

// token is a word, a number, a "name", a 'string' or one sign, as it was typed.
type token struct {
	text string
	at   int
}

// Whatever Pinot's lexer might read in another way is left out, and so refused: backticks, #, &, braces, letters beyond ASCII.
var lexeme = regexp.MustCompile(`^(?s:([ \t\r\n]+|--[^\r\n]*|/\*.*?\*/)|'(?:[^']|'')*'|"(?:[^"\r\n]|"")+"|[A-Za-z_$][\w$]*|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|[-+*/%=<>!|.,;()\[\]])`)

// scan also returns the text with its comments blank, so that Pinot need not agree on where they end.
func scan(sql string) (tokens []token, text []byte, err error) {
	text = []byte(sql)
	for at := 0; at < len(sql); {
		match := lexeme.FindStringSubmatch(sql[at:])
		if match == nil || strings.HasPrefix(sql[at:], "//") || match[0] == "/" && strings.HasPrefix(sql[at:], "/*") {
			return nil, nil, refuse("The query makes no sense from %s. Put names in double quotes and text in single ones, and close both.", wording.Value(wording.Clip(sql[at:], 30)))
		}
		// After an E, a backslash escapes a quote, and Pinot would end the string elsewhere.
		if sql[at] == '\'' && at > 0 && sql[at-1]|0x20 == 'e' && strings.Contains(match[0], `\`) {
			return nil, nil, refuse("Write text in plain single quotes, without E before them.")
		}
		if match[1] == "" {
			tokens = append(tokens, token{match[0], at})
		} else if strings.TrimSpace(match[1]) != "" {
			copy(text[at:], strings.Repeat(" ", len(match[1])))
		}
		at += len(match[0])
	}
	return tokens, text, nil
}

func (t token) is(words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(t.text, word) {
			return true
		}
	}
	return false
}

func (t token) isString() bool { return strings.HasPrefix(t.text, "'") }

func (t token) isName() bool {
	return t.text != "" && (t.text[0] == '"' || t.text[0] == '_' || t.text[0]|0x20 >= 'a' && t.text[0]|0x20 <= 'z')
}

// value is the text without its quotes.
func (t token) value() string {
	if t.text == "" || t.text[0] != '"' && t.text[0] != '\'' {
		return t.text
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}
