package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"beliefscope/recorder/native"
)

func answerOnce(ctx context.Context) error {
	m, err := native.Open(ctx, *names, native.Options{DType: *once})
	if err != nil {
		return err
	}
	defer m.Close()
	_, err = ours{m}.run(ctx, roundOfWork(0, suffixTokens)[0])
	return err
}

// timeFirstAnswer runs this program afresh, from start to exit.
func timeFirstAnswer(ctx context.Context, dir, dtype string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	child := exec.CommandContext(ctx, self, "-once", dtype, "-model", dir)
	child.Stderr = os.Stderr
	start := time.Now()
	if err := child.Run(); err != nil {
		return "", err
	}
	peak := float64(child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // It alone counts bytes, not KiB.
		peak *= 1024
	}
	return fmt.Sprintf("a new process answers in %.2f s and %.0f MB", time.Since(start).Seconds(), peak/1e6), nil
}
