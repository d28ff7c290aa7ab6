// Package plantedtest makes small recordings of planted agents, for tests of the analysis.
package plantedtest

import (
	"path/filepath"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

// Record has the agent play some episodes of an experiment in the catalog. It
// keeps the given layers, or else only the last, and turns the cache of fits off.
func Record(t *testing.T, experiment, agent string, episodes int, layers ...int) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("recording %s of %s: %v", experiment, agent, err)
		}
	}
	entry, err := experiments.Find(experiment)
	check(err)
	e, err := entry.New(experiments.Setup{})
	check(err)
	m, err := planted.New(agent)
	check(err)
	if layers == nil && len(e.Reads) > 0 {
		layers = []int{m.Info().Blocks}
	}
	dir := filepath.Join(t.TempDir(), experiment)
	check(recorder.Record(t.Context(), e, m, recorder.Options{Out: dir, Episodes: episodes, Layers: layers, Batch: 64}))
	rec, err := data.Open(dir)
	check(err)
	return rec
}
