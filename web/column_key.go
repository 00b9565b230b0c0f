package web

import (
	"encoding/base64"
	"strings"

	"decant/dataset"
)

// ColumnKey names a column in addresses and element ids, whatever its header holds. A column that reads a field
// keeps its key when it is renamed.
type ColumnKey string

// The editors that belong to no column. No ColumnKey is spelled like them.
const (
	NewExpressionEditor = "expression"
	NewPathEditor       = "path"
	FilterEditor        = "filter"
)

const (
	fieldPrefix   = "f-"
	derivedPrefix = "d-"
)

// KeyOf returns a column's key.
func KeyOf(column dataset.Column) ColumnKey {
	if column.IsDerived() {
		return ColumnKey(derivedPrefix + base64.RawURLEncoding.EncodeToString([]byte(column.Name)))
	}
	return ColumnKey(fieldPrefix + base64.RawURLEncoding.EncodeToString([]byte(column.Field())))
}

// Field returns the field that the key's column reads, and false for any other key.
func (k ColumnKey) Field() (string, bool) {
	encoded, found := strings.CutPrefix(string(k), fieldPrefix)
	name, err := base64.RawURLEncoding.DecodeString(encoded)
	return string(name), found && err == nil && len(name) > 0
}

// RowForm is the id of the form with a column's name, type and role.
func (k ColumnKey) RowForm() string { return "row-" + string(k) }

// EditorForm is the id of the form in an editor.
func EditorForm(editor string) string { return "editor-" + editor }
