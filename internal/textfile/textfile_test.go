package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSavedForms(t *testing.T) {
	load := func(content string) (string, error) {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		return Load(path, 20)
	}
	for _, content := range []string{"a\né", "\ufeffa\r\né", "\xff\xfea\x00\r\x00\xe9\x00", "\xfe\xff\x00a\x00\n\x00\xe9"} {
		if got, err := load(content); got != "a\né" {
			t.Errorf("%q is read as %q, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"a\n\xe9": "f:2: not UTF-8", "a\x00b\x00": "f:1: not UTF-8", "\xff\xfea\x00b": "damaged", strings.Repeat("a", 21): "limit",
	} {
		if _, err := load(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}
