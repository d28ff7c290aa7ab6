package hub

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAFoldersVersionFollowsItsWeights(t *testing.T) {
	folder := func(prefix string, weight byte) string {
		dir := t.TempDir()
		for name, content := range map[string][]byte{"config.json": []byte("{}"), "model.safetensors": bytes.Repeat([]byte{weight}, 1<<20)} {
			if err := os.WriteFile(filepath.Join(dir, prefix+name), content, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	version := func(model, adapter string) string {
		v, err := Snapshot{Dir: model}.Version(t.Context(), adapter, Options{})
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	if original, copied := folder("", 1), folder("", 1); version(original, "") != version(copied, "") {
		t.Error("a copy has another version")
	}
	seen := map[string]bool{}
	for _, c := range [][2]string{
		{folder("", 1), ""}, {folder("", 2), ""}, {folder("", 1), folder("adapter_", 1)}, {folder("", 1), folder("adapter_", 2)},
	} {
		seen[version(c[0], c[1])] = true
	}
	if len(seen) != 4 {
		t.Errorf("four different models have the versions %v", seen)
	}
}
