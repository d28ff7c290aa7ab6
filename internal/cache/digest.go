package cache

import (
	"fmt"
	"io/fs"
	"strings"
)

// Digest is a short name for the content of a package's embedded sources,
// leaving out its tests.
func Digest(source fs.FS) string {
	var parts []any
	files, _ := fs.Glob(source, "*") // embedded files cannot fail to read
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			content, _ := fs.ReadFile(source, file)
			parts = append(parts, file, string(content))
		}
	}
	key := NewKey(parts...)
	return fmt.Sprintf("%x", key[:10])
}
