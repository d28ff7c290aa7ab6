package data

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"beliefscope/internal/output"
)

// file is a manifest's entry for one file. The CRC is quick enough to verify
// on every use; the SHA-256 identifies the content, and Check verifies it too.
type file struct {
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	CRC32  uint32 `json:"crc32"`
	SHA256 string `json:"sha256"`
}

// errDamaged marks a file that is missing or is not what the manifest lists.
var errDamaged = errors.New("restore it from a copy, or run the command that made the recording again")

func (f file) damaged(dir, format string, args ...any) error {
	return fmt.Errorf("%s: %s; %w", filepath.Join(dir, f.Name), fmt.Sprintf(format, args...), errDamaged)
}

// present checks that the file is there and has the listed size.
func (f file) present(dir string) error {
	info, err := os.Stat(filepath.Join(dir, f.Name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.damaged(dir, "missing")
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return f.damaged(dir, "not a regular file")
	case info.Size() != f.Bytes:
		return f.damaged(dir, "damaged: it has %d bytes and the manifest lists %d", info.Size(), f.Bytes)
	}
	return nil
}

// copyTo streams the file to w and verifies its CRC.
func (f file) copyTo(w io.Writer, dir string) error {
	if err := f.present(dir); err != nil {
		return err
	}
	in, err := os.Open(filepath.Join(dir, f.Name))
	if err != nil {
		return err
	}
	defer in.Close()
	crc := crc32.NewIEEE()
	if _, err := io.Copy(io.MultiWriter(w, crc), in); err != nil {
		return err
	}
	if crc.Sum32() != f.CRC32 {
		return f.wrongChecksum(dir)
	}
	return nil
}

func (f file) wrongChecksum(dir string) error {
	return f.damaged(dir, "damaged: it does not match its checksum")
}

// load returns the file's verified bytes.
func (f file) load(dir string) ([]byte, error) {
	if err := f.present(dir); err != nil {
		return nil, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, f.Bytes))
	if err := f.copyTo(buf, dir); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}

// writeFile makes dir/name appear whole or not at all.
func writeFile(dir, name string, fill func(io.Writer) error) (file, error) {
	sha, crc, size := sha256.New(), crc32.NewIEEE(), new(counter)
	err := output.Write(filepath.Join(dir, name), 0o666, func(w io.Writer) error { return fill(io.MultiWriter(w, sha, crc, size)) })
	if err != nil {
		return file{}, err
	}
	return file{name, int64(*size), crc.Sum32(), fmt.Sprintf("%x", sha.Sum(nil))}, nil
}

// createFile is writeFile for a name that must be free.
func createFile(dir, name string, fill func(io.Writer) error) (file, error) {
	if path := filepath.Join(dir, name); exists(path) {
		return file{}, inTheWay(path)
	}
	return writeFile(dir, name, fill)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func inTheWay(path string) error {
	return fmt.Errorf("%s is not part of the recording, which needs that name; move it away, or choose another folder", path)
}

// counter counts the bytes written to it.
type counter int64

func (c *counter) Write(b []byte) (int, error) {
	*c += counter(len(b))
	return len(b), nil
}

func removeFiles(dir string, files []file) {
	for _, f := range files {
		if f.Name != "" {
			os.Remove(filepath.Join(dir, f.Name))
		}
	}
}

func content(b []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(b)
		return err
	}
}

func gzipped(b []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		zipper, err := gzip.NewWriterLevel(w, gzip.BestCompression)
		if err != nil {
			return err
		}
		return cmp.Or(content(b)(zipper), zipper.Close())
	}
}

// syncDir makes renames durable, on the file systems that allow it.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		d.Close()
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// clip shortens a value for a message.
func clip(text string) string {
	if runes := []rune(text); len(runes) > 120 {
		return string(runes[:120]) + "…"
	}
	return text
}
