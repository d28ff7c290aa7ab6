package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"beliefscope/internal/output"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/transformers"
)

const allProjections = `["q_proj","k_proj","v_proj","o_proj","gate_proj","up_proj","down_proj"]`

// A tuning is an experiment that tunes adapters, with settings that suit a player.
type tuning struct {
	Experiment string
	Settings   map[string]string
	// episodes are enough for it to ask for every adapter. Zero is its own number.
	episodes int
}

// with changes settings, and checks them.
func (t tuning) with(set map[string]string) (tuning, error) {
	t.Settings = maps.Clone(t.Settings)
	if maps.Copy(t.Settings, set); t.Settings["wording"] != "" {
		return t, fmt.Errorf("%w on another wording: this player's vocabulary fits only the game's own", ErrOption)
	}
	_, err := t.experiment(experiments.Setup{})
	return t, err
}

func (t tuning) experiment(setup experiments.Setup) (recorder.Experiment, error) {
	entry, err := experiments.Find(t.Experiment)
	if err != nil {
		return recorder.Experiment{}, err
	}
	setup.Set = t.Settings
	return entry.New(setup)
}

// tune runs the experiment on the finished player, and keeps the adapters that it
// asks for. One worker tunes them all, and those that are kept already are not tuned again.
func (r *run) tune(ctx context.Context, player model.Model) (err error) {
	o, t := r.options, r.tuning
	kept, err := adapters.Read(o.Out)
	if errors.Is(err, os.ErrNotExist) {
		kept = adapters.New(t.Experiment, t.Settings)
	} else if err != nil {
		return err
	}
	if name := kept.Conflict(t.Settings); name != "" {
		return fmt.Errorf("%s was tuned with %s=%s: give that, or delete the file to tune afresh", filepath.Join(o.Out, adapters.FileName), name, kept.Settings[name])
	}
	kept.Settings = t.Settings
	scratch, done, err := output.Scratch(o.Out)
	if err != nil {
		return err
	}
	defer done()
	var worker *transformers.Model
	defer func() {
		if worker != nil {
			err = errors.Join(err, worker.Close())
		}
	}()
	open := func(ctx context.Context, _, adapter string) (model.Model, error) {
		return native.Open(ctx, o.Out, native.Options{Adapter: adapter})
	}
	e, err := t.experiment(experiments.Setup{Open: open, Tune: func(ctx context.Context, lessons backend.Tuning, dir string) (_ []model.Answer, err error) {
		if kept.Has(lessons.Name) {
			return nil, output.SaveAll(dir, kept.Adapter(lessons.Name))
		}
		if worker == nil {
			if worker, err = transformers.Open(ctx, o.Out, transformers.Options{Python: o.Python, Device: "cpu"}); err != nil {
				return nil, err
			}
		}
		examples, training := transformers.Lessons(lessons, player.Info().Blocks)
		training.Seed, training.Small = o.Seed+lessons.Seed, true
		entropy := 0.0
		for _, target := range lessons.Targets {
			entropy += stat.Entropy(target) / float64(len(examples))
		}
		tuned, err := worker.Train(ctx, examples, training, dir)
		if err != nil {
			return nil, err
		}
		curve := excess(tuned.Losses, entropy)
		fmt.Fprintf(o.Progress, "adapter %s: loss above the least possible, as tuning went on: %.3f\n", lessons.Name, curve)
		if err := kept.Add(lessons.Name, dir, curve); err != nil {
			return nil, err
		}
		return nil, kept.Save(o.Out)
	}})
	if err != nil {
		return err
	}
	if err := recorder.Record(ctx, e, player, recorder.Options{Out: filepath.Join(scratch, t.Experiment), Episodes: t.episodes, Seed: o.Seed}); err != nil {
		return err
	}
	return kept.Save(o.Out)
}

// excess gives the mean loss in each quarter of a run, minus the least that is possible.
func excess(losses []float64, least float64) (means []float64) {
	for quarter := range slices.Chunk(losses, (len(losses)+3)/4) {
		means = append(means, rounded(stat.Mean(quarter, nil)-least))
	}
	return means
}
