// Package cache keeps computed results on disk between processes.
//
// A caller names its inputs with [NewKey] and passes them to [Do], which adds the code
// of the computing function. One that stores a result itself, such as a recording, puts
// [Code] in its key. No package has to register, and no entry outlives its code.
//
// Code is known by its source: the files of a package and of all that it imports. The
// command carries those, and a cell reads them where they were compiled, so all these
// programs share entries. Where the source is not certain, the hash of the whole program
// stands for it: in a user's own program, for a function that a cell declares, and if a
// file has changed since the cell's build began.
//
// Entries appear atomically and carry a checksum; a damaged one, or a folder that cannot
// be written, only costs the time to compute again. The least recently used entries make
// room for new ones.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"beliefscope/internal/home"
)

// Variable is the environment variable that bounds the cache, in megabytes.
// With 0, nothing is read or written.
const Variable = "BELIEFSCOPE_CACHE_MB"

const defaultMegabytes = 512

func limit() int64 {
	if mb, err := strconv.ParseInt(os.Getenv(Variable), 10, 32); err == nil {
		return max(mb, 0) << 20
	}
	return defaultMegabytes << 20
}

// Enabled reports whether results are kept, so that callers can skip costly keys.
func Enabled() bool { return limit() > 0 }

// Do returns the value stored under key, or computes and stores it. T must
// survive encoding/gob. Errors are never stored. Calls with one key take turns, so
// that only the first computes.
func Do[T any](key Key, compute func() (T, error)) (T, error) {
	dir, err := home.Dir("fits")
	if err != nil || !Enabled() {
		return compute()
	}
	name := NewKey(Code(compute), key)
	path := filepath.Join(dir, hex.EncodeToString(name[:]))
	turn, _ := turns.LoadOrStore(name, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	if value, ok := read[T](path); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		_ = write(path, value) // without a cache the answer is as good
	}
	return value, err
}

// turns holds a mutex for each key.
var turns sync.Map

func read[T any](path string) (value T, ok bool) {
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < sha256.Size {
		return value, false
	}
	body, checksum := entry[:len(entry)-sha256.Size], entry[len(entry)-sha256.Size:]
	if sha256.Sum256(body) != Key(checksum) || gob.NewDecoder(bytes.NewReader(body)).Decode(&value) != nil {
		return value, false
	}
	now := time.Now()
	_ = os.Chtimes(path, now, now) // marks it as recently used
	return value, true
}

// unswept counts the bytes that may be written before the folder is measured
// again. It starts at 0, so each process measures on its first write.
var unswept atomic.Int64

func write(path string, value any) error {
	var entry bytes.Buffer
	if err := gob.NewEncoder(&entry).Encode(value); err != nil {
		return err
	}
	checksum := sha256.Sum256(entry.Bytes())
	entry.Write(checksum[:])
	size, slack := int64(entry.Len()), limit()/8
	if size > limit()/2 {
		return nil
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if left := unswept.Add(-size); left < 0 || left > slack {
		unswept.Store(slack)
		evict(dir, limit()-slack-size)
	}
	// What a killed process leaves is evicted like any entry.
	return renameio.WriteFile(path, entry.Bytes(), 0o644, renameio.WithTempDir(dir))
}

// entryName matches an entry, or one that was being written. The folder may hold
// other files, since a user chooses where it is.
var entryName = regexp.MustCompile(`^\.?[0-9a-f]{64}\d*$`)

// evict removes the oldest files until the rest fit. Other processes may be
// doing the same, so files that vanish are no error.
func evict(dir string, room int64) {
	entries, _ := os.ReadDir(dir)
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entryName.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
