// Package java compiles and runs small Java programs against a class path. It needs only a JRE.
package java

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"decant/problem"
	"decant/sandbox/maven"
)

const oldestVersion = 17

var versionLine = regexp.MustCompile(`version "(?:1\.)?(\d+)`)

// ErrCompile is the compiler's refusal of a source.
var ErrCompile = errors.New("cannot compile")

// Runtime is an installed Java.
type Runtime struct {
	// Path is the java executable.
	Path string
	// Version is the major version, such as 17.
	Version int
}

// Find returns the Java in JAVA_HOME, or else the one on the PATH, provided that it is recent enough.
func Find(ctx context.Context) (Runtime, error) {
	path, err := exec.LookPath("java")
	if home := os.Getenv("JAVA_HOME"); home != "" {
		if inHome, homeErr := exec.LookPath(filepath.Join(home, "bin", "java")); homeErr == nil {
			path, err = inHome, nil
		}
	}
	if err != nil {
		return Runtime{}, problem.New(problem.Unavailable, "The local Pinot needs Java and none was found: install Java %d or newer (a JRE is enough) and put it on the PATH, or set JAVA_HOME.", oldestVersion).Because(err)
	}
	output, err := exec.CommandContext(ctx, path, "-version").CombinedOutput()
	if ctx.Err() != nil {
		return Runtime{}, ctx.Err()
	}
	match := versionLine.FindSubmatch(output)
	if err != nil || match == nil {
		return Runtime{}, problem.New(problem.Unavailable, "The local Pinot needs Java and `%s -version` does not work: install Java %d or newer (a JRE is enough), or point JAVA_HOME at one.", path, oldestVersion)
	}
	version, err := strconv.Atoi(string(match[1]))
	if err != nil || version < oldestVersion {
		return Runtime{}, problem.New(problem.Unavailable, "The local Pinot needs Java %d or newer and %s is Java %s: install a newer one, or point JAVA_HOME at it.", oldestVersion, path, match[1])
	}
	return Runtime{Path: path, Version: version}, nil
}

// ClassPath returns the jars of a pinned set, downloading them if need be.
func ClassPath(ctx context.Context, set maven.Set, progress io.Writer) ([]string, error) {
	repository, err := maven.FromEnvironment()
	if err != nil {
		return nil, err
	}
	artifacts, err := set.Artifacts()
	if err != nil {
		return nil, err
	}
	return repository.Fetch(ctx, string(set), artifacts, progress)
}

// Program is a main class and all that is needed to run it.
type Program struct {
	Runtime   Runtime
	ClassPath []string
	MainClass string
	// Options go to the JVM, after the ones that Pinot's libraries always need.
	Options []string
}

// Compile builds source, which declares mainClass in the default package, against classPath. Results are cached.
func (r Runtime) Compile(ctx context.Context, mainClass string, source []byte, classPath []string, progress io.Writer) (Program, error) {
	repository, err := maven.FromEnvironment()
	if err != nil {
		return Program{}, err
	}
	key := sha256.Sum256(fmt.Append(nil, r.Version, mainClass, classPath, string(source)))
	classes := filepath.Join(repository.CacheDir, "classes", fmt.Sprintf("%s-%x", mainClass, key[:8]))
	program := Program{Runtime: r, ClassPath: append([]string{classes}, classPath...), MainClass: mainClass}
	if _, err := os.Stat(classes); err == nil {
		return program, nil
	}
	compiler, err := ClassPath(ctx, maven.JavaCompiler, progress)
	if err != nil {
		return Program{}, err
	}
	err = maven.BuildFolder(classes, func(dir string) error {
		file := filepath.Join(dir, mainClass+".java")
		if err := os.WriteFile(file, source, 0o644); err != nil {
			return err
		}
		output, err := r.command(ctx, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", compiler[0],
			"-"+strconv.Itoa(oldestVersion), "-proc:none", "-nowarn", "-encoding", "UTF-8", "-cp", joinPaths(append([]string{dir}, classPath...)), "-d", dir, file).CombinedOutput()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("%w %s.java (%w):\n%s", ErrCompile, mainClass, err, output)
		}
		return nil
	})
	return program, err
}

// Command returns the command that runs the program with args. To add variables, append to its Env.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{"-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Djava.awt.headless=true", "-XX:-UsePerfData"}
	// A library in Pinot 1.x reports its use over the network unless told not to.
	options = append(options, "-Dchronicle.analytics.disable=true", "-Dchronicle.announcer.disable=true")
	for _, name := range []string{"java.nio", "sun.nio.ch", "java.lang", "java.lang.reflect", "java.util", "java.net", "jdk.internal.misc", "jdk.internal.ref"} {
		options = append(options, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	options = append(append(options, p.Options...), p.MainClass)
	cmd := p.Runtime.command(ctx, append(options, args...)...)
	// In a variable, hundreds of paths stay out of process listings.
	cmd.Env = append(cmd.Env, "CLASSPATH="+joinPaths(p.ClassPath))
	return cmd
}

func (r Runtime) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.Path, args...)
	cmd.Env = os.Environ()
	if runtime.GOOS == "linux" {
		// Java decodes file names by the locale, and in the default one loses all but ASCII.
		cmd.Env = append(cmd.Env, "LC_ALL=C.UTF-8")
	}
	return cmd
}

func joinPaths(paths []string) string { return strings.Join(paths, string(os.PathListSeparator)) }
