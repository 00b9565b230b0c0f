package sandbox

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"decant/problem"
	"decant/sandbox/java"
	"decant/sandbox/maven"
)

// MaxServers is the most Pinot servers that one sandbox runs.
const MaxServers = 8

//go:embed PinotLauncher.java
var launcherSource []byte

// PinotOptions configures StartPinot.
type PinotOptions struct {
	// DataDir keeps the cluster across restarts, in its subfolder "pinot". If empty, Stop removes the data.
	DataDir string
	// Servers is the least number of servers, by default one. Those of an earlier start always return, since they hold segments.
	Servers int
	// Progress, if set, receives lines for a person to read.
	Progress io.Writer

	// Settings are added to each part's own, and win over them. Their values are in Java's properties format.
	Settings map[string]string
	// JVMOptions are added to the cluster's own.
	JVMOptions []string
}

// Pinot is a running cluster: ZooKeeper, a controller, a broker, servers and a minion in one JVM.
type Pinot struct {
	*Process
	// Controller and Broker are base URLs. They stay the same for a data folder.
	Controller, Broker string
}

// StartPinot returns once the cluster can take tables and queries. ctx bounds the start only; call Stop to end the cluster.
func StartPinot(ctx context.Context, options PinotOptions) (*Pinot, error) {
	options.Servers = cmp.Or(options.Servers, 1)
	if options.Servers < 1 || options.Servers > MaxServers {
		return nil, problem.New(problem.Invalid, "The local Pinot runs 1 to %d servers, not %d.", MaxServers, options.Servers)
	}
	runtime, err := java.Find(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := openFolder(ctx, options.DataDir, "pinot")
	if err != nil {
		return nil, err
	}
	pinot, err := launchPinot(ctx, runtime, dir, options)
	if err != nil {
		return nil, errors.Join(err, dir.close())
	}
	began := time.Now()
	err = pinot.await(ctx, func(context.Context) bool {
		_, err := os.Stat(dir.join(runFolder, "ready"))
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	report(options.Progress, "Pinot is ready after %.0f s", time.Since(began).Seconds())
	return pinot, nil
}

func launchPinot(ctx context.Context, runtime java.Runtime, dir *folder, options PinotOptions) (*Pinot, error) {
	servers, progress := options.Servers, options.Progress
	program, err := compileLauncher(ctx, runtime, progress)
	if err != nil {
		return nil, err
	}
	ports, err := reservePorts(ctx, dir, servers)
	if err != nil {
		return nil, err
	}
	if len(ports.Servers) > servers {
		report(progress, "Keeping the %d Pinot servers that this data folder already has", len(ports.Servers))
	}
	root, err := dir.plainPath()
	if err != nil {
		return nil, err
	}
	configs, err := writePinotConfigs(root, ports, options.Settings)
	if err != nil {
		return nil, err
	}
	program.Options = append(pinotJVMOptions(root), options.JVMOptions...)
	cmd := program.Command(context.WithoutCancel(ctx), configs...)
	cmd.Dir = dir.path
	report(progress, "Starting Pinot on Java %d", runtime.Version)
	// Pinot's own shutdown takes a minute to drain queries. It recovers from a kill, and the launcher makes that quick.
	process, err := startProcess("Pinot", cmd, dir, syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	return &Pinot{Process: process, Controller: "http://" + address(ports.Controller), Broker: "http://" + address(ports.Broker)}, nil
}

// compileLauncher builds the launcher against the jars in DECANT_PINOT_HOME, or else the pinned ones.
func compileLauncher(ctx context.Context, runtime java.Runtime, progress io.Writer) (java.Program, error) {
	var jars []string
	var err error
	home := os.Getenv("DECANT_PINOT_HOME")
	if home == "" {
		jars, err = java.ClassPath(ctx, maven.PinotCluster, progress)
	} else {
		jars, err = jarsUnder(home)
	}
	if err != nil {
		return java.Program{}, err
	}
	program, err := runtime.Compile(ctx, "PinotLauncher", launcherSource, jars, progress)
	if home != "" && errors.Is(err, java.ErrCompile) {
		err = problem.New(problem.Invalid, "The jars in DECANT_PINOT_HOME (%s) do not make a whole Pinot between 0.11 and 1.5: point it at an unpacked Pinot distribution, or unset it.", home).Because(err)
	}
	return program, err
}

// jarsUnder lists a folder's jars in name order, which in a Pinot distribution puts lib before plugins.
func jarsUnder(home string) ([]string, error) {
	root, err := filepath.Abs(home)
	var jars []string
	if err == nil {
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (path == "plugins-external" || path == "examples"):
				return fs.SkipDir // Spark and Hadoop jobs, whose libraries clash with the cluster's.
			case strings.HasSuffix(path, ".jar"):
				jars = append(jars, filepath.Join(root, path))
			}
			return nil
		})
	}
	if err != nil || len(jars) == 0 {
		return nil, problem.New(problem.Invalid, "DECANT_PINOT_HOME is %s, where no jars could be read: point it at an unpacked Pinot distribution, or unset it.", home).Because(cmp.Or(err, fs.ErrNotExist))
	}
	return jars, nil
}
