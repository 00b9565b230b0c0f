package sandbox

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"

	"decant/problem"
	"decant/sandbox/maven"
)

// systemCache takes the Postgres programs when root's own cache is closed to the account that runs them.
const systemCache = "/var/cache/decant"

// installPostgres returns the folder of the unpacked Postgres distribution, in a place that account can reach.
func installPostgres(ctx context.Context, account account, progress io.Writer) (string, error) {
	repository, err := maven.FromEnvironment()
	if err != nil {
		return "", err
	}
	artifact, err := postgresArtifact(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return "", err
	}
	jars, err := repository.Fetch(ctx, "Postgres", []maven.Artifact{artifact}, progress)
	if err != nil {
		return "", err
	}
	cache := repository.CacheDir
	if !account.reaches(cache) {
		cache = systemCache
		if err := errors.Join(os.MkdirAll(cache, 0o755), os.Chmod(cache, 0o755)); err != nil {
			return "", problem.New(problem.Invalid, "Postgres cannot run as root and %s cannot be written: set DECANT_CACHE_DIR to a folder that every user may enter.", cache).Because(err)
		}
	}
	home := filepath.Join(cache, "postgres-"+artifact.SHA256[:16])
	return home, maven.BuildFolder(home, func(dir string) error {
		report(progress, "Unpacking Postgres")
		if err := unpackPostgres(ctx, jars[0], dir); err != nil {
			return fmt.Errorf("unpack Postgres: %w", err)
		}
		return nil
	})
}

func postgresArtifact(goos, goarch string) (maven.Artifact, error) {
	artifacts, err := maven.Postgres.Artifacts()
	if err != nil {
		return maven.Artifact{}, err
	}
	platform := "-" + goos + "-" + strings.Replace(goarch, "arm64", "arm64v8", 1) + "/"
	i := slices.IndexFunc(artifacts, func(a maven.Artifact) bool { return strings.Contains(a.Path, platform) })
	if i < 0 {
		return maven.Artifact{}, problem.New(problem.Unavailable, "There is no embedded Postgres for %s/%s: pass --database-url to use a Postgres of your own.", goos, goarch)
	}
	return artifacts[i], nil
}

// unpackPostgres extracts the one .txz archive inside the jar.
func unpackPostgres(ctx context.Context, jarPath, dir string) error {
	jar, err := zip.OpenReader(jarPath)
	if err != nil {
		return err
	}
	defer jar.Close()
	i := slices.IndexFunc(jar.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, ".txz") })
	if i < 0 {
		return fmt.Errorf("%s holds no .txz archive", jarPath)
	}
	compressed, err := jar.File[i].Open()
	if err != nil {
		return err
	}
	defer compressed.Close()
	plain, err := xz.NewReader(bufio.NewReader(compressed))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for archive := tar.NewReader(plain); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return openToOthers(root)
		}
		if err == nil {
			err = extract(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}

// openToOthers makes everything readable and runnable, whatever the umask: another account may run these programs.
func openToOthers(root *os.Root) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		return root.Chmod(name, 0o755)
	})
}
