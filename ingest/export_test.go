package ingest

// The tests against Pinot share runs as those of the crew do.
var (
	LocalCrew    = localCrew
	StoredInputs = storedInputs
)
