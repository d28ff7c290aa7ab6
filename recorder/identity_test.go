package recorder_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

type described struct {
	echo
	info model.Info
}

func (d *described) Info() model.Info { return d.info }

func TestResumingAndMergingRefuseTheSameMixtures(t *testing.T) {
	type run struct {
		question string
		samples  []model.Query
		info     model.Info
	}
	shard := func(r run, out string, index int) error {
		e := recorder.Experiment{Name: "asking", Episodes: 4, Samples: r.samples, Play: func(ctx context.Context, e recorder.Episode) ([]data.Row, error) {
			_, err := e.Model.Ask(ctx, []model.Query{{Messages: []model.Message{{Content: r.question}}}})
			return []data.Row{{}}, err
		}}
		return recorder.Record(t.Context(), e, &described{info: r.info}, recorder.Options{Out: out, Shard: index, Shards: 2})
	}
	for want, other := range map[string]run{
		"":              {question: "A or B?"},
		"wording":       {question: "A, or B?"},
		"the questions": {question: "A or B?", samples: []model.Query{{Lead: "I take"}}},
		"probabilities": {question: "A or B?", info: model.Info{Probabilities: "20 samples"}},
		"revision":      {question: "A or B?", info: model.Info{Revision: "edited"}},
		"untrained":     {question: "A or B?", info: model.Info{Untrained: true}},
	} {
		dir := t.TempDir()
		first, second := filepath.Join(dir, "0"), filepath.Join(dir, "1")
		must(0, shard(run{question: "A or B?"}, first, 0))
		must(0, shard(other, second, 1))
		for step, err := range map[string]error{"resuming": shard(other, first, 0), "merging": data.Merge(t.Context(), []string{first, second}, filepath.Join(dir, "all"))} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s with another %q gave %v", step, want, err)
			}
		}
	}
}
