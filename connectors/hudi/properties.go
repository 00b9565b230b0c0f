package hudi

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"decant/connectors/internal/lake"
	"decant/wording"
)

// lastTableVersion is that of Hudi 1.1.
const lastTableVersion = 9

// properties are those of hoodie.properties.
type properties map[string]string

var propertyEscape = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\.`)

// parseProperties reads what Java's Properties.store writes: a key=value on each line.
func parseProperties(text string) properties {
	parsed := properties{}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found && !strings.HasPrefix(line, "#") {
			parsed[strings.TrimSpace(key)] = propertyEscape.ReplaceAllStringFunc(strings.TrimSpace(value), unescape)
		}
	}
	return parsed
}

func unescape(escape string) string {
	var units []uint16
	for ; len(escape) >= len(`\u0000`); escape = escape[len(`\u0000`):] {
		unit, _ := strconv.ParseUint(escape[2:6], 16, 16) // The pattern has matched.
		units = append(units, uint16(unit))
	}
	if escape == "" {
		return string(utf16.Decode(units))
	}
	return cmp.Or(map[string]string{`\n`: "\n", `\r`: "\r", `\t`: "\t", `\f`: "\f"}[escape], escape[1:])
}

func (p properties) check() error {
	const copyIt = "Copy it to a plain copy-on-write table."
	version, err := strconv.Atoi(cmp.Or(p["hoodie.table.version"], "0"))
	format, kind := cmp.Or(p["hoodie.table.base.file.format"], "PARQUET"), cmp.Or(p["hoodie.table.type"], "COPY_ON_WRITE")
	switch isOn := func(key string) bool { return strings.EqualFold(p[key], "true") }; {
	case err != nil || p["hoodie.table.name"] == "":
		return errors.New("it names no table or no version")
	case version > lastTableVersion:
		return lake.Unsupported("version "+strconv.Itoa(version)+" of Hudi's format", "Copy it to a table of version 9 or lower.")
	case kind != "COPY_ON_WRITE":
		return lake.Unsupported("the table type "+wording.Value(kind), copyIt)
	case !strings.EqualFold(format, "PARQUET"):
		return lake.Unsupported("base files of the format "+wording.Value(format), "Copy it to a table of Parquet files.")
	case !strings.EqualFold(cmp.Or(p["hoodie.table.format"], "native"), "native"):
		return lake.Unsupported("the table format "+wording.Value(p["hoodie.table.format"]), copyIt)
	case p["hoodie.bootstrap.base.path"] != "":
		return lake.Unsupported("bootstrapped files (hoodie.bootstrap.base.path)", copyIt)
	case isOn("hoodie.datasource.write.drop.partition.columns"):
		return lake.Unsupported("hoodie.datasource.write.drop.partition.columns", "Copy it to a table whose files hold their partition columns.")
	}
	return nil
}

// timelineFolder is where the active timeline is. Hudi 1.0 moved it.
func (p properties) timelineFolder() string {
	if version, _ := strconv.Atoi(p["hoodie.table.version"]); version < 8 {
		return metaFolder
	}
	return metaFolder + strings.Trim(cmp.Or(p["hoodie.timeline.path"], "timeline"), "/") + "/"
}
