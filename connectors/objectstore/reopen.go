package objectstore

import (
	"strings"

	"decant/connectors"
)

// Reopen implements connectors.Reopener.
func (s Source) Reopen(name, version string, size int64) connectors.File {
	return s.File(s.ObjectOf(name, version, size))
}

// ObjectOf returns the object behind a File with this name, version and size.
func (s Source) ObjectOf(name, version string, size int64) Object {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(name, s.Scheme+"://"), "/")
	return Object{Bucket: bucket, Key: key, Version: version, Size: size}
}

// File returns the file of an object that is known without a listing.
func (s Source) File(object Object) connectors.File { return s.file(object) }
