package hub

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beliefscope/internal/home"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func versionOf(t *testing.T, s Snapshot, adapter string) string {
	t.Helper()
	_, version, err := s.Adapt(t.Context(), adapter, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return version
}

// flip changes one byte in the middle of a file, and sets its time back.
func flip(t *testing.T, path string) {
	t.Helper()
	time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
	content, readErr := os.ReadFile(path)
	stat, statErr := os.Stat(path)
	if err := cmp.Or(readErr, statErr); err != nil {
		t.Fatal(err)
	}
	content[len(content)/2+1777%(len(content)/2)] ^= 1
	if err := cmp.Or(os.WriteFile(path, content, 0o644), os.Chtimes(path, stat.ModTime(), stat.ModTime())); err != nil {
		t.Fatal(err)
	}
}

// noteAtOnce has checksums kept in a new cache, however new their files.
func noteAtOnce(t *testing.T) (notes string) {
	t.Setenv(home.Variable, t.TempDir())
	before := coarsestClock
	coarsestClock = -time.Hour
	t.Cleanup(func() { coarsestClock = before })
	return filepath.Join(os.Getenv(home.Variable), "checksums")
}

func TestAFoldersVersionFollowsEveryByteThatIsLoaded(t *testing.T) {
	notes := noteAtOnce(t)
	text := map[string]string{"tokenizer.json": "words", "tokenizer_config.json": "settings", "chat_template.jinja": "template", "added_tokens.json": "more"}
	base := map[string]string{"config.json": "shape", "generation_config.json": "stops", "model.safetensors": strings.Repeat("w", 2<<20)}
	lora := map[string]string{"adapter_config.json": "rank", "adapter_model.safetensors": "change"}
	maps.Copy(base, text)
	maps.Copy(lora, text)
	model, adapter := Snapshot{Dir: folderOf(t, base)}, folderOf(t, lora)
	seen := map[string]bool{versionOf(t, model, ""): true, versionOf(t, model, adapter): true}
	if noted, _ := os.ReadDir(notes); len(noted) != 1 {
		t.Errorf("the weights alone should be noted, but there are %d notes", len(noted))
	}
	copied := maps.Clone(base)
	copied["README.md"], copied["optimizer.pt"], copied["chat_template.jinja.bak"] = "notes", "state", "old"
	if len(seen) != 2 || !seen[versionOf(t, Snapshot{Dir: folderOf(t, copied)}, folderOf(t, lora))] {
		t.Error("an adapter should change the version, and a copy should not")
	}
	for dir, files := range map[string]map[string]string{model.Dir: base, adapter: lora} {
		for name := range files {
			flip(t, filepath.Join(dir, name))
			version := versionOf(t, model, adapter)
			if seen[version] {
				t.Errorf("an edit of %s is not seen", name)
			}
			seen[version] = true
		}
	}
}

func TestASnapshotIsItsCommitUntilItIsEdited(t *testing.T) {
	noteAtOnce(t)
	snapshot := newMockHub(t).fetch(t, Options{})
	for _, file := range []string{"tokenizer.json", "one.safetensors"} {
		for _, edited := range []bool{true, false} {
			flip(t, filepath.Join(snapshot.Dir, file))
			if version := versionOf(t, snapshot, ""); (version != commit) != edited {
				t.Errorf("%s, edited %v: %s", file, edited, version)
			}
		}
	}
	if err := os.WriteFile(filepath.Join(snapshot.Dir, "chat_template.jinja"), []byte("mine"), 0o644); err != nil || versionOf(t, snapshot, "") == commit {
		t.Errorf("a template that was added is not seen (%v)", err)
	}
}

func TestAnAdapterIsFetchedWithItsTokenizer(t *testing.T) {
	for _, template := range []string{"", "its own"} {
		h := newMockHub(t)
		if h.files = map[string]string{"adapter_config.json": "{}", "adapter_model.safetensors": "change"}; template != "" {
			h.files["tokenizer_config.json"], h.files["chat_template.jinja"] = "{}", template
		}
		dir := h.fetch(t, Options{Adapter: true}).Dir
		os.Remove(filepath.Join(dir, "chat_template.jinja")) // as PEFT leaves it
		os.Remove(filepath.Join(dir, "tokenizer_config.json"))
		h.fetch(t, Options{Adapter: true})
		h.requests = nil
		h.fetch(t, Options{Adapter: true})
		if got, _ := os.ReadFile(filepath.Join(dir, "chat_template.jinja")); string(got) != template || h.requests != nil {
			t.Errorf("its template is %q, and a complete one took the requests %q", got, h.requests)
		}
	}
}
