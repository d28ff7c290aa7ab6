package recorder_test

import (
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"beliefscope/internal/lock"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

func TestARunNeedsNoFileLocks(t *testing.T) {
	defer func(take func(*flock.Flock) (bool, error)) { lock.Take = take }(lock.Take)
	lock.Take = func(*flock.Flock) (bool, error) { return false, syscall.ENOSYS }
	m, err := planted.New("planted:gapped")
	if err != nil {
		t.Fatal(err)
	}
	entry, err := experiments.Find("matrix-type")
	if err != nil {
		t.Fatal(err)
	}
	e, err := entry.New(experiments.Setup{})
	if err == nil {
		err = recorder.Record(t.Context(), e, m, recorder.Options{Out: t.TempDir(), Episodes: 4})
	}
	if err != nil {
		t.Error(err)
	}
}
