package objectstore

import "decant/connectors"

// File returns the file of an object that is known without a listing.
func (s Source) File(object Object) connectors.File { return s.file(object) }
