package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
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
	// The parent cannot ask for this, as Linux would give it its own peak if that is higher.
	status, _ := os.ReadFile("/proc/self/status")
	if _, peak, ok := strings.Cut(string(status), "VmHWM:"); ok {
		kib, _ := strconv.ParseFloat(strings.Fields(peak)[0], 64)
		fmt.Printf(" and %.0f MB", kib*1024/1e6)
	}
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
	memory, err := child.Output()
	return fmt.Sprintf("a new process answers in %.2f s%s", time.Since(start).Seconds(), memory), err
}
