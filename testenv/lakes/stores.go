package lakes

import (
	"testing"

	"decant/connectors"
	"decant/testenv/objectstores"
	"decant/testenv/s3server"
)

// Bucket is where each Store keeps tables.
const Bucket = "data"

// Store is a running object store, as the connectors for tables reach it.
type Store struct {
	// Values connect to it. WrongValues have a credential that it refuses.
	Values, WrongValues connectors.Values
	// At returns Values that point to another host:port.
	At  func(address string) connectors.Values
	put func(t testing.TB, key string, content []byte)
}

// Put stores the files of some steps in a folder of Bucket, and returns the table's path.
func (s Store) Put(t testing.TB, folder string, steps ...Step) string {
	for _, step := range steps {
		for path, content := range step.Files {
			s.put(t, folder+"/"+path, content)
		}
	}
	return Bucket + "/" + folder
}

func prefixed(kind, prefix string, own connectors.Values) connectors.Values {
	values := connectors.Values{"store": kind}
	for key, value := range own {
		values[prefix+key] = value
	}
	return values
}

// S3 starts SeaweedFS.
func S3(t testing.TB) Store {
	server := s3server.Start(t)
	values := prefixed("s3", "s3_", server.Settings())
	return Store{
		Values: values, WrongValues: connectors.Join(values, connectors.Values{"s3_secret_access_key": "planted-wrong-secret"}),
		At: func(address string) connectors.Values {
			return connectors.Join(values, connectors.Values{"s3_endpoint": "http://" + address})
		},
		put: func(t testing.TB, key string, content []byte) { server.Put(t, Bucket, key, content) },
	}
}

// GCS starts fake-gcs-server.
func GCS(t testing.TB) Store { return emulated("gcs", "gcs_", objectstores.GCS(t)) }

// Azure starts Azurite.
func Azure(t testing.TB) Store { return emulated("azure-blob", "azure_", objectstores.Azure(t).Store) }

func emulated(kind, prefix string, store *objectstores.Store) Store {
	at := store.Subject(connectors.Connector{}).At
	return Store{
		Values: prefixed(kind, prefix, store.Values), WrongValues: prefixed(kind, prefix, store.WrongValues), put: store.Put,
		At: func(address string) connectors.Values { return prefixed(kind, prefix, at(address)) },
	}
}
