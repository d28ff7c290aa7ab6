package experiments

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

var errNoTuning = errors.New("this experiment tunes a model: record a real one with the record command, or set Setup.Tune and Setup.Open")

// Tuning is what an adapter is to learn: Targets[i] over the options of Queries[i].
type Tuning struct {
	Queries []model.Query
	Targets [][]float64
	Recipe
}

// Recipe holds the settings of LoRA training.
type Recipe struct {
	Rank         int     `json:"rank" min:"1" max:"1024"`
	Epochs       int     `json:"epochs" min:"1" max:"1000"`
	LearningRate float64 `json:"learning_rate"`
	// PerStep counts the examples in one step of the optimiser.
	PerStep int `json:"per_step" min:"1" max:"4096"`
	// Modules names the projections to adapt, as Transformers does.
	Modules []string `json:"modules"`
}

func defaultRecipe(rank int) Recipe {
	return Recipe{
		Rank: rank, Epochs: 1, LearningRate: 1e-3, PerStep: 8,
		Modules: []string{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"},
	}
}

// adapter holds a PEFT adapter's files, by name. A recording keeps it as the
// side file adapterFile.
type adapter map[string][]byte

const adapterFile = "adapter.json"

var adapterNames = []string{"adapter_config.json", "adapter_model.safetensors"}

func (a adapter) save(dir string) error {
	for _, name := range adapterNames {
		if err := os.WriteFile(filepath.Join(dir, name), a[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}

// train tunes the recorded model.
func train(ctx context.Context, setup Setup, tuning Tuning) (_ adapter, err error) {
	if setup.Tune == nil {
		return nil, errNoTuning
	}
	scratch, err := os.MkdirTemp("", "beliefscope-adapter-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	err = setup.Tune(ctx, tuning, scratch)
	files := adapter{}
	for i := 0; err == nil && i < len(adapterNames); i++ {
		files[adapterNames[i]], err = os.ReadFile(filepath.Join(scratch, adapterNames[i]))
	}
	return files, err
}

// stageAdapter trains an adapter, once for the recording.
func stageAdapter(ctx context.Context, setup Setup, run *recorder.Run, lessons func() (Tuning, error)) (adapter, error) {
	return staged(ctx, run, adapterFile, func() (adapter, error) {
		tuning, err := lessons()
		if err != nil {
			return nil, err
		}
		return train(ctx, setup, tuning)
	})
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
