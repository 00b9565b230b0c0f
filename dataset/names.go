package dataset

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"decant/problem"
)

// Segment names add to the table's, and both become file names.
const (
	maxTableName  = 120
	maxColumnName = 200
)

var (
	safeName      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	safeTableName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)
	typeSuffix    = regexp.MustCompile(`(?i)_(OFFLINE|REALTIME)$`)
	underscores   = regexp.MustCompile(`__+`)
	// A table is seldom named for the day or the part that its first file holds.
	partSuffix = regexp.MustCompile(`(_+(\d+|part|offline|realtime))+$`)
)

// CheckTableName returns an error at the field "name" unless every Pinot release accepts the name.
func CheckTableName(name string) error {
	var fault string
	switch {
	case name == "":
		return problem.New(problem.Invalid, "Give the table a name.").At("name")
	case len(name) > maxTableName:
		fault = fmt.Sprintf("is longer than %d characters", maxTableName)
	case !safeTableName.MatchString(name):
		fault = "may hold only the letters A to Z, digits, _ and -"
	case strings.Contains(name, "__"):
		fault = "has two underscores in a row, which Pinot reserves"
	case typeSuffix.MatchString(name):
		fault = "ends in a table type, which Pinot adds itself"
	default:
		return nil
	}
	return problem.New(problem.Invalid, "The table name %q %s; try %s.", name, fault, tableNameFrom(name)).At("name")
}

// SuggestTableName makes a table name from a file's.
func SuggestTableName(fileName string) string {
	stem, _, _ := strings.Cut(strings.TrimLeft(path.Base(fileName), "."), ".")
	return tableNameFrom(stem)
}

func tableNameFrom(text string) string {
	name := strings.ToLower(underscores.ReplaceAllString(SafeName(text), "_"))
	name = strings.Trim(partSuffix.ReplaceAllString(name[:min(len(name), maxTableName/2)], ""), "_")
	if !safeName.MatchString(name) {
		return strings.TrimSuffix("data_"+name, "_")
	}
	return name
}

var spelledOut = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "Æ", "Ae", "œ", "oe", "Œ", "Oe", "ø", "o", "Ø", "O", "ł", "l", "Ł", "L", "đ", "d", "Đ", "D",
	"ð", "d", "þ", "th", "ı", "i", "%", " pct ", "'", "", "’", "",
)

// SafeName turns a field's name into one that Pinot accepts for a column: "Größe (cm)" gives Grosse_cm. It returns ""
// when no letter or digit of the Latin alphabet is left.
func SafeName(field string) string {
	if len(field) <= maxColumnName && safeName.MatchString(field) {
		return field
	}
	name := joinWords(field, func(r rune) bool {
		return r < unicode.MaxASCII && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
	})
	if name != "" && name[0] <= '9' {
		name = "_" + name
	}
	return name[:min(len(name), maxColumnName-len("_10000"))]
}

// MatchKey is equal for names that differ only in letter case, accents or what separates their words.
func MatchKey(field string) string {
	words := joinWords(field, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark, unicode.Sc) })
	return strings.ToLower(cmp.Or(words, field))
}

// joinWords strips accents and joins the runs of kept characters with underscores.
func joinWords(text string, keep func(rune) bool) string {
	plain := strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFKD.String(spelledOut.Replace(text)))
	return strings.Join(strings.FieldsFunc(plain, func(r rune) bool { return !keep(r) }), "_")
}
