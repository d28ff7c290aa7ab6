// Package textfile reads text files saved as UTF-8, with or without a byte-order
// mark, or as UTF-16 with one. It never guesses another encoding.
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

// Text decodes a file as its byte-order mark says or, without one, with unmarked.
// If the result is no sound text, damaged is the first line that shows it.
func Text(raw []byte, unmarked transform.Transformer) (text string, damaged int) {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unmarked), raw)
	text = string(decoded)
	i := strings.IndexByte(text, 0)
	if i < 0 && !utf8.Valid(raw) {
		i = strings.IndexRune(text, utf8.RuneError)
	}
	if i >= 0 {
		damaged = 1 + max(strings.Count(text[:i], "\n"), strings.Count(text[:i], "\r"))
	}
	return text, damaged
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
	text, damaged := Text(raw, transform.Nop)
	if damaged > 0 {
		return "", fmt.Errorf("%s:%d: not UTF-8 text, or a character is damaged; save the file as UTF-8", path, damaged)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
