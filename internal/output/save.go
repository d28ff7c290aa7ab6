package output

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ledgerName is the hidden file that lists what was saved in a folder: a line with
// the SHA-256 and the name for each version of each file.
const ledgerName = ".beliefscope-saved"

var errForeign = errors.New("choose another name or folder, or move that file away")

// Check returns an error if writing path would lose something: a file that is
// not empty and is not as Beliefscope saved it, or a part of a recording. Only the
// ledger counts: a file that looks like one of ours may have been edited.
func Check(path string) error {
	path = follow(path)
	info, err := os.Stat(path)
	switch {
	case inRecording(path):
		return fmt.Errorf("%s is part of a recording; choose another name", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", path)
	case info.Mode().Perm()&0o200 == 0:
		return fmt.Errorf("%s is read-only; choose another name, or make it writable", path)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	case !inLedger(path, entry(path, nil)):
		return fmt.Errorf("%s exists, and Beliefscope has no record of writing it; %w", path, errForeign)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if !inLedger(path, entry(path, hash.Sum(nil))) {
		return fmt.Errorf("%s has been changed since Beliefscope wrote it; %w", path, errForeign)
	}
	return nil
}

// SaveAll writes files, by name, in dir. If [Check] refuses any, it writes none.
func SaveAll(dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if path := filepath.Join(dir, name); !holds(path, files[name]) {
			if err := Check(path); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		if err := save(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

// Save writes the file that a caller has named. Somebody else's file of that
// name is first renamed, from NAME.EXT to NAME.kept-1.EXT, with a note on
// standard error.
func Save(path string, content []byte) error {
	path = follow(path)
	err := Check(path)
	if errors.Is(err, errForeign) {
		if err = nil; !holds(path, content) {
			err = setAside(path)
		}
	}
	if err != nil {
		return err
	}
	return save(path, content)
}

func setAside(path string) error {
	extension := filepath.Ext(path)
	for n := 1; ; n++ {
		kept := fmt.Sprintf("%s.kept-%d%s", strings.TrimSuffix(path, extension), n, extension)
		if _, err := os.Lstat(kept); err == nil {
			continue
		}
		if err := os.Rename(path, kept); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "warning: %s was not as Beliefscope saved it, so it is kept as %s\n", path, kept)
		return nil
	}
}

// save adds to the ledger first, so the file is known whenever the process dies.
func save(path string, content []byte) error {
	if path = follow(path); isStream(path) {
		return Overwrite(path, content)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	sum := sha256.Sum256(content)
	if line := entry(path, sum[:]); !inLedger(path, line) {
		ledger, err := os.OpenFile(filepath.Join(filepath.Dir(path), ledgerName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err == nil {
			_, err = ledger.WriteString(line)
			err = cmp.Or(err, ledger.Close())
		}
		if err != nil {
			return fmt.Errorf("saving %s: %w", path, err)
		}
	}
	return WriteFile(path, content, 0o666)
}

// Overwrite is [WriteFile] for a name of the user's that is known to be safe to
// write. A link stays a link, and a pipe or a device is written to.
func Overwrite(path string, content []byte) error {
	if path = follow(path); isStream(path) {
		return os.WriteFile(path, content, 0o666)
	}
	return WriteFile(path, content, 0o666)
}

// isStream reports whether path is a pipe or a device, which must not be replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func entry(path string, sum []byte) string { return fmt.Sprintf("%x %q\n", sum, filepath.Base(path)) }

func inLedger(path, line string) bool {
	ledger, _ := os.ReadFile(filepath.Join(filepath.Dir(path), ledgerName))
	return bytes.Contains(ledger, []byte(line))
}

func holds(path string, content []byte) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, content)
}

// follow returns the file that a link stands for, so that the link stays one.
func follow(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

// inRecording reports whether path is a recording's manifest, or is listed in the one beside it.
func inRecording(path string) bool {
	const manifest = "manifest.json"
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(path), manifest))
	name := filepath.Base(path)
	return bytes.Contains(text, []byte(`"pieces"`)) && (name == manifest || bytes.Contains(text, fmt.Appendf(nil, `"name": %q`, name)))
}

// IsPartOf reports whether path is one of the files of the recording in dir.
func IsPartOf(path, dir string) bool {
	path = follow(path)
	return Same(filepath.Dir(path), dir) && inRecording(path)
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
