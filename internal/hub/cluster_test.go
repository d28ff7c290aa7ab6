package hub

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"beliefscope/internal/lock"
)

// TestFetchInAChild is one node of a cluster, whose locks the others do not see.
func TestFetchInAChild(t *testing.T) {
	locks := os.Getenv("CHILD_LOCKS")
	if locks == "" {
		t.Skip("only runs as a child of another test")
	}
	lock.Take = func(*flock.Flock) (bool, error) {
		if locks == "unsupported" {
			return false, syscall.ENOSYS
		}
		return true, nil
	}
	if _, err := Fetch(t.Context(), name, Options{}); err != nil {
		t.Fatal(err)
	}
}

func startChild(t *testing.T, locks string) *exec.Cmd {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFetchInAChild$")
	child.Env, child.Stdout = append(os.Environ(), "CHILD_LOCKS="+locks), new(bytes.Buffer)
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	return child
}

// pauseHalfway makes each whole download of the large file call pause in its middle.
func (h *mockHub) pauseHalfway(pause func(*http.Request)) {
	h.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/store/one.safetensors" || r.Header.Get("Range") != "" {
			return false
		}
		h.mutex.Unlock()
		defer h.mutex.Lock()
		content := h.files["one.safetensors"]
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content[:500_001])
		w.(http.Flusher).Flush()
		pause(r)
		fmt.Fprint(w, content[500_001:])
		return true
	}
}

func (h *mockHub) leftovers() []string {
	paths, _ := filepath.Glob(filepath.Join(h.cache, "hub", "*", "blobs", "*.*"))
	return paths
}

func TestThreeProcessesWithoutLocksLeaveACorrectCache(t *testing.T) {
	for _, locks := range []string{"unsupported", "per node"} {
		h := newMockHub(t)
		var halfway sync.WaitGroup
		halfway.Add(3)
		h.pauseHalfway(func(*http.Request) { halfway.Done(); halfway.Wait() })
		for _, child := range []*exec.Cmd{startChild(t, locks), startChild(t, locks), startChild(t, locks)} {
			if err := child.Wait(); err != nil {
				t.Errorf("%s: %v: %s", locks, err, child.Stdout)
			}
		}
		t.Setenv("HF_HUB_OFFLINE", "1")
		dir := h.fetch(t, Options{}).Dir
		for _, file := range []string{"config.json", "tokenizer.json", "model.safetensors.index.json", "two.safetensors"} {
			if got, _ := os.ReadFile(filepath.Join(dir, file)); string(got) != h.files[file] {
				t.Errorf("%s: %s holds %q", locks, file, got)
			}
		}
		if left := h.leftovers(); left != nil {
			t.Errorf("%s: left behind %q", locks, left)
		}
	}
}

func TestAKilledDownloadResumes(t *testing.T) {
	h := newMockHub(t)
	h.pauseHalfway(func(r *http.Request) { <-r.Context().Done() })
	child := startChild(t, "per node")
	for !slices.ContainsFunc(h.leftovers(), func(path string) bool { stat, err := os.Stat(path); return err == nil && stat.Size() == 500_001 }) {
		time.Sleep(time.Millisecond)
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	h.fetch(t, Options{})
	if !slices.Contains(h.requests, "GET /store/one.safetensors bytes=500001-") || h.leftovers() != nil {
		t.Errorf("it made the requests %q, and left %q", h.requests, h.leftovers())
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	h := newMockHub(t)
	refusals := 0
	h.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		if refusals++; refusals == 6 {
			w.Header().Set("Retry-After", "1")
		}
		if refusals <= 6 {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return refusals <= 6
	}
	var progress strings.Builder
	h.fetch(t, Options{Progress: &progress})
	if !strings.Contains(progress.String(), "trying again in 1s") {
		t.Errorf("Retry-After was not followed: %s", &progress)
	}
}
