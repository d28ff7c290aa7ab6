// Package plantedtest makes small recordings of planted agents, for tests of the analysis.
package plantedtest

import (
	"cmp"
	"path/filepath"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
)

// Record has the agent play some episodes of an experiment in the catalog. It
// keeps the given layers, or else only the last, and turns the cache of fits off.
func Record(t *testing.T, experiment, agent string, episodes int, layers ...int) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	j := experiments.Job{Experiment: experiment, Options: recorder.Options{
		Out: filepath.Join(t.TempDir(), experiment), Episodes: episodes, Layers: layers, Batch: 64,
	}}
	j.Subject.Model, j.Subject.Backend = agent, "planted"
	err := j.With(t.Context(), func(e recorder.Experiment, m model.Model) error {
		if layers == nil && len(e.Reads) > 0 {
			j.Layers = []int{m.Info().Blocks}
		}
		return recorder.Record(t.Context(), e, m, j.Options)
	})
	rec, unread := data.Open(j.Out)
	if err = cmp.Or(err, unread); err != nil {
		t.Fatalf("recording %s of %s: %v", experiment, agent, err)
	}
	return rec
}
