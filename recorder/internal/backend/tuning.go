package backend

import (
	"context"
	"math"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

// Tuning is what an adapter is to learn: Targets[i] over the options of Queries[i].
type Tuning struct {
	Queries []model.Query
	Targets [][]float64
	Recipe
	// Name tells the adapter from the experiment's others.
	Name string
	// Seed decides the first weights and the order of the examples.
	Seed uint64
	// Groups lists the examples that stay side by side when they are shuffled. Nil leaves each alone.
	Groups [][]int
	// Tests will be put to the tuned model. They only score options.
	Tests []model.Query
}

// Grouped is Groups, or else a group for each example.
func (t Tuning) Grouped() [][]int {
	if t.Groups != nil {
		return t.Groups
	}
	return slices.Collect(slices.Chunk(list.UpTo(len(t.Targets)), 1))
}

// Recipe holds the settings of LoRA training.
type Recipe struct {
	Rank         int     `json:"rank" min:"1" max:"1024"`
	Epochs       int     `json:"epochs" min:"1" max:"1000"`
	LearningRate float64 `json:"learning_rate"`
	// WarmUp is the share of the steps over which the rate rises. It then falls to nothing.
	WarmUp float64 `json:"warm_up"`
	// PerStep counts the examples in one step of the optimiser.
	PerStep int `json:"per_step" min:"1" max:"4096"`
	// Modules names the projections to adapt, as Transformers does.
	Modules []string `json:"modules"`
	// Depth is the share of the blocks that are adapted, from the last one down.
	Depth float64 `json:"depth"`
}

// Blocks counts those that are adapted, of so many.
func (r Recipe) Blocks(of int) int { return max(1, int(math.Round(r.Depth*float64(of)))) }

// Rate is the learning rate at a step, counted from 0.
func (r Recipe) Rate(step, steps int) float64 {
	rising := math.Floor(r.WarmUp * float64(steps))
	return r.LearningRate * min(float64(step+1)/(rising+1), float64(steps-step)/(float64(steps)-rising))
}

// Tune is as [Backend.Tune].
func (s Subject) Tune(ctx context.Context, t Tuning, dir string) ([]model.Answer, error) {
	s, b, err := s.tunable()
	if err != nil {
		return nil, err
	}
	return b.Tune(ctx, s, t, dir)
}

// CanTune is as [Backend.CanTune].
func (s Subject) CanTune(r Recipe, tokens int) error {
	s, b, err := s.tunable()
	if err != nil || b.CanTune == nil {
		return err
	}
	return b.CanTune(s, r, tokens)
}

func (s Subject) tunable() (Subject, Backend, error) {
	s, b, err := s.resolve()
	if err == nil && (b.Tune == nil || s.Random || s.Adapter != "") {
		err = Refusef("this experiment tunes a model: give a real one, on the native or transformers back end, without --adapter or --random-weights")
	}
	return s, b, err
}
