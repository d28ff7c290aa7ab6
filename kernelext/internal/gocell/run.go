package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
	"unicode/utf8"
)

// runCell runs a program, and ends as it did.
func runCell(program string, args []string) error {
	stdout, stderr := newWhole(os.Stdout), newWhole(os.Stderr)
	stderr.traces = true
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Process.Signal(<-signals)
		// After five seconds GoNB would kill this program, and leave the cell running.
		time.Sleep(4 * time.Second)
		_ = cmd.Process.Kill()
	}()
	err := cmd.Wait()
	flushed := errors.Join(stdout.flush(), stderr.flush())
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return errors.Join(err, flushed)
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal.Reset()
		_ = syscall.Kill(os.Getpid(), status.Signal())
		time.Sleep(time.Second)
		return err
	}
	os.Exit(exit.ExitCode())
	return nil
}

// whole writes to a pipe so that no read ends inside a character. Each write is
// of whole characters and short enough to be atomic, and the pipe holds no more
// than GoNB reads at once.
type whole struct {
	pipe   io.Writer
	atomic int
	held   []byte // the start of a character, or of a trace's line
	traces bool
}

func newWhole(pipe *os.File) *whole {
	if runtime.GOOS != "linux" {
		return &whole{pipe: pipe, atomic: 512} // a pipe on macOS grows only for long writes
	}
	const setPipeSize = 1031 // F_SETPIPE_SZ
	_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, pipe.Fd(), setPipeSize, 32<<10)
	return &whole{pipe: pipe, atomic: 4096}
}

func (w *whole) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	for {
		piece := w.held[:min(len(w.held), w.atomic)]
		// GoNB finds the cell's line in a stack trace only if it reads that line whole.
		if end := bytes.LastIndexByte(piece, '\n'); end >= 0 && len(piece) < len(w.held) {
			piece = piece[:end+1]
		}
		if start := bytes.LastIndexByte(piece, '\n') + 1; w.traces && len(piece) == len(w.held) && bytes.HasPrefix(piece[start:], []byte("\t")) {
			piece = piece[:start] // which the runtime writes bit by bit
		}
		for i := len(piece) - 1; i >= max(0, len(piece)-utf8.UTFMax); i-- {
			if utf8.RuneStart(piece[i]) && !utf8.FullRune(piece[i:]) {
				piece = piece[:i]
				break
			}
		}
		if len(piece) == 0 {
			return len(p), nil
		}
		if _, err := w.pipe.Write(piece); err != nil {
			return 0, err
		}
		w.held = w.held[len(piece):]
	}
}

func (w *whole) flush() error {
	if len(w.held) == 0 {
		return nil
	}
	_, err := w.pipe.Write(w.held)
	return err
}
