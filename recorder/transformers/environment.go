package transformers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"beliefscope/internal/pyenv"
)

const (
	pythonVariable = "BELIEFSCOPE_PYTHON"
	// wheelsVariable names a page or folder of CPU wheels, or is "none".
	wheelsVariable = "BELIEFSCOPE_TORCH_WHEELS"
	cpuWheels      = "https://download.pytorch.org/whl/cpu/torch/"
	torchPin       = "torch==2.15.0"
)

var otherPins = []string{"transformers==5.23.0", "tokenizers==0.23.3", "peft==0.21.2", "accelerate==1.15.0"}

// environment describes the private Python. On Linux PyPI's PyTorch brings
// gigabytes of CUDA, so without a GPU it is the second choice.
func environment(system string, gpu bool) pyenv.Spec {
	spec := pyenv.Spec{Name: "torch", Imports: []string{"torch", "transformers", "peft"}}
	if wheels := cmp.Or(os.Getenv(wheelsVariable), cpuWheels); system == "linux" && !gpu && wheels != "none" {
		spec.Choices = append(spec.Choices, append([]string{torchPin + "+cpu", "--find-links", wheels}, otherPins...))
	}
	spec.Choices = append(spec.Choices, append([]string{torchPin}, otherPins...))
	return spec
}

func hasNvidiaGPU() bool {
	for _, device := range []string{"/dev/nvidiactl", "/dev/dxg"} { // the second is WSL's
		if _, err := os.Stat(device); err == nil {
			return true
		}
	}
	return false
}

// findPython returns the interpreter to use and its variables.
func findPython(ctx context.Context, opts Options) (python string, environ []string, err error) {
	if name := cmp.Or(opts.Python, os.Getenv(pythonVariable)); name != "" {
		if python, err = exec.LookPath(name); err != nil {
			return "", nil, fmt.Errorf("no Python at %s: correct --python or %s, or leave both out to have one installed", name, pythonVariable)
		}
		return python, os.Environ(), nil
	}
	env, err := pyenv.Ensure(ctx, environment(runtime.GOOS, hasNvidiaGPU()), opts.Progress)
	return env.Python(), env.Environ(), err
}
