package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"decant/sandbox/java"
	"decant/sandbox/maven"
)

// Judge returns a command that runs a Java program against Pinot 1.5.1's libraries (pinot-core and all it needs),
// as a second opinion beside the cluster. The file at sourcePath is Java 17 and declares, in the default package,
// a class of the file's name with a main method. Pinot's logging is off, so standard output is the program's own.
//
// A JVM takes seconds to start: have one run judge many cases.
func Judge(t testing.TB, sourcePath string, args ...string) *exec.Cmd {
	t.Helper()
	// A run without services is meant to be quick and to need neither Java nor a download.
	variable(t, ControllerVariable)
	source, err := os.ReadFile(sourcePath)
	require.NoError(t, err)
	runtime, err := java.Find(t.Context())
	if err != nil {
		unavailable(t, err.Error())
	}
	jars, err := java.ClassPath(t.Context(), maven.PinotLibraries, t.Output())
	require.NoError(t, err)
	program, err := runtime.Compile(t.Context(), strings.TrimSuffix(filepath.Base(sourcePath), ".java"), source, jars, t.Output())
	require.NoError(t, err)
	program.Options = []string{
		"-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-Djava.io.tmpdir=" + t.TempDir(), "-Dlog4j2.level=OFF", "-Dslf4j.internal.verbosity=ERROR",
	}
	return program.Command(t.Context(), args...)
}
