package recorder_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"beliefscope/recorder"
)

func TestADamagedStageIsMadeAgain(t *testing.T) {
	for name, c := range map[string]struct {
		spoil, remove []string
		shard, builds int
	}{
		"shared":                    {spoil: []string{".stage-*/probe.txt"}, shard: 1, builds: 2},
		"shared, first release":     {spoil: []string{".stage-*/probe.txt"}, remove: []string{".stage-*/*.sha256"}, shard: 1, builds: 2},
		"undamaged, first release":  {remove: []string{".stage-*/*.sha256"}, shard: 1, builds: 1},
		"attached":                  {spoil: []string{"0/attached-*"}, builds: 1},
		"attached, and not shared ": {remove: []string{"0/attached-*", ".stage-*/probe.txt"}, builds: 2},
	} {
		builds, dir, e := 0, t.TempDir(), counting()
		e.Prepare = func(ctx context.Context, run *recorder.Run) error {
			_, err := run.Stage(ctx, "probe.txt", func() ([]byte, error) { builds++; return []byte("fitted"), nil })
			return err
		}
		stage := func(shard int) string {
			rec := record(t, e, &echo{}, recorder.Options{Out: filepath.Join(dir, string(rune('0'+shard))), Shard: shard, Shards: 2})
			content, _ := rec.Attachment("probe.txt")
			return string(content)
		}
		stage(0)
		find := func(pattern string) string { return must(filepath.Glob(filepath.Join(dir, pattern)))[0] }
		for _, pattern := range c.spoil {
			must(0, os.WriteFile(find(pattern), []byte("fitter"), 0o666))
		}
		for _, pattern := range c.remove {
			must(0, os.Remove(find(pattern)))
		}
		if got := stage(c.shard); got != "fitted" || builds != c.builds {
			t.Errorf("%s: the stage is %q after %d builds, want %d", name, got, builds, c.builds)
		}
	}
}
