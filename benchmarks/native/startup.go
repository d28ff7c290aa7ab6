package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"beliefscope/benchmarks/internal/bench"
)

func answerOnce() {
	m := openNative(*names, *once)
	defer m.Close()
	ours{m}.run(roundOfWork(0, suffixTokens)[0])
	// The parent cannot ask for this, as Linux would give it its own peak if that is higher.
	status, _ := os.ReadFile("/proc/self/status")
	if _, peak, ok := strings.Cut(string(status), "VmHWM:"); ok {
		kib, _ := strconv.ParseFloat(strings.Fields(peak)[0], 64)
		fmt.Printf(" and %.0f MB", kib*1024/1e6)
	}
}

// timeFirstAnswer runs this program afresh, from start to exit.
func timeFirstAnswer(dir, dtype string) string {
	child := exec.Command(bench.Must(os.Executable()), "-once", dtype, "-model", dir)
	child.Stderr = os.Stderr
	start := time.Now()
	memory := bench.Must(child.Output())
	return fmt.Sprintf("a new process answers in %.2f s%s", time.Since(start).Seconds(), memory)
}
