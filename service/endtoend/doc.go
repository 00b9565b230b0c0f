// Package endtoend holds only tests: the server with every connector, against real sources. They are apart because the
// sources' SDKs are slow to compile.
package endtoend
