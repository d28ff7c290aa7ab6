package output

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFiles checks all that the current folder holds, but for its ledger.
func wantFiles(t *testing.T, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	ok(t, err)
	got := map[string]string{}
	for _, e := range entries {
		text, _ := os.ReadFile(e.Name())
		got[e.Name()] = string(text)
	}
	if delete(got, ledgerName); !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	ok(t, WriteFile("a", []byte("old"), 0o600))
	err := Write("a", 0o666, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return errors.ErrUnsupported
	})
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Error(err)
	}
	wantFiles(t, map[string]string{"a": "old"})
}

func TestSaveReplacesOursAndKeepsTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	ok(t, os.WriteFile("t.csv", []byte("typed"), 0o666))
	ok(t, Save("t.csv", []byte("one")))
	ok(t, Save("t.csv", []byte("two")))
	ok(t, os.WriteFile("t.csv", []byte("edited"), 0o666))
	ok(t, os.Symlink("t.csv", "link"))
	ok(t, Save("link", []byte("three")))
	ok(t, os.WriteFile("same", []byte("x"), 0o666))
	ok(t, Save("same", []byte("x")))
	wantFiles(t, map[string]string{"t.csv": "three", "link": "three", "t.kept-1.csv": "typed", "t.kept-2.csv": "edited", "same": "x"})
}

func TestSaveAllWritesNothingIfOneFileIsInTheWay(t *testing.T) {
	t.Chdir(t.TempDir())
	ok(t, SaveAll(".", map[string][]byte{"a": []byte("1"), "b": []byte("1")}))
	ok(t, SaveAll(".", map[string][]byte{"a": []byte("2"), "b": []byte("2")}))
	ok(t, os.WriteFile("b", []byte("edited"), 0o666))
	err := SaveAll(".", map[string][]byte{"a": []byte("3"), "b": []byte("3")})
	if !strings.Contains(fmt.Sprint(err), "b has been changed") {
		t.Error(err)
	}
	wantFiles(t, map[string]string{"a": "2", "b": "edited"})
}

func TestSweepRemovesOnlyWhatIsAbandoned(t *testing.T) {
	t.Chdir(t.TempDir())
	live, done, err := Scratch(".")
	ok(t, err)
	defer done()
	const recent, old = ".beliefscope-00000000-1.tmp", ".beliefscope-00000000-2.tmp" // of another host
	for _, dir := range []string{".beliefscope-" + host() + "-1.tmp", recent, old, ".beliefscope-notes.tmp"} {
		ok(t, os.MkdirAll(filepath.Join(dir, "half"), 0o777))
	}
	ok(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	Sweep(".")
	wantFiles(t, map[string]string{filepath.Base(live): "", recent: "", ".beliefscope-notes.tmp": ""})
}

func TestWritersInOneFolderDoNotSweepEachOther(t *testing.T) {
	t.Chdir(t.TempDir())
	var group errgroup.Group
	group.SetLimit(8)
	for range 200 {
		group.Go(func() error { return WriteFile("a", []byte("whole"), 0o666) })
	}
	ok(t, group.Wait())
	Sweep(".")
	wantFiles(t, map[string]string{"a": "whole"})
}
