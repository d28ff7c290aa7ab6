package recorder_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"beliefscope/internal/lock"
	"beliefscope/recorder"
)

func TestADamagedStageIsMadeAgain(t *testing.T) {
	const shared, attached = ".stage-*/probe.txt", "0/attached-*"
	for name, c := range map[string]struct {
		spoil, remove []string
		shard, builds int
	}{
		"shared":              {spoil: []string{shared}, shard: 1, builds: 2},
		"attached":            {spoil: []string{attached}, builds: 1},
		"attached and shared": {remove: []string{attached, shared}, builds: 2},
	} {
		builds, dir, e := 0, t.TempDir(), counting()
		e.Prepare = func(ctx context.Context, run *recorder.Run) error {
			_, err := run.Stage(ctx, "probe.txt", func() ([]byte, error) { builds++; return []byte("fitted"), nil })
			return err
		}
		stage := func(shard int) string {
			rec := record(t, e, &echo{}, recorder.Options{Out: filepath.Join(dir, strconv.Itoa(shard)), Shard: shard, Shards: 2})
			content, _ := rec.Attachment("probe.txt")
			return string(content)
		}
		stage(0)
		find := func(pattern string) string { return must(filepath.Glob(filepath.Join(dir, pattern)))[0] }
		for _, pattern := range c.spoil {
			content := must(os.ReadFile(find(pattern)))
			content[len(content)-1] ^= 1
			must(0, os.WriteFile(find(pattern), content, 0o666))
		}
		for _, pattern := range c.remove {
			must(0, os.Remove(find(pattern)))
		}
		if got := stage(c.shard); got != "fitted" || builds != c.builds {
			t.Errorf("%s: the stage is %q after %d builds, want %d", name, got, builds, c.builds)
		}
	}
}

func TestWithoutLocksTheFirstStageToFinishIsEveryShards(t *testing.T) {
	defer func(old func(*flock.Flock) (bool, error)) { lock.Take = old }(lock.Take)
	lock.Take = func(*flock.Flock) (bool, error) { return false, syscall.ENOSYS }
	dir := t.TempDir()
	var stage func(shard int) string
	stage = func(shard int) string {
		e := counting()
		e.Prepare = func(ctx context.Context, run *recorder.Run) error {
			_, err := run.Stage(ctx, "probe.txt", func() ([]byte, error) {
				if shard == 0 {
					stage(1) // it starts later and finishes sooner
				}
				return []byte(strconv.Itoa(shard)), nil
			})
			return err
		}
		rec := record(t, e, &echo{}, recorder.Options{Out: filepath.Join(dir, strconv.Itoa(shard)), Shard: shard, Shards: 2})
		return string(must(rec.Attachment("probe.txt")))
	}
	if got := stage(0); got != "1" {
		t.Errorf("shard 0 holds the stage of shard %s", got)
	}
}
