package data

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/need"
)

func TestDocumentedPythonReadsTheSame(t *testing.T) {
	python := need.Python(t)
	if err := exec.Command(python, "-c", "import importlib.util as u; assert u.find_spec('pandas')").Run(); err != nil {
		need.Missing(t, "%s has no pandas", python)
	}
	_, snippet, _ := strings.Cut(string(must(os.ReadFile("../docs/format.md"))), "```python\n")
	snippet, _, _ = strings.Cut(snippet, "```")
	const harness = `
import sys
for folder in sys.argv[2:]:
    read, layer = "decision", 4
    exec(sys.argv[1])
    print(json.dumps({i: [said, state] for i, said, state in zip(rows.index.tolist(), rows["said"], states.tolist())}))`
	dirs := []string{filepath.FromSlash("testdata/version1/plain"), filepath.FromSlash("testdata/version1/packed")}
	cmd := exec.Command(python, append([]string{"-c", harness, snippet}, dirs...)...)
	cmd.Stderr = os.Stderr
	printed := json.NewDecoder(strings.NewReader(string(must(cmd.Output()))))
	for _, dir := range dirs {
		r := must(Open(dir))
		said, states := must(r.Strings("said")), must(r.States(4))
		want := map[string]any{}
		for row, id := range must(r.Strings("id")) {
			want[id] = []any{said[row], states.RawRowView(row)}
		}
		var got any
		ok(t, printed.Decode(&got))
		same(t, dir, string(must(json.Marshal(got))), string(must(json.Marshal(want))))
	}
}
