package data

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// unfinished returns a folder that holds the first of a recording's two episodes.
func unfinished(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	w := must(Create(dir, sampleManifest(2)))
	ok(t, w.Add(0, nil))
	ok(t, w.Close())
	return dir
}

func TestResumingClearsOnlyWhatAKilledRunLeft(t *testing.T) {
	dir := unfinished(t)
	users := []string{"attached-44136fa355b3-probe.json.bak", "rows-00000.jsonl.gz", "states-mine-00001.safetensors", "attached-0123456789ab-notes"}
	for _, name := range users {
		put(t, filepath.Join(dir, name), "mine")
	}
	before := must(visibleIn(dir))
	put(t, filepath.Join(dir, "rows-00001.jsonl"), string(must(os.ReadFile(filepath.Join(record(t, sampleManifest(2), 1), "rows-00000.jsonl")))))
	for _, name := range []string{"states-decision-00001.safetensors", "attached-4f53cda18c2b-probe.json"} {
		put(t, filepath.Join(dir, name), "[]")
	}
	ok(t, must(Create(dir, sampleManifest(2))).Close())
	same(t, "files", must(visibleIn(dir)), before)
}

func TestAUsersFileWithTheNameOfAPieceStays(t *testing.T) {
	const table = `{"episode":0,"said":"x"}` + "\n"
	for name, write := range map[string]func(dir string){
		"refused": func(dir string) { wantError(t, Rebuild(dir, sampleManifest(3), sampleRows(3), false), "different") },
		"replace": func(dir string) { ok(t, Rebuild(dir, sampleManifest(3), sampleRows(3), true)) },
		"resume": func(dir string) {
			w := must(Create(dir, sampleManifest(2)))
			ok(t, errors.Join(w.Add(1, nil), w.Finish(), w.Close()))
		},
	} {
		dir := unfinished(t)
		path := filepath.Join(dir, "rows-00001.jsonl")
		put(t, path, table)
		write(dir)
		same(t, name, string(must(os.ReadFile(path))), table)
		ok(t, second(Open(dir)))
	}
}

func TestAFailedStartBlocksNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	w := must(Create(dir, sampleManifest(2)))
	manifest := string(must(os.ReadFile(filepath.Join(dir, manifestName))))
	wantError(t, Build(dir, sampleManifest(3), sampleRows(3)), "not an empty folder") // it is still running
	ok(t, w.Close())
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there, with %v", must(os.ReadDir(dir)))
	}

	imported := sampleManifest(3)
	imported.Source = SourceImported
	for name, write := range map[string]func(dir string) error{
		"record": func(dir string) error {
			w := must(Create(dir, sampleManifest(3)))
			return errors.Join(w.Add(0, nil), w.Close())
		},
		"import": func(dir string) error { return Rebuild(dir, imported, sampleRows(3), false) },
		"merge": func(dir string) error {
			return Merge(t.Context(), []string{record(t, sampleManifest(3), 0, 1, 2)}, dir)
		},
	} {
		killed := t.TempDir()
		put(t, filepath.Join(killed, manifestName), manifest)
		ok(t, write(killed))
		same(t, name, must(Open(killed)).Manifest.Episodes, 3)
	}
}
