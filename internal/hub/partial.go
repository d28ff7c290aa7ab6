package hub

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Locks cannot be relied on between the nodes of a cluster, so each download writes
// a partial file of its own, BLOB.HOST.PID.RANDOM.partial. It resumes by renaming
// an abandoned one, which only one process can do.

// idle is how long a partial file stays unwritten before it counts as abandoned.
const idle = 30 * time.Minute

func hostPrefix(stored string) string {
	host, _ := os.Hostname() // without one, only the file's age tells
	return stored + "." + host + "."
}

// partials lists the unfinished downloads of a blob.
func partials(stored string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(stored)) // creating a file there reports any failure
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, filepath.Base(stored)+".") && strings.HasSuffix(name, ".partial") {
			paths = append(paths, filepath.Join(filepath.Dir(stored), name))
		}
	}
	return paths
}

func abandoned(stored, path string) bool {
	var pid int
	if rest, ok := strings.CutPrefix(path, hostPrefix(stored)); ok {
		if _, err := fmt.Sscanf(rest, "%d", &pid); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			return true
		}
	}
	stat, err := os.Stat(path)
	return err == nil && time.Since(stat.ModTime()) > idle
}

// openPartial gives a file that no other download writes, holding what an earlier one left.
func openPartial(stored string) (*os.File, error) {
	own := fmt.Sprintf("%s%d.%s.partial", hostPrefix(stored), os.Getpid(), rand.Text())
	for _, path := range append(partials(stored), stored+".incomplete") { // the last is Python's
		if abandoned(stored, path) && os.Rename(path, own) == nil {
			_ = os.Chtimes(own, time.Now(), time.Now()) // the first write does the same
			break
		}
	}
	return os.OpenFile(own, os.O_RDWR|os.O_CREATE, 0o666)
}

// leavePartial closes a file and, if it is unfinished, lets any process carry it on.
func leavePartial(file *os.File) {
	file.Close()
	old := time.Now().Add(-2 * idle)
	_ = os.Chtimes(file.Name(), old, old) // a finished one has another name
}
