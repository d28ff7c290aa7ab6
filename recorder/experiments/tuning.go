package experiments

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

var errNoTuning = errors.New("this experiment tunes a model: record a real one with the record command, or set Setup.Tune and Setup.Open")

func defaultRecipe(rank int) backend.Recipe {
	return backend.Recipe{
		Rank: rank, Epochs: 1, LearningRate: 1e-3, PerStep: 8, Depth: 1,
		Modules: []string{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"},
	}
}

// checkRecipe checks the settings that are no whole numbers.
func checkRecipe(r backend.Recipe) error {
	switch {
	case r.LearningRate <= 0:
		return fmt.Errorf("%w: learning_rate is %g: give a number above 0", ErrSetting, r.LearningRate)
	case r.WarmUp < 0 || r.WarmUp >= 1:
		return fmt.Errorf("%w: warm_up is %g: give a share of the steps, from 0 to under 1", ErrSetting, r.WarmUp)
	case r.Depth <= 0 || r.Depth > 1:
		return fmt.Errorf("%w: depth is %g: give a share of the blocks, above 0 and up to 1", ErrSetting, r.Depth)
	case len(r.Modules) == 0:
		return fmt.Errorf(`%w: modules is empty: name the projections to adapt, as in ["q_proj","v_proj"]`, ErrSetting)
	}
	return nil
}

// checkTuning refuses, before anything is computed, a tuning that would fail later.
func (s Setup) checkTuning(r backend.Recipe, tokens int) error {
	if s.canTune == nil || s.ready != nil {
		return nil
	}
	return s.canTune(r, tokens)
}

// adapter holds a PEFT adapter's files, by name. A recording keeps it as the
// side file adapterFile.
type adapter map[string][]byte

const adapterFile = "adapter.json"

func (a adapter) save(dir string) error {
	for _, name := range adapters.Files {
		if err := os.WriteFile(filepath.Join(dir, name), a[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}

// WithAdapters gives the setup for the trained player in a folder. If the player
// comes with the adapters of the named experiment, the settings that they were tuned
// with become the defaults, and they stand in for Tune unless Set changes one of those.
func (s Setup) WithAdapters(folder, experiment string) (Setup, error) {
	ready, err := adapters.Read(folder)
	if errors.Is(err, fs.ErrNotExist) || err == nil && ready.Experiment != experiment {
		return s, nil
	} else if err != nil {
		return s, err
	}
	if ready.Conflict(s.Set) == "" {
		s.ready = ready
	}
	set := map[string]string{}
	maps.Copy(set, ready.Settings)
	maps.Copy(set, s.Set)
	s.Set = set
	return s, nil
}

// noteAdapters adds to a manifest's settings which ready adapters are used, if any.
func (s Setup) noteAdapters(settings map[string]any) map[string]any {
	if s.ready != nil {
		settings["adapters"] = s.ready.Hash()
	}
	return settings
}

// train gives the recorded model's adapter of that name: a ready one, or else a new one, perhaps with its answers to the tests.
func train(ctx context.Context, setup Setup, name string, lessons func() (backend.Tuning, error)) (_ adapter, answers []model.Answer, err error) {
	if setup.ready.Has(name) {
		return setup.ready.Adapter(name), nil, nil
	}
	if setup.Tune == nil {
		return nil, nil, errNoTuning
	}
	tuning, err := lessons()
	if err != nil {
		return nil, nil, err
	}
	tuning.Name = name
	scratch, err := os.MkdirTemp("", "beliefscope-adapter-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	answers, err = setup.Tune(ctx, tuning, scratch)
	files := adapter{}
	for i := 0; err == nil && i < len(adapters.Files); i++ {
		files[adapters.Files[i]], err = os.ReadFile(filepath.Join(scratch, adapters.Files[i]))
	}
	return files, answers, err
}

// openTuned opens the recorded model with an adapter.
func (e *extraModels) openTuned(ctx context.Context, setup Setup, files adapter) (model.Model, error) {
	dir, err := os.MkdirTemp("", "beliefscope-adapter-")
	if err != nil {
		return nil, err
	}
	e.closers = append(e.closers, func() error { return os.RemoveAll(dir) })
	if err := files.save(dir); err != nil {
		return nil, err
	}
	return e.open(ctx, setup, "", dir)
}
