package snowflake

import (
	"regexp"
	"strings"

	"decant/connectors/internal/sqltext"
	"decant/problem"
	"decant/wording"
)

var (
	firstPart = regexp.MustCompile(`^\s*(?:([A-Za-z_][\w$]*)|"((?:[^"]|"")+)")\s*(\.|$)`)
	plainName = regexp.MustCompile(`^[A-Z_][A-Z0-9_$]*$`)
)

// splitPath reads up to three names as SQL does: in upper case, unless they are in double quotes.
func splitPath(path string) (parts []string, err error) {
	for rest, more := path, path != ""; more; {
		match := firstPart.FindStringSubmatch(rest)
		if match == nil || len(parts) == 3 {
			return nil, badPath(path)
		}
		parts = append(parts, strings.ToUpper(match[1])+strings.ReplaceAll(match[2], `""`, `"`))
		rest, more = rest[len(match[0]):], match[3] != ""
	}
	return parts, nil
}

// joinPath undoes splitPath, quoting only the names that need it.
func joinPath(parts ...string) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		if names[i] = part; !plainName.MatchString(part) {
			names[i] = sqltext.Snowflake.Name(part)
		}
	}
	return strings.Join(names, ".")
}

func badPath(path string) error {
	return problem.New(problem.Invalid, "%s is not a table's full name. Write it as DATABASE.SCHEMA.TABLE, with double quotes around a name that SQL needs them for.",
		wording.Value(path)).At("path")
}
