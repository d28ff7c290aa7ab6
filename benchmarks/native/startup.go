package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

const firstWords = 100

func answerOnce(ctx context.Context) error {
	m, err := native.Open(ctx, *name, native.Options{})
	if err != nil {
		return err
	}
	defer m.Close()
	_, err = m.Ask(ctx, []model.Query{query(text(rand.New(rand.NewPCG(1, 2)), words[0], firstWords), "")})
	return err
}

// timeFirstAnswer runs this program afresh, from start to exit.
func timeFirstAnswer(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var seconds, megabytes []float64
	for range 3 {
		child := exec.CommandContext(ctx, self, "-once", "-model", dir)
		child.Stderr = os.Stderr
		start := time.Now()
		if err := child.Run(); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(start).Seconds())
		peak := float64(child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS != "darwin" { // It alone counts bytes, not KiB.
			peak *= 1024
		}
		megabytes = append(megabytes, peak/1e6)
	}
	fmt.Printf("First answer to a %d-word prompt, in a new process: %.2f s (median of 3), at most %.0f MB\n",
		firstWords, median(seconds), slices.Max(megabytes))
	return nil
}
