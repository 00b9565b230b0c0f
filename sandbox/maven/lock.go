// Package maven downloads sets of files from Maven Central, each pinned by its SHA-256, into a cache folder.
package maven

import (
	"embed"
	"fmt"
	"strings"
)

// Set names one lock file in the locks folder. `make locks` writes them.
type Set string

// The pinned sets.
const (
	// PinotCluster is everything a Pinot 0.11.0 cluster needs.
	PinotCluster Set = "pinot-0.11.0"
	// PinotLibraries is pinot-core 1.5.1 with what it depends on: enough to read and query segments, not to run a cluster.
	PinotLibraries Set = "pinot-1.5.1"
	// KafkaBroker is a Kafka 4.4.0 broker.
	KafkaBroker Set = "kafka-4.4.0"
	// PulsarBroker is a Pulsar 4.2.4 broker and its Java client, for tests.
	PulsarBroker Set = "pulsar-4.2.4"
	// JavaCompiler is the Eclipse compiler, which needs only a JRE.
	JavaCompiler Set = "ecj"
	// Postgres holds one archive of the server for each supported platform.
	Postgres Set = "postgres"
)

//go:embed locks/*.lock
var locks embed.FS

// Artifact is one pinned file.
type Artifact struct {
	SHA256 string
	Size   int64
	// Path is relative to the root of a Maven repository.
	Path string
}

// Artifacts lists the set's files in class path order.
func (s Set) Artifacts() ([]Artifact, error) {
	text, err := locks.ReadFile("locks/" + string(s) + ".lock")
	if err != nil {
		return nil, fmt.Errorf("read the lock file of %s: %w", s, err)
	}
	var artifacts []Artifact
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var a Artifact
		if _, err := fmt.Sscan(line, &a.SHA256, &a.Size, &a.Path); err != nil {
			return nil, fmt.Errorf("read the lock file of %s at %q: %w", s, line, err)
		}
		artifacts = append(artifacts, a)
	}
	return artifacts, nil
}
