package s3

import (
	"fmt"
	"time"

	"decant/connectors"
	"decant/connectors/objectstore"
	"decant/problem"
)

// Reopen implements connectors.Reopener. The version of an object without an ETag holds the time that reads check.
func (e *explorer) Reopen(name, version string, size int64) connectors.File {
	object := e.ObjectOf(name, version, size)
	var seconds int64
	if _, err := fmt.Sscanf(version, untagged+"%d-%d", new(int64), &seconds); err == nil {
		object.Modified = time.Unix(seconds, 0)
	}
	return e.File(object)
}

// Access implements connectors.Sharer.
func (e *explorer) Access(path string) (connectors.Access, error) {
	values := e.store.values
	bucket, _, _ := objectstore.SplitPath(Kind, path) // a faulty path is the listing's to report
	access := connectors.Access{Region: e.store.region(bucket), Endpoint: values[keyEndpoint]}
	refuse := func(what string) (connectors.Access, error) {
		return connectors.Access{}, problem.New(problem.Invalid,
			"Pinot cannot read a bucket %s. Use a connection with lasting access keys or the server's own role.", what)
	}
	switch way := values[keyAuth]; {
	case way == byRole || way == byKeysAndRole:
		return refuse("through a role that Decant assumes")
	case way == byNobody:
		return refuse("without signing in")
	case values[keySessionToken] != "":
		return refuse("with temporary keys")
	case way == byKeys:
		access.KeyID, access.Secret = values[keyAccessKeyID], values[keySecretKey]
	}
	return access, nil
}
