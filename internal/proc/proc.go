// Package proc runs the helper programs of set-up so that none outlives a
// cancelled command, and locks folders between processes.
package proc

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"beliefscope/internal/lock"
)

// Command is like [exec.CommandContext], but the program gets a process group
// of its own, and cancelling ctx kills the whole group.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run runs cmd. If it fails, the error holds the last lines that it printed.
func Run(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w%s", filepath.Base(cmd.Path), err, Tail(string(out)))
	}
	return nil
}

// Tail returns the last lines of a program's output, each indented on a line of its own.
func Tail(output string) string {
	const keep = 8
	output = strings.TrimSpace(output)
	if output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	return "\n    " + strings.Join(lines[max(0, len(lines)-keep):], "\n    ")
}

// Lock takes the lock file at path, and says so on progress if it has to wait.
func Lock(ctx context.Context, path string, progress io.Writer) (unlock func(), err error) {
	return lock.Wait(ctx, path, func() { fmt.Fprintln(progress, "Waiting for another beliefscope to finish setting up...") })
}

// Supervise runs a server, made by [Command] with the same ctx, until it exits.
// Cancelling ctx asks it to stop with SIGTERM, and kills it after grace.
// Either way, whatever is left in its group is killed.
func Supervise(ctx context.Context, cmd *exec.Cmd, grace time.Duration) error {
	killGroup := cmd.Cancel
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, grace
	err := cmd.Run()
	if cmd.Process != nil {
		_ = killGroup()
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
