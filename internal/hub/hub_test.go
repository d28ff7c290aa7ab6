package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	name   = "lab/tiny"
	commit = "0123456789abcdef0123456789abcdef01234567"
)

// mockHub serves one repository. Like the real hub, it sends requests for
// weights on to a second server.
type mockHub struct {
	files map[string]string
	cache string
	// intercept may answer a request to either server first.
	intercept func(w http.ResponseWriter, r *http.Request) bool

	mutex    sync.Mutex
	requests []string
}

func newMockHub(t *testing.T) *mockHub {
	h := &mockHub{cache: t.TempDir(), files: map[string]string{
		"config.json":                  "{}",
		"tokenizer.json":               "hello\n",
		"model.safetensors.index.json": `{"weight_map": {"a": "one.safetensors", "b": "two.safetensors", "c": "one.safetensors"}}`,
		"one.safetensors":              strings.Repeat("0123456789", 110_000),
		"two.safetensors":              "second shard",
		"pytorch_model.bin":            "pickle",
		"modeling.py":                  "code",
	}}
	serve := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			h.mutex.Lock()
			defer h.mutex.Unlock()
			h.requests = append(h.requests, strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.URL.Path, r.Header.Get("Range"), r.Header.Get("Authorization"))), " "))
			if h.intercept == nil || !h.intercept(w, r) {
				handle(w, r)
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	store := serve(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(h.files[filepath.Base(r.URL.Path)]))
	})
	endpoint := serve(func(w http.ResponseWriter, r *http.Request) {
		file, _ := strings.CutPrefix(r.URL.Path, "/"+name+"/resolve/"+commit+"/")
		content, found := h.files[file]
		switch {
		case slices.Contains([]string{"main", "refs/pr/1", commit}, strings.TrimPrefix(r.URL.Path, "/api/models/"+name+"/revision/")):
			var siblings []map[string]string
			for file := range h.files {
				siblings = append(siblings, map[string]string{"rfilename": file})
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"sha": commit, "siblings": siblings})
		case !found:
			http.NotFound(w, r)
		case strings.HasSuffix(file, ".safetensors"):
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
			http.Redirect(w, r, store+"/store/"+file, http.StatusFound)
		default:
			w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	})
	for _, variable := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HF_HOME", h.cache)
	t.Setenv("HF_ENDPOINT", endpoint+"/")
	retryPause = time.Millisecond
	return h
}

func (h *mockHub) fetch(t *testing.T, opts Options) Snapshot {
	t.Helper()
	snapshot, err := Fetch(t.Context(), name, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(snapshot.Dir, "one.safetensors")); !opts.NoWeights && string(got) != h.files["one.safetensors"] {
		t.Fatalf("the weights have %d wrong bytes", len(got))
	}
	return snapshot
}

func wantError(t *testing.T, nameOrFolder string, opts Options, want string) {
	t.Helper()
	if _, err := Fetch(t.Context(), nameOrFolder, opts); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", nameOrFolder, err, want)
	}
}

func TestLayoutIsPythonsAndCachedModelsNeedNoNetwork(t *testing.T) {
	h := newMockHub(t)
	var progress bytes.Buffer
	snapshot := h.fetch(t, Options{Progress: &progress})
	root := filepath.Join(h.cache, "hub", "models--lab--tiny")
	ref, _ := os.ReadFile(filepath.Join(root, "refs", "main"))
	link, _ := os.Readlink(filepath.Join(snapshot.Dir, "tokenizer.json"))
	// The blob's name is what `git hash-object` gives for "hello\n".
	if snapshot != (Snapshot{filepath.Join(root, "snapshots", commit), commit}) || string(ref) != commit || link != "../../blobs/ce013625030ba8dba906f756967f9e9ca394464a" {
		t.Errorf("snapshot %+v, ref %q, link %q", snapshot, ref, link)
	}
	if exists := existsIn(snapshot.Dir); exists("pytorch_model.bin") || exists("modeling.py") {
		t.Error("a pickle or code was fetched unasked")
	}
	if got := progress.String(); got != "downloading one.safetensors (1 MB)\n" {
		t.Errorf("progress %q", got)
	}
	h.requests = nil
	fromFolder, err := Fetch(t.Context(), snapshot.Dir, Options{})
	if h.fetch(t, Options{}) != snapshot || h.fetch(t, Options{Revision: commit}) != snapshot || fromFolder != snapshot || h.requests != nil {
		t.Errorf("a cached model made the requests %q (%v)", h.requests, err)
	}

	os.Remove(filepath.Join(snapshot.Dir, "two.safetensors"))
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantError(t, name, Options{}, "HF_HUB_OFFLINE")
	if h.requests != nil {
		t.Errorf("offline, it made the requests %q", h.requests)
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	if !existsIn(h.fetch(t, Options{}).Dir)("two.safetensors") {
		t.Error("a missing shard was not restored")
	}
}

func TestOptionsAndVariables(t *testing.T) {
	h := newMockHub(t)
	elsewhere := t.TempDir()
	t.Setenv("HF_HUB_CACHE", elsewhere)
	t.Setenv("HF_TOKEN", "made-up")
	dir := h.fetch(t, Options{NoWeights: true, Code: true, Revision: "refs/pr/1"}).Dir
	if exists := existsIn(dir); !strings.HasPrefix(dir, elsewhere) || exists("one.safetensors") || !exists("modeling.py") {
		t.Errorf("%s has the wrong files, or is in the wrong place", dir)
	}
	h.fetch(t, Options{})
	for _, request := range h.requests {
		if strings.Contains(request, "/store/") == strings.HasSuffix(request, "Bearer made-up") {
			t.Errorf("%q: the hub alone should get the token", request)
		}
	}
}

func TestResume(t *testing.T) {
	h := newMockHub(t)
	h.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/store/one.safetensors" {
			return false
		}
		if r.Header.Get("Range") != "" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		w.Header().Set("Content-Length", "1100000")
		fmt.Fprint(w, h.files["one.safetensors"][:500_000])
		return true
	}
	wantError(t, name, Options{}, "run again to resume")
	h.intercept, h.requests = nil, nil
	h.fetch(t, Options{})
	if !slices.Contains(h.requests, "GET /store/one.safetensors bytes=500000-") {
		t.Errorf("it did not resume: %q", h.requests)
	}
}

func TestServerThatIgnoresRanges(t *testing.T) {
	h := newMockHub(t)
	sent := 1000
	h.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/store/one.safetensors" {
			return false
		}
		w.Header().Set("Content-Length", "1100000")
		fmt.Fprint(w, h.files["one.safetensors"][:sent])
		sent = 1_100_000
		return true
	}
	h.fetch(t, Options{})
}

func TestCorruptDownloadIsDiscarded(t *testing.T) {
	h := newMockHub(t)
	h.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/store/two.safetensors" {
			fmt.Fprint(w, "second shart")
		}
		return r.URL.Path == "/store/two.safetensors"
	}
	wantError(t, name, Options{}, "two.safetensors: the download has checksum")
	h.intercept = nil
	if got, _ := os.ReadFile(filepath.Join(h.fetch(t, Options{}).Dir, "two.safetensors")); string(got) != "second shard" {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	h := newMockHub(t)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if _, err := Fetch(t.Context(), name, Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if n := strings.Count(strings.Join(h.requests, "\n"), "GET /store/one"); n != 1 {
		t.Errorf("the weights were downloaded %d times", n)
	}
}

func TestRefusals(t *testing.T) {
	h := newMockHub(t)
	wantError(t, "lab/misspelt", Options{}, "check the spelling")
	wantError(t, "./no/such/folder", Options{}, "neither a folder nor a hub name")
	wantError(t, "", Options{}, "neither a folder nor a hub name")
	wantError(t, name, Options{Revision: "../x"}, "not a branch")
	wantError(t, name, Options{Adapter: true}, "no adapter_config.json")
	h.files["model.safetensors.index.json"] = `{"weight_map": {"a": "../a.safetensors"}}`
	wantError(t, name, Options{}, "outside the model's folder")

	h = newMockHub(t)
	delete(h.files, "model.safetensors.index.json")
	wantError(t, name, Options{}, "pickled")
	snapshot, err := Fetch(t.Context(), name, Options{Pickle: true})
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, snapshot.Dir, Options{}, "pickled")
	wantError(t, snapshot.Dir, Options{Pickle: true, Revision: "v2"}, "no revision")
	wantError(t, filepath.Join(snapshot.Dir, "config.json"), Options{}, "is a file")
	wantError(t, t.TempDir(), Options{}, "no config.json")

	for status, want := range map[int]string{401: "HF_TOKEN", 403: "HF_TOKEN", 200: "did not answer as a model hub"} {
		h.requests = nil
		h.intercept = func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(status); return true }
		if wantError(t, "lab/gated", Options{}, want); len(h.requests) != 1 {
			t.Errorf("status %d was tried %d times", status, len(h.requests))
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fetch(ctx, "lab/other", Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fetch gave %v", err)
	}
}
