// Command tuning times one adapter of the transfer experiment, on the native back end
// and with PEFT in f32, by the same recipe, and gives the most memory that each took.
//
//	go run ./benchmarks/tuning -python PATH
//
// PATH is a Python with torch, transformers and peft, and defaults to BELIEFSCOPE_PYTHON. Each
// contestant is a process of its own, and its time includes loading the model and a brief scoring.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/internal/simd"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	_ "beliefscope/recorder/native"
	_ "beliefscope/recorder/transformers"
)

var (
	name   = flag.String("model", "HuggingFaceTB/SmolLM3-3B", "a hub name or a folder")
	python = flag.String("python", os.Getenv("BELIEFSCOPE_PYTHON"), "a Python with PEFT")
	dtype  = flag.String("dtype", "int8", "the native back end's number type")
	depth  = flag.String("depth", "", "the share of the blocks to adapt (default: the recipe's)")
	once   = flag.String("once", "", "tune on this back end, and exit")
)

func main() { bench.Main(run) }

func run(scratch string) {
	if *once != "" {
		bench.Check(job(*once, filepath.Join(scratch, "transfer")).Record(context.Background()))
		return
	}
	if *python == "" {
		bench.Check(errors.New("give -python, a Python with PEFT"))
	}
	fmt.Printf("%s, %d threads, %s kernels\n%-14s %8s %8s\n", *name, runtime.GOMAXPROCS(0), simd.Name(), "", "seconds", "GB")
	for _, contestant := range [][2]string{{"native", "native " + *dtype}, {"transformers", "PEFT f32"}} {
		process := exec.Command(bench.Must(os.Executable()), append(os.Args[1:], "-once", contestant[0])...)
		process.Stderr = os.Stderr
		seconds, _ := bench.Time(func() { bench.Check(process.Run()) })
		// The peak is that of the process or of its worker. Linux gives it in kibibytes, and macOS in bytes.
		peak := float64(process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS == "linux" {
			peak *= 1024
		}
		fmt.Printf("%-14s %8.0f %8.1f\n", contestant[1], seconds, peak/1e9)
	}
}

// job records the one shard that is Chicken's adapter.
func job(backend, out string) experiments.Job {
	j := experiments.Job{
		Experiment: "transfer", Set: map[string]string{"instances": "2"},
		Options: recorder.Options{Out: out, Shard: 4, Shards: 17, Progress: os.Stderr},
	}
	if *depth != "" {
		j.Set["depth"] = *depth
	}
	j.Subject.Model, j.Subject.Backend, j.Subject.DType = *name, backend, *dtype
	if backend != "native" {
		j.Subject.DType, j.Subject.Device, j.Subject.Python = "f32", "cpu", *python
	}
	return j
}
