// Package objectstores starts emulators of Google Cloud Storage and Azure Blob Storage on loopback.
package objectstores

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"decant/connectors"
	"decant/connectors/connectortest"
)

// Bucket is the bucket, or container, that each emulator starts with.
const Bucket = "data"

// Store is a running emulator.
type Store struct {
	// Values connect to it. WrongValues have a credential that it refuses.
	Values, WrongValues connectors.Values
	// Put stores an object in Bucket.
	Put func(t testing.TB, key string, content []byte)

	at      func(address string) connectors.Values
	refused *atomic.Int64
}

// With returns the Store's Values with some changed, given as keys and values.
func (s *Store) With(changes ...string) connectors.Values {
	values := maps.Clone(s.Values)
	for i := 0; i < len(changes); i += 2 {
		values[changes[i]] = changes[i+1]
	}
	return values
}

// Subject sets the conformance suite up for the Store's connector.
func (s *Store) Subject(connector connectors.Connector) connectortest.Subject {
	subject := connectortest.Subject{
		Connector: connector, Values: s.Values, WrongCredential: s.WrongValues, At: s.at,
		Crowded: func(t *testing.T) (string, []string) {
			var names []string
			for i := range 210 {
				names = append(names, fmt.Sprint(i, ".csv"))
				s.Put(t, "crowded/"+names[i], []byte("1"))
			}
			return Bucket + "/crowded/", names
		},
		PutFiles: func(t *testing.T, files map[string][]byte) connectors.Selection {
			folder := rand.Text() + "/"
			for name, content := range files {
				s.Put(t, folder+name, content)
			}
			return connectors.Selection{Path: Bucket + "/" + folder}
		},
		ReplaceFile: func(t *testing.T, selection connectors.Selection, name string, content []byte) {
			s.Put(t, strings.TrimPrefix(selection.Path, Bucket+"/")+name, content)
		},
	}
	if s.refused != nil {
		subject.LoginAttempts = func() int { return int(s.refused.Load()) }
	}
	return subject
}
