// Package sqltext checks the queries that people give and quotes the names that go into SQL.
package sqltext

import (
	"strings"

	"decant/problem"
)

// MaxQueryBytes is the size of the longest query accepted.
const MaxQueryBytes = 256 << 10

// Dialect is how a warehouse writes comments, strings and names.
type Dialect uint8

// The dialects.
const (
	BigQuery Dialect = iota
	Snowflake
)

// Name quotes an identifier.
func (d Dialect) Name(name string) string {
	if d == Snowflake {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`", "\n", `\n`, "\r", `\r`).Replace(name) + "`"
}

// Path quotes each part of a qualified name.
func (d Dialect) Path(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = d.Name(part)
	}
	return strings.Join(quoted, ".")
}

// Literal quotes a string, for the statements that take no bound values.
func Literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}

// Select returns the query without what follows its last token, so that it can stand between parentheses.
// It refuses anything but one SELECT.
func (d Dialect) Select(query string) (string, error) {
	if len(query) > MaxQueryBytes {
		return "", problem.New(problem.Limit, "The query is longer than 256 KB. Make it a view, and read that.").At("query")
	}
	query = strings.TrimPrefix(query, "\uFEFF")
	var begun, ended bool
	var depth, end int
	for i := 0; i < len(query); {
		rest := query[i:]
		size, blank := d.token(rest)
		if size < 0 {
			return "", refusal("The query has a string, a quoted name or a comment that is never closed. Close it.")
		}
		i += size
		switch token := rest[:size]; {
		case blank:
			continue
		case token == ";":
			ended = true
			continue
		case ended || strings.HasPrefix(rest, "->>"):
			return "", refusal("The query holds more than one statement. Give a single SELECT.")
		case token == "(":
			depth++
		case token == ")":
			if depth--; depth < 0 {
				return "", refusal("The query closes a parenthesis that it never opened. Remove it.")
			}
		case !begun:
			word := strings.ToUpper(token)
			if begun = word == "SELECT" || word == "WITH" || word == "FROM" && d == BigQuery; !begun {
				return "", NotSelect()
			}
		}
		end = i
	}
	if !begun {
		return "", NotSelect()
	}
	if depth > 0 {
		return "", refusal("The query opens a parenthesis that it never closes. Close it.")
	}
	return query[:end], nil
}

// NotSelect is the error for a statement of another kind.
func NotSelect() error {
	return refusal("Decant only reads from a warehouse. Give a single query that starts with SELECT or WITH.")
}

func refusal(message string) error { return problem.New(problem.Invalid, "%s", message).At("query") }

// token returns the size of the first token, or -1 if it never ends, and whether it is space or a comment.
func (d Dialect) token(text string) (size int, blank bool) {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch c := text[0]; {
	case c <= ' ':
		return 1, true
	case starts("--"), d == BigQuery && c == '#', d == Snowflake && starts("//"):
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end, true
		}
		return len(text), true
	case starts("/*"):
		return enclosed(text, "*/", false), true
	case d == Snowflake && starts("$$"):
		return enclosed(text, "$$", false), false
	case d == BigQuery && (starts(`'''`) || starts(`"""`)):
		return enclosed(text, text[:3], true), false
	case c == '\'', d == BigQuery && (c == '"' || c == '`'):
		return enclosed(text, text[:1], true), false
	case c == '"':
		return enclosed(text, `"`, false), false
	}
	for size < len(text) && inWord(text[size]) {
		size++
	}
	return max(size, 1), false
}

func inWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}

// enclosed returns the size of a token whose opening is as long as its closing, or -1.
func enclosed(text, closing string, escapes bool) int {
	for i := len(closing); i < len(text); i++ {
		if escapes && text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], closing) {
			return i + len(closing)
		}
	}
	return -1
}
