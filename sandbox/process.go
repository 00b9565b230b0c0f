package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"decant/problem"
)

const (
	startTimeout = 10 * time.Minute
	stopTimeout  = 20 * time.Second
)

// Process is a running service.
type Process struct {
	// LogFile holds the service's output since its last start.
	LogFile string

	name     string
	folder   *folder
	cmd      *exec.Cmd
	stopWith syscall.Signal
	exited   chan struct{}
	stopping atomic.Bool
	stopOnce sync.Once
	stopErr  error
}

// startProcess runs cmd with its output in the folder's log. stopWith is the signal that ends it, also when we die.
func startProcess(name string, cmd *exec.Cmd, dir *folder, stopWith syscall.Signal) (*Process, error) {
	p := &Process{LogFile: dir.join("log.txt"), name: name, folder: dir, cmd: cmd, stopWith: stopWith, exited: make(chan struct{})}
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	// The service inherits the lock, so the folder stays taken for as long as anything can write to it.
	cmd.ExtraFiles = append(cmd.ExtraFiles, dir.lock)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// In a group of its own it does not get the terminal's Ctrl-C, so its users can be stopped first.
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	dismiss, err := startWatchdog(cmd.Process.Pid, stopWith)
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	go func() {
		_ = cmd.Wait() // Err reads the outcome from ProcessState.
		dismiss()
		close(p.exited)
	}()
	return p, nil
}

// startWatchdog starts a shell that signals pid once the pipe from this process closes, which the kernel
// sees to even after kill -9. Unlike Linux's parent-death signal, this works on macOS too.
func startWatchdog(pid int, signal syscall.Signal) (dismiss func(), err error) {
	const script = `trap '' HUP INT TERM; read -r dismissed || kill "-$1" "$2"`
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", script, "decant-watchdog", strconv.Itoa(int(signal)), strconv.Itoa(pid))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	return func() {
		// Either call fails only if the shell is gone already.
		_, _ = io.WriteString(pipe, "\n")
		_ = shell.Wait()
	}, nil
}

// PID returns the service's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the service has ended, by Stop or by itself.
func (p *Process) Done() <-chan struct{} { return p.exited }

// Err explains why the service ended by itself. It is nil while the service runs, and after Stop ended it.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		if !p.stopping.Load() {
			return p.failure(fmt.Sprintf("stopped unexpectedly (%s)", p.cmd.ProcessState))
		}
	default:
	}
	return nil
}

// Stop ends the service, waits until it is gone and releases its data folder. It may be called again.
func (p *Process) Stop() error {
	p.stopOnce.Do(func() {
		select {
		case <-p.exited:
		default:
			p.stopping.Store(true)
			_ = p.cmd.Process.Signal(p.stopWith) // Fails only if it has just ended.
			force := time.AfterFunc(stopTimeout, func() { _ = p.cmd.Process.Kill() })
			<-p.exited
			force.Stop()
		}
		p.stopErr = p.folder.close()
	})
	return p.stopErr
}

// await polls until the service is ready, and stops it if it never is.
func (p *Process) await(ctx context.Context, ready func(context.Context) bool) (err error) {
	defer func() {
		if err != nil {
			_ = p.Stop() // The reason it did not start matters more.
		}
	}()
	deadline := time.Now().Add(startTimeout)
	for !ready(ctx) {
		if err := p.Err(); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return p.failure(fmt.Sprintf("was not ready after %s", startTimeout))
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) failure(what string) error {
	log := p.LogFile
	if p.folder.temporary {
		// Stop removes the folder, and the log must outlive it.
		log = p.folder.path + ".log"
		_ = os.Link(p.LogFile, log) // It may be there from an earlier call.
	}
	return problem.New(problem.Unavailable, "The local %s %s: the cause is at the end of %s.", p.name, what, log)
}

func report(progress io.Writer, format string, args ...any) {
	if progress != nil {
		fmt.Fprintf(progress, format+"\n", args...)
	}
}
