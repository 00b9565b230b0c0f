package objectstore

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"decant/problem"
	"decant/wording"
)

// maxPathBytes leaves room for the longest key, 1,024 bytes, with every character escaped.
const maxPathBytes = 4096

// special has the characters that a backslash makes plain. Before any other, a backslash is itself.
const special = `\*?[]{}`

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$`)

// SplitPath parts "bucket/rest", or the same after "scheme://", into the bucket and the rest.
func SplitPath(scheme, path string) (bucket, rest string, err error) {
	invalid := func(format string, args ...any) (string, string, error) {
		return "", "", problem.New(problem.Invalid, format, args...).At("path")
	}
	if len(path) > maxPathBytes || !utf8.ValidString(path) {
		return invalid("The path is longer than 4,096 bytes or is not text. Write it as bucket/folder/*.csv.")
	}
	bucket, rest, _ = strings.Cut(strings.TrimLeft(path, " /"), "/")
	if given, isURL := strings.CutSuffix(strings.ToLower(bucket), ":"); isURL && strings.HasPrefix(rest, "/") {
		// Hadoop writes s3a:// and s3n://.
		if given != scheme && given != scheme+"a" && given != scheme+"n" {
			return invalid("The path starts with %s. Write it as %s://bucket/folder/, or as bucket/folder/.", wording.Value(given+"://"), scheme)
		}
		bucket, rest, _ = strings.Cut(rest[1:], "/")
	}
	switch {
	case bucket == "":
		return invalid("The path names no bucket. Write it as bucket/folder/*.csv.")
	case !bucketName.MatchString(bucket):
		return invalid("%s is not a bucket's name. Start the path with the exact name, as in bucket/folder/*.csv.", wording.Value(bucket))
	}
	return bucket, rest, nil
}

// escape returns the pattern that matches just this key.
func escape(key string) string {
	var pattern strings.Builder
	for i := range len(key) {
		if strings.IndexByte(special, key[i]) >= 0 {
			pattern.WriteByte('\\')
		}
		pattern.WriteByte(key[i])
	}
	return pattern.String()
}

func unescape(pattern string) string {
	var key strings.Builder
	for i := 0; i < len(pattern); i++ {
		if escapes(pattern, i) {
			i++
		}
		key.WriteByte(pattern[i])
	}
	return key.String()
}

// escapes reports whether pattern[i] is a backslash that makes the next character plain.
func escapes(pattern string, i int) bool {
	return pattern[i] == '\\' && i+1 < len(pattern) && strings.IndexByte(special, pattern[i+1]) >= 0
}

// isMarker reports whether a key only stands for a folder.
func isMarker(key string) bool {
	return key == "" || strings.HasSuffix(key, "/") || strings.HasSuffix(key, "_$folder$")
}

// isHidden reports whether a name is one that tools give to what is not data, such as _SUCCESS and _temporary.
// A folder such as _day=1 is a partition.
func isHidden(name string, folder bool) bool {
	if strings.HasPrefix(name, "_") {
		return !folder || !strings.Contains(name, "=")
	}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$")
}
