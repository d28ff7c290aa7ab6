// Package textfile reads small text files however an editor saved them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Load reads the file at path as Read does.
func Load(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return Read(file, path, limit)
}

// Read returns at most limit bytes of UTF-8, or of UTF-16 with a byte-order
// mark, as UTF-8 with "\n" line ends and no mark. Errors start with name.
func Read(r io.Reader, name string, limit int) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if len(raw) > limit {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB; check that it is the right file", name, limit>>20)
	}
	text := string(raw)
	switch {
	case len(raw)%2 == 0 && bytes.HasPrefix(raw, []byte{0xff, 0xfe}):
		text = fromUTF16(raw, binary.LittleEndian)
	case len(raw)%2 == 0 && bytes.HasPrefix(raw, []byte{0xfe, 0xff}):
		text = fromUTF16(raw, binary.BigEndian)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s:%d: not UTF-8 text, and the encoding cannot be told; save the file as UTF-8", name, number)
		}
	}
	return text, nil
}

func fromUTF16(raw []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = order.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}
