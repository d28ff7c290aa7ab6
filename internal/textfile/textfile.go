// Package textfile reads text files saved as UTF-8, with or without a byte-order
// mark, or as UTF-16 with one. Every cell links it, so it knows no other encoding;
// package table does, for imports.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's content as UTF-8 without a mark.
func Decode(raw []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // it replaces what it cannot decode
	return text
}

// Load returns the text of a file of at most limit bytes, with "\n" line ends.
func Load(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(raw) > limit {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; check that it is the right file", path, limit>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(Decode(raw)))
	if i := strings.IndexAny(text, "\x00\ufffd"); i >= 0 && (text[i] == 0 || !utf8.Valid(raw)) {
		return "", fmt.Errorf("%s:%d: not UTF-8 text, or a character is damaged; save the file as UTF-8", path, 1+strings.Count(text[:i], "\n"))
	}
	return text, nil
}
