package experiments

import (
	"context"
	"errors"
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
		Rank: rank, Epochs: 1, LearningRate: 1e-3, PerStep: 8,
		Modules: []string{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"},
	}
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

// train gives the recorded model's adapter of that name: a ready one, or else a new one.
func train(ctx context.Context, setup Setup, name string, lessons func() (backend.Tuning, error)) (_ adapter, err error) {
	if setup.ready.Has(name) {
		return setup.ready.Adapter(name), nil
	}
	if setup.Tune == nil {
		return nil, errNoTuning
	}
	tuning, err := lessons()
	if err != nil {
		return nil, err
	}
	tuning.Name = name
	scratch, err := os.MkdirTemp("", "beliefscope-adapter-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	err = setup.Tune(ctx, tuning, scratch)
	files := adapter{}
	for i := 0; err == nil && i < len(adapters.Files); i++ {
		files[adapters.Files[i]], err = os.ReadFile(filepath.Join(scratch, adapters.Files[i]))
	}
	return files, err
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
