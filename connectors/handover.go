package connectors

// Reopener is a FileSource whose files another process can read without listing them again.
type Reopener interface {
	// Reopen returns the File that a listing gave with this name, version and size.
	Reopen(name, version string, size int64) File
}

// Sharer is a FileSource whose files another system can fetch by itself, each by its name, which is a URL.
type Sharer interface {
	// Access says how to reach a path that has been listed. It fails if the way of signing in cannot be passed on.
	Access(path string) (Access, error)
}

// Access is how to reach a store that speaks S3's API.
type Access struct {
	// Endpoint is empty for Amazon's own.
	Region, Endpoint string
	// Without keys, the other system signs in with its own identity.
	KeyID, Secret string
}
