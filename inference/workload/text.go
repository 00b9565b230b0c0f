package workload

import (
	"regexp"
	"strings"
)

// A string, a quoted name or a comment. One that is never closed runs to the end, and the parser then refuses it.
var quoted = regexp.MustCompile(`(?s)'[^']*'?|"[^"]*"?|--[^\n]*|/\*.*?(?:\*/|$)`)

// outline returns sql, at the same length, with its comments blank and x for each byte after an opening quote. What is left
// can be searched for punctuation and keywords.
func outline(sql string) string {
	return quoted.ReplaceAllStringFunc(sql, func(text string) string {
		if text[0] == '-' || text[0] == '/' {
			return blank(text)
		}
		return text[:1] + strings.Repeat("x", len(text)-1)
	})
}

// blank keeps line ends, so that the parser's positions are those of the text as it was typed.
func blank(text string) string {
	spaces := []byte(text)
	for i, c := range spaces {
		if c != '\n' {
			spaces[i] = ' '
		}
	}
	return string(spaces)
}

var settingsOnly = regexp.MustCompile(`(?i)^(\s*SET\s[^;]*;)+$`)

// Split cuts a script at its semicolons. A SET stays with the query that follows it, as Pinot wants it.
func Split(script string) []string {
	script = strings.ReplaceAll(strings.TrimPrefix(script, "\ufeff"), "\r\n", "\n")
	shape := outline(script) + ";"
	var statements []string
	start, last := 0, 0
	for end := range len(shape) {
		if shape[end] != ';' {
			continue
		}
		isSetting := settingsOnly.MatchString(shape[last : end+1])
		if last = end + 1; isSetting && end < len(script) {
			continue
		}
		if strings.TrimSpace(shape[start:end]) != "" {
			statements = append(statements, strings.TrimSpace(script[start:end]))
		}
		start = end + 1
	}
	return statements
}

// Join returns a script that Split cuts into these statements.
func Join(statements []string) string {
	var script strings.Builder
	for _, statement := range statements {
		if script.WriteString(statement); strings.HasSuffix(outline(statement+";"), " ") {
			script.WriteString("\n") // it ends in a comment
		}
		script.WriteString(";\n")
	}
	return script.String()
}

// What Pinot's SQL has and the parser's grammar lacks. Each group is replaced, padded to its length.
var respellings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?i)^((?:\s*SET\s[^;]*;)+)`), ""},
	{regexp.MustCompile(`(?i)^\s*(EXPLAIN\s+PLAN\s+FOR)\b`), ""},
	{regexp.MustCompile(`(?i)\b(OPTION\s*\([^()]*\))[\s;]*$`), ""},
	{regexp.MustCompile(`(?i)\b(TIMESTAMP|DATE)\s*'`), ""},
	{regexp.MustCompile(`(?i)\b(NULLS\s+(?:FIRST|LAST))\b`), ""},
	{regexp.MustCompile(`(?i)\b(IS\s+(?:NOT\s+)?DISTINCT\s+FROM)\b`), "||"},
	// This gives sum(x) (condition), which the grammar has as a function with a second list of arguments.
	{regexp.MustCompile(`(?i)\)\s*(FILTER\s*\(\s*WHERE)\b`), "("},
}

// respell returns sql in the parser's dialect, with everything at the same offset.
func respell(sql string) string {
	// A backslash escapes nothing in Pinot.
	text, shape := []byte(strings.ReplaceAll(sql, `\`, "_")), []byte(outline(sql))
	for _, r := range respellings {
		for _, match := range r.pattern.FindAllSubmatchIndex(shape, -1) {
			from, to := match[2], match[3]
			replacement := r.with + blank(sql[from+len(r.with):to])
			copy(text[from:], replacement)
			copy(shape[from:], replacement)
		}
	}
	return string(text)
}

var nesting = regexp.MustCompile(`(?i)[()\[\]]|\b(CASE|END)\b`)

func depthOf(sql string) (deepest int) {
	depth := 0
	for _, mark := range nesting.FindAllString(outline(sql), -1) {
		if mark == "(" || mark == "[" || strings.EqualFold(mark, "CASE") {
			depth++
		} else {
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}
