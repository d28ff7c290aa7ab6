package lock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
)

func TestALockIsExclusiveUntilReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Try(path); !errors.Is(err, ErrHeld) {
		t.Errorf("a second try gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Wait(ctx, path, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
	if unlock, err = Wait(t.Context(), path, unlock); err != nil {
		t.Fatal(err)
	}
	unlock()
}

// NFS turns flock into a lock on the file's bytes, as this test does.
func TestTheFileIsOpenAsNFSNeeds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := Try(path)
	want, statErr := os.Stat(path)
	if err := errors.Join(err, statErr); err != nil {
		t.Fatal(err)
	}
	defer unlock()
	err = errors.New("the lock file is not open")
	for fd := range 256 {
		var got syscall.Stat_t
		if file := want.Sys().(*syscall.Stat_t); syscall.Fstat(fd, &got) == nil && got.Ino == file.Ino && got.Dev == file.Dev {
			err = syscall.FcntlFlock(uintptr(fd), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
		}
	}
	if err != nil {
		t.Error(err)
	}
}

func TestFileSystemsWithoutLocks(t *testing.T) {
	defer func(take func(*flock.Flock) (bool, error)) { Take = take }(Take)
	for cause, goesAhead := range map[syscall.Errno]bool{syscall.ENOSYS: true, syscall.ENOLCK: true, syscall.EOPNOTSUPP: true, syscall.EIO: false} {
		Take = func(*flock.Flock) (bool, error) { return false, cause }
		if _, err := Try(filepath.Join(t.TempDir(), "lock")); (err == nil) != goesAhead {
			t.Errorf("%v gave %v", cause, err)
		}
	}
}
