package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestImportPackExportListCheck(t *testing.T) {
	dir := t.TempDir()
	mine, packed := filepath.Join(dir, "mine"), filepath.Join(dir, "packed")
	expect := func(status int, want string, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		if got := Run(t.Context(), args, &stdout, &stderr); got != status || !strings.Contains(stdout.String()+stderr.String(), want) {
			t.Errorf("%q: exit %d, want %d and %q in:\n%s%s", args, got, status, want, &stdout, &stderr)
		}
		return stdout.String()
	}
	expect(0, "2 episodes, 3 rows", "import", "--table", "../../internal/table/testdata/pandas.parquet", "--out", mine)
	expect(0, "2 episodes, 3 rows", "pack", mine, "--out", packed)
	expect(0, "\n1,0,2,2,007,,'=1+1,false,\n", "export", packed)
	expect(0, `"said":"=1+1"`, "export", packed, "--format", "jsonl")
	expect(0, `,"prompt":"`, "export", packed, "--format", "jsonl", "--prompts")
	expect(0, ",=1+1,", "export", packed, "--raw")
	expect(2, "csv or jsonl", "export", packed, "--format", "xml")
	expect(2, "--out", "merge", mine)
	expect(1, "overlap", "merge", mine, mine, "--out", filepath.Join(dir, "merged"))

	var listed []map[string]any
	err := json.Unmarshal([]byte(expect(0, "", "list", dir, "--json")), &listed)
	if err != nil || len(listed) != 2 || listed[0]["name"] != "mine" || listed[0]["episodes"] != 2.0 || listed[0]["source"] != "imported" {
		t.Errorf("listed %v, %v", listed, err)
	}

	expect(0, "ok mine", "check", mine)
	if err := os.Remove(filepath.Join(mine, "rows-00000.jsonl")); err != nil {
		t.Fatal(err)
	}
	expect(1, "rows-00000.jsonl: missing", "check", mine)
}
