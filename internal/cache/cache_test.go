package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"beliefscope/internal/home"
)

// isolate gives a test an empty cache, and returns a function that lists its files.
func isolate(t *testing.T) func() []string {
	dir := t.TempDir()
	t.Setenv(home.Variable, dir)
	t.Setenv(Variable, "")
	return func() []string {
		files, _ := filepath.Glob(filepath.Join(dir, "fits", "*"))
		return files
	}
}

// computed asks for a key, and reports whether it had to be computed.
func computed(t *testing.T, key any, size int) (ran bool) {
	want := slices.Repeat([]byte{7}, size)
	got, err := Do(NewKey(key), func() ([]byte, error) { ran = true; return want, nil })
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("key %v: %d bytes, %v", key, len(got), err)
	}
	return ran
}

func TestHitsUntilTheDataChange(t *testing.T) {
	isolate(t)
	if !computed(t, 1, 9) || computed(t, 1, 9) || !computed(t, 2, 9) {
		t.Error("want a miss, a hit, and a miss on other data")
	}
}

func TestKeysDoNotRunTogether(t *testing.T) {
	keys := map[Key]bool{}
	lists := [][]any{{"ab", "c"}, {"a", "bc"}, {[]string{"ab", "c"}}, {1}, {1.0}, {[]int{1}}, {[]float32{1}}, {[]float32{2}}, {[]float64{1}}}
	for _, parts := range lists {
		keys[NewKey(parts...)] = true
	}
	if len(keys) != len(lists) {
		t.Errorf("%d keys for %d lists", len(keys), len(lists))
	}
}

func TestDamageErrorsAndUnwritableFolders(t *testing.T) {
	files := isolate(t)
	if _, err := Do(NewKey(1), func() (int, error) { return 0, errors.ErrUnsupported }); err == nil || len(files()) > 0 {
		t.Error("an error was lost or stored")
	}
	computed(t, 1, 100)
	entry, _ := os.ReadFile(files()[0])
	flipped := slices.Clone(entry)
	flipped[50]++
	for _, damaged := range [][]byte{nil, entry[:60], flipped} {
		if os.WriteFile(files()[0], damaged, 0o600) != nil || !computed(t, 1, 100) {
			t.Error("a damaged entry was used")
		}
	}
	t.Setenv(home.Variable, files()[0]) // a file, not a folder
	computed(t, 1, 100)
}

func TestBoundedUnderConcurrentUse(t *testing.T) {
	files := isolate(t)
	t.Setenv(Variable, "1")
	computed(t, "first", 1)
	users := filepath.Join(filepath.Dir(files()[0]), "notes.txt")
	if err := os.WriteFile(users, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for key := range 60 {
				computed(t, key, 40_000)
			}
		})
	}
	group.Wait()
	if n := len(files()); n == 0 || n*40_000 > 1<<20+4*40_000 {
		t.Errorf("%d entries of 40 kB in a cache of 1 MB", n)
	}
	if !slices.Contains(files(), users) {
		t.Error("a file that is no entry was evicted")
	}
	t.Setenv(Variable, "0")
	if !computed(t, 59, 40_000) {
		t.Error("a cache of 0 MB was read")
	}
}
