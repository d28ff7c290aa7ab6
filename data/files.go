package data

import (
	"bufio"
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
	"strings"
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

// maxText limits what a gzipped file may inflate to.
const maxText = 1 << 30

// loadText is load for JSON Lines, which may be gzipped.
func (f file) loadText(dir string) ([]byte, error) {
	text, err := f.load(dir)
	if err != nil || !strings.HasSuffix(f.Name, ".gz") {
		return text, err
	}
	reader, err := gzip.NewReader(bytes.NewReader(text))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(reader, maxText+1))
	}
	if err != nil {
		return nil, f.damaged(dir, "damaged: %v", err)
	}
	if len(text) > maxText {
		return nil, f.damaged(dir, "it inflates past the limit of 1 GiB")
	}
	return text, nil
}

const tempSuffix = ".tmp"

// writeFile makes dir/name appear whole or not at all.
func writeFile(dir, name string, fill func(io.Writer) error) (file, error) {
	path := filepath.Join(dir, name)
	out, err := os.Create(path + tempSuffix)
	if err != nil {
		return file{}, err
	}
	sha, crc := sha256.New(), crc32.NewIEEE()
	buffered := bufio.NewWriterSize(io.MultiWriter(out, sha, crc), 1<<16)
	err = cmp.Or(fill(buffered), buffered.Flush(), out.Sync())
	size, seekErr := out.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, seekErr, out.Close()); err == nil {
		err = os.Rename(out.Name(), path)
	}
	if err != nil {
		os.Remove(out.Name())
		return file{}, err
	}
	return file{name, size, crc.Sum32(), fmt.Sprintf("%x", sha.Sum(nil))}, nil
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

// staged has fill write into a hidden folder, and moves the files to out only if
// all went well, so a failure leaves no half-made recording.
func staged(out string, fill func(dir string) error) error {
	entries, err := os.ReadDir(out)
	exists := !errors.Is(err, fs.ErrNotExist)
	visible := func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }
	if exists && (err != nil || slices.ContainsFunc(entries, visible)) {
		return fmt.Errorf("%s already exists and is not an empty folder; choose another, or remove it first", out)
	}
	parent := out // an existing folder may be a mount point, or someone's working directory
	if !exists {
		parent = filepath.Dir(filepath.Clean(out))
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	holder, err := os.MkdirTemp(parent, ".beliefscope-*"+tempSuffix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(holder)
	dir := filepath.Join(holder, "recording") // unlike holder, it gets the usual permissions
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	if err := fill(dir); err != nil {
		return err
	}
	if !exists {
		return os.Rename(dir, out)
	}
	return moveRecording(dir, out)
}

// moveRecording moves the manifest last, which is what makes a folder a recording.
func moveRecording(from, to string) error {
	c, err := loadCatalog(from)
	if err != nil {
		return err
	}
	if isRecording(to) {
		return fmt.Errorf("another process has made a recording in %s meanwhile; choose another folder", to)
	}
	for _, f := range append(c.files(), file{Name: manifestName}) {
		if err := os.Rename(filepath.Join(from, f.Name), filepath.Join(to, f.Name)); err != nil {
			return err
		}
	}
	return nil
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// clip shortens a value for a message.
func clip(text string) string {
	if runes := []rune(text); len(runes) > 120 {
		return string(runes[:120]) + "…"
	}
	return text
}
