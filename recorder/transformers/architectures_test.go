package transformers

import (
	"os"
	"os/exec"
	"testing"

	"beliefscope/internal/need"
)

func TestEverySiteOfManyArchitectures(t *testing.T) {
	script := exec.CommandContext(t.Context(), need.Python(t), "-B", "reference/architectures.py")
	script.Dir, script.Env = need.Root, append(os.Environ(), "HF_HUB_OFFLINE=1")
	out, err := script.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}
