// Command pin has Maven resolve each POM named on the command line and writes a lock file beside it.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	for _, pom := range os.Args[1:] {
		if err := pin(context.Background(), pom); err != nil {
			fmt.Fprintf(os.Stderr, "pin %s: %v\n", pom, err)
			os.Exit(1)
		}
	}
}

func pin(ctx context.Context, pom string) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	repository := filepath.Join(home, ".m2", "repository")
	jars, err := resolve(ctx, pom, repository)
	if err != nil {
		return err
	}
	lock := bytes.NewBufferString("# Written by `make locks` from " + filepath.Base(pom) + ". SHA-256, bytes and path, in class path order.\n")
	for _, jar := range jars {
		content, err := os.ReadFile(jar)
		if err != nil {
			return err
		}
		path, err := filepath.Rel(repository, jar)
		if err != nil {
			return err
		}
		fmt.Fprintf(lock, "%x %d %s\n", sha256.Sum256(content), len(content), filepath.ToSlash(path))
	}
	return os.WriteFile(strings.TrimSuffix(pom, ".pom")+".lock", lock.Bytes(), 0o644)
}

// resolve returns the files on the POM's class path.
func resolve(ctx context.Context, pom, repository string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "decant-pin-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	list := filepath.Join(scratch, "classpath")
	mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums", "--file", pom,
		"-Dmaven.repo.local="+repository, "-Dmdep.outputFile="+list, "dependency:build-classpath")
	mvn.Stdout, mvn.Stderr = os.Stderr, os.Stderr
	if err := mvn.Run(); err != nil {
		return nil, fmt.Errorf("run Maven: %w", err)
	}
	classPath, err := os.ReadFile(list)
	return filepath.SplitList(strings.TrimSpace(string(classPath))), err
}
