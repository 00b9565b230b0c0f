package java_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/sandbox/java"
	"decant/testenv"
)

// installed makes a Java home whose java runs script.
func installed(t *testing.T, script string) string {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin", "java"), []byte("#!/bin/sh\n"+script), 0o755))
	return home
}

func TestFindSaysWhatToDo(t *testing.T) {
	for script, says := range map[string]string{
		`echo 'java version "1.8.0_392"' >&2`:                 "is Java 8: install a newer one",
		`echo 'openjdk version "11.0.21" 2023-10-17' >&2`:     "is Java 11: install a newer one",
		`echo 'Unable to locate a Java Runtime.' >&2; exit 1`: "does not work: install Java 17",
	} {
		t.Setenv("JAVA_HOME", installed(t, script))
		_, err := java.Find(t.Context())
		require.ErrorContains(t, err, says)
	}
	t.Setenv("JAVA_HOME", "")
	t.Setenv("PATH", t.TempDir())
	_, err := java.Find(t.Context())
	require.ErrorContains(t, err, "none was found: install Java 17")
}

func TestFindPrefersJavaHomeToPath(t *testing.T) {
	t.Setenv("PATH", filepath.Join(installed(t, `echo 'openjdk version "21.0.1"'`), "bin"))
	for home, version := range map[string]int{
		installed(t, `echo 'Picked up JAVA_TOOL_OPTIONS: -Xss1m'; echo 'openjdk version "25-ea"'`): 25,
		t.TempDir(): 21,
	} {
		t.Setenv("JAVA_HOME", home)
		runtime, err := java.Find(t.Context())
		require.NoError(t, err)
		assert.Equal(t, version, runtime.Version)
	}
}

func TestCompileFollowsTheSource(t *testing.T) {
	testenv.Pinot(t) // Where there is a Pinot, Java and downloads are expected too.
	runtime, err := java.Find(t.Context())
	require.NoError(t, err)
	compile := func(expression string) (java.Program, error) {
		source := "class Greet { public static void main(String[] args) { System.out.print(" + expression + "); } }"
		return runtime.Compile(t.Context(), "Greet", []byte(source), nil, nil)
	}
	for expression, want := range map[string]string{`"é" + args[0]`: "éü", `args.length`: "1"} {
		program, err := compile(expression)
		require.NoError(t, err)
		output, err := program.Command(t.Context(), "ü").Output()
		require.NoError(t, err)
		assert.Equal(t, want, string(output))
	}
	_, err = compile("nothing")
	require.ErrorContains(t, err, "nothing cannot be resolved")
}
