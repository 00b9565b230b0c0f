package kafka

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

const blanks = " \t\f"

// parseProperties reads Java's properties format. Of a key that is repeated the last value holds.
func parseProperties(text string) map[string]string {
	properties := map[string]string{}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF")), "\n")
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], blanks)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var whole strings.Builder
		for continues(line) && i+1 < len(lines) {
			whole.WriteString(line[:len(line)-1])
			i++
			line = strings.TrimLeft(lines[i], blanks)
		}
		whole.WriteString(line)
		key, value := splitProperty(whole.String())
		properties[unescape(key)] = unescape(value)
	}
	return properties
}

func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func splitProperty(line string) (key, value string) {
	end := 0
	for ; end < len(line) && !strings.ContainsRune("=:"+blanks, rune(line[end])); end++ {
		if line[end] == '\\' {
			end++
		}
	}
	end = min(end, len(line))
	value = strings.TrimLeft(line[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
	}
	return line[:end], value
}

var escape = regexp.MustCompile(`(?s)(?:\\u[0-9A-Fa-f]{4})+|\\.?`)

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) < len(`\u0000`) {
			if i := strings.Index("tnrf", found[1:]); i >= 0 && len(found) == 2 {
				return "\t\n\r\f"[i : i+1]
			}
			return found[1:]
		}
		var units []uint16
		for digits := range strings.SplitSeq(found[2:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // The pattern has checked them.
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

var (
	jaasOption = regexp.MustCompile(`([\w.-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;"']+)`)
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

// parseJAAS returns the options of a login module's line, such as: a.b.PlainLoginModule required username="u" password='p';
func parseJAAS(line string) map[string]string {
	options := map[string]string{}
	for _, match := range jaasOption.FindAllStringSubmatch(line, -1) {
		value := match[2]
		if value[0] == '"' || value[0] == '\'' {
			value = jaasEscape.ReplaceAllString(value[1:len(value)-1], "$1")
		}
		options[match[1]] = value
	}
	return options
}
