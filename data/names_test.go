package data

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/home"
)

// sampleRows gives the first episodes as Build takes them.
func sampleRows(episodes int) func(func(Row, error) bool) {
	return func(yield func(Row, error) bool) {
		for episode := range episodes {
			for _, row := range sampleEpisode(episode) {
				if row.Values["episode"] = episode; !yield(row, nil) {
					return
				}
			}
		}
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	ok(t, os.MkdirAll(filepath.Dir(path), 0o777))
	ok(t, os.WriteFile(path, []byte(text), 0o666))
}

// startLab ships a recording "kuhn" of one episode, and sets the variables of a
// cell. It returns a function that moves to a notebook's folder.
func startLab(t *testing.T) (visit func(folder string)) {
	tree, lab := t.TempDir(), t.TempDir()
	put(t, filepath.Join(tree, "go.mod"), "module beliefscope")
	put(t, filepath.Join(tree, "data", "doc.go"), "package data")
	shipped := filepath.Join(tree, "data", "recordings")
	ok(t, Build(filepath.Join(shipped, "kuhn"), sampleManifest(1), sampleRows(1)))
	t.Setenv(home.LabVariable, lab)
	t.Setenv(home.DataVariable, filepath.Join(lab, "recordings")+":"+shipped)
	return func(folder string) {
		ok(t, os.MkdirAll(filepath.Join(lab, folder), 0o777))
		t.Chdir(filepath.Join(lab, folder))
	}
}

func TestWhatANotebookSavesHidesAShippedRecordingAndSaysSo(t *testing.T) {
	for _, out := range []string{"recordings/kuhn", "kuhn", "../recordings/kuhn", "runs/first/kuhn"} {
		t.Run(out, func(t *testing.T) {
			visit := startLab(t)
			visit("notebooks")
			same(t, "warnings of the shipped one", must(Open("kuhn")).Warnings(), []string(nil))
			ok(t, Build(out, sampleManifest(2), sampleRows(2)))
			for _, folder := range []string{"notebooks", "notebooks/papers", "."} {
				visit(folder)
				for _, name := range []string{"kuhn", "recordings/kuhn"} {
					same(t, name+" from "+folder, must(Open(name)).Len(), 6)
				}
				entries := must(List())
				same(t, "listed", []int{len(entries), entries[0].Manifest.Rows, len(entries[0].Hides), entries[0].Hides[0].Manifest.Rows}, []int{1, 6, 1, 3})
				for _, warnings := range [][]string{must(Open("kuhn")).Warnings(), entries[0].Warnings()} {
					if len(warnings) != 1 || !strings.Contains(warnings[0], "hides the shipped recording") {
						t.Errorf("from %s, the warnings are %q", folder, warnings)
					}
				}
			}
		})
	}
}

func TestTheNearestRecordingWins(t *testing.T) {
	visit := startLab(t)
	for i, folder := range []string{".", "a", "b"} {
		visit(folder)
		ok(t, Build("recordings/mine", sampleManifest(i+1), sampleRows(i+1)))
	}
	for folder, episodes := range map[string]int{".": 1, "a": 2, "b": 3, "c": 1} {
		visit(folder)
		r := must(Open("mine"))
		same(t, "episodes and warnings from "+folder, []int{r.Manifest.Recorded, len(r.Warnings())}, []int{episodes, 2})
	}
	wantError(t, second(Open("recordings/kuhn")), "no recording") // a path never means a shipped one
}

func TestABrokenRecordingIsNotPassedOver(t *testing.T) {
	const dir = "recordings/kuhn"
	for name, spoil := range map[string]func(){
		"lost manifest":    func() { ok(t, os.Remove(dir+"/"+manifestName)) },
		"damaged manifest": func() { put(t, dir+"/"+manifestName, "{") },
		"emptied":          func() { ok(t, os.RemoveAll(dir)); ok(t, os.Mkdir(dir, 0o777)) },
		"link to nothing":  func() { ok(t, os.RemoveAll(dir)); ok(t, os.Symlink("unmounted", dir)) },
	} {
		startLab(t)(".")
		ok(t, Build(dir, sampleManifest(2), sampleRows(2)))
		spoil()
		wantError(t, second(Open("kuhn")), dir+"/"+manifestName)
		wantError(t, Check(t.Context(), "kuhn"), dir+"/"+manifestName)
		if entries := must(List()); len(entries) != 1 || !strings.Contains(fmt.Sprint(entries[0].Err), dir) {
			t.Errorf("%s: listed %+v", name, entries)
		}
	}
	startLab(t)(".")
	put(t, "kuhn/notes.txt", "a folder that never was a recording")
	same(t, "rows", must(Open("kuhn")).Len(), 3)
}

func TestARunIsListedOnceItHasSavedSomething(t *testing.T) {
	root := t.TempDir()
	w := must(Create(filepath.Join(root, "run"), sampleManifest(2)))
	defer w.Close()
	same(t, "listed before", len(must(List(root))), 0)
	ok(t, w.Add(0, sampleEpisode(0)))
	ok(t, w.Flush())
	same(t, "listed after", len(must(List(root))), 1)
}
