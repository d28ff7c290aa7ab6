package transformers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"beliefscope/internal/hub"
	"beliefscope/internal/pyenv"
)

const (
	pythonVariable = "BELIEFSCOPE_PYTHON"
	// wheelsVariable names a page or folder of CPU wheels, or is "none".
	wheelsVariable = "BELIEFSCOPE_TORCH_WHEELS"
	cpuWheels      = "https://download.pytorch.org/whl/cpu/torch/"
	torchPin       = "torch==2.15.0"
	// kernelsPin lets MXFP4 weights stay packed on a GPU.
	kernelsPin = "kernels==0.18.3"
)

var otherPins = []string{"transformers==5.23.0", "tokenizers==0.23.3", "peft==0.21.2", "accelerate==1.15.0"}

// environment describes the private Python. On Linux PyPI's PyTorch brings
// gigabytes of CUDA, so without a GPU it is the second choice.
func environment(system string, gpu bool) pyenv.Spec {
	spec := pyenv.Spec{Name: "torch", Imports: []string{"torch", "transformers", "peft"}, Minor: 11}
	pins := append([]string{torchPin}, otherPins...)
	switch wheels := cmp.Or(os.Getenv(wheelsVariable), cpuWheels); {
	case system != "linux":
	case gpu || wheels == "none":
		pins = append(pins, kernelsPin)
	default:
		spec.Choices = append(spec.Choices, append([]string{torchPin + "+cpu", "--find-links", wheels}, otherPins...))
	}
	spec.Choices = append(spec.Choices, pins)
	return spec
}

// nvidiaFiles show that an NVIDIA driver is installed. The second is WSL's.
var nvidiaFiles = []string{"/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"}

// hasNvidiaGPU is false too where the GPUs were hidden on purpose.
func hasNvidiaGPU() bool {
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set && (visible == "" || visible == "-1") {
		return false
	}
	return slices.ContainsFunc(nvidiaFiles, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// findPython returns the interpreter to use and its variables.
func findPython(ctx context.Context, opts Options, gpu bool) (python string, environ []string, err error) {
	if name := cmp.Or(opts.Python, os.Getenv(pythonVariable)); name != "" {
		if python, err = exec.LookPath(name); err != nil {
			return "", nil, fmt.Errorf("no Python at %s: correct --python or %s, or leave both out to have one installed", name, pythonVariable)
		}
		return python, os.Environ(), nil
	}
	// The GPU's environment serves a CPU as well.
	_, installed, _ := pyenv.Find(environment(runtime.GOOS, true)) // Ensure reports the same error
	env, err := pyenv.Ensure(ctx, environment(runtime.GOOS, gpu || installed), opts.Progress)
	return env.Python(), env.Environ(), err
}

// needsKernels reports whether a checkpoint's weights are MXFP4, as gpt-oss's are.
func needsKernels(dir string) bool {
	var config struct {
		Quantisation struct {
			Method string `json:"quant_method"`
		} `json:"quantization_config"`
	}
	// The worker reports a damaged file.
	return hub.ReadJSON(filepath.Join(dir, "config.json"), &config) == nil && config.Quantisation.Method == "mxfp4"
}

// start runs a worker for the checkpoint in dir. It stays offline, unless
// Transformers has kernels to fetch.
func start(ctx context.Context, dir string, opts Options, gpu bool) (*process, error) {
	python, environ, err := findPython(ctx, opts, gpu)
	if err != nil {
		return nil, err
	}
	if !needsKernels(dir) {
		environ = append(environ, "HF_HUB_OFFLINE=1")
	}
	return startProcess(python, environ, opts.Progress)
}

// Fetch downloads and installs all that [Open] needs, and loads no weights. It is for
// a cluster's login node, so it prepares for a GPU unless [Options.Device] is "cpu".
func Fetch(ctx context.Context, nameOrFolder string, opts Options) error {
	m, err := fetch(ctx, nameOrFolder, opts)
	if err != nil {
		return err
	}
	gpu := opts.Device != "cpu"
	if !gpu || runtime.GOOS != "linux" || opts.DType != "" || !needsKernels(m.snapshot.Dir) {
		_, _, err := findPython(ctx, m.opts, gpu)
		return err
	}
	worker, err := start(ctx, m.snapshot.Dir, m.opts, gpu)
	if err != nil {
		return err
	}
	defer worker.close()
	if _, err := worker.call(ctx, "fetch_kernels", arguments{}, nil); err != nil {
		return fmt.Errorf("fetching the MXFP4 kernels: %w: with --dtype bf16 none are needed", err)
	}
	return nil
}
