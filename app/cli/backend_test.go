package cli

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
)

func TestARecordingFromAServerHoldsNeitherKeyNorAddress(t *testing.T) {
	const key = "made-up-key"
	t.Setenv("BELIEFSCOPE_API_KEY", key)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"choices": [{"message": {"content": "A"}}]}`)
	}))
	defer server.Close()
	out := t.TempDir()
	status, stdout, stderr := call(t, "record", "matrix-type", "--backend", "openai", "--base-url", server.URL, "--model", "toy", "--samples", "2", "--episodes", "3", "--out", out)
	rec, err := data.Open(out)
	if status != 0 || err != nil || strings.Contains(stdout+stderr, key) {
		t.Fatalf("status %d, %v: %s", status, err, stderr)
	}
	if m := rec.Manifest; !strings.HasPrefix(m.Model.Probabilities, "2 samples") || m.Reads != nil || !strings.Contains(m.Command, "--samples 2") {
		t.Errorf("the manifest is %+v", m)
	}
	err = fs.WalkDir(os.DirFS(out), ".", func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(filepath.Join(out, path)); strings.Contains(string(text), key) || strings.Contains(string(text), "127.0.0.1") {
			t.Errorf("%s holds the key or the address", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestBackEndRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"record kuhn --model m --dry-run --backend openai":              "there is no default",
		"record kuhn --model m --dry-run --backend openai --dtype bf16": "takes no --dtype: for that you need --backend native or transformers",
		"record kuhn --model planted:blind --dry-run --samples 3":       "need --backend openai",
		"fetch planted:blind": "anything to fetch",
	} {
		if status, _, stderr := call(t, strings.Fields(args)...); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d: %s", args, status, stderr)
		}
	}
}
