package endtoend_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"beliefscope/kernelext/lab"
)

// tinyHub serves a folder as the model lab/tiny, and counts the files that it sends.
func tinyHub(t *testing.T, folder string, sent *atomic.Int32) *httptest.Server {
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var siblings []map[string]string
	for _, entry := range entries {
		siblings = append(siblings, map[string]string{"rfilename": entry.Name()})
	}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/models/lab/tiny/") {
			_ = json.NewEncoder(w).Encode(map[string]any{"sha": strings.Repeat("ab", 20), "siblings": siblings})
			return
		}
		content, err := os.ReadFile(filepath.Join(folder, path.Base(r.URL.Path)))
		if err != nil || !strings.HasPrefix(r.URL.Path, "/lab/tiny/resolve/") {
			http.NotFound(w, r)
			return
		}
		if path.Base(r.URL.Path) == "config.json" { // only a large file is announced
			content = append(content, bytes.Repeat([]byte(" "), 2<<20)...)
		}
		if r.Method == http.MethodGet {
			sent.Add(1)
		}
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	t.Cleanup(hub.Close)
	return hub
}

// testFirstDownload has a cell ask a model that is not on the machine, twice, and then the folder that the hub serves.
func testFirstDownload(t *testing.T, in installation) {
	folder, err := filepath.Abs("../../recorder/internal/conformance/testdata/llama")
	if err != nil {
		t.Fatal(err)
	}
	var sent atomic.Int32
	hub := tinyHub(t, folder, &sent)
	file := in.writeNotebook(t, "download.ipynb", `import "beliefscope/recorder/model"
import "beliefscope/recorder/live"

func ask(name string) {
	query := model.Query{Messages: []model.Message{{Role: "user", Content: "Pick one."}}, Options: []string{"A", "B"}}
	show.Text("answer %v", show.Must(show.Must(live.Open(name)).Ask(context.Background(), []model.Query{query}))[0].LogProbs)
}
%%
ask("lab/tiny")`, fmt.Sprintf("%%%%\nask(\"lab/tiny\")\nask(%q)", folder))
	cmd := in.command("run", "download.ipynb", "--in-place")
	cmd.Env = append(os.Environ(), "HF_ENDPOINT="+hub.URL, "HF_HOME="+t.TempDir(), "HF_HUB_CACHE=", "HUGGINGFACE_HUB_CACHE=", "HF_HUB_OFFLINE=", "HF_TOKEN=", "HF_TOKEN_PATH=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	nb, err := lab.ReadNotebook(file)
	if err != nil {
		t.Fatal(err)
	}
	first, second := nb.Cells[0].Text(), nb.Cells[1].Text()
	answer, _, _ := strings.Cut(second, "\n")
	if !strings.HasPrefix(answer, "answer [-") || second != answer+"\n"+answer+"\n" || !strings.Contains(first, answer) {
		t.Errorf("the answers differ, or a second download is announced:\n%s\n%s", first, second)
	}
	// A bar that is redrawn would fill the cell with copies of itself.
	if !strings.Contains(first, "downloading config.json") || strings.ContainsAny(first, "\r\x1b") {
		t.Errorf("the download shows as %q", first)
	}
	if entries, _ := os.ReadDir(folder); sent.Load() == 0 || int(sent.Load()) > len(entries) {
		t.Errorf("the hub sent %d files, and has %d", sent.Load(), len(entries))
	}
}
