package transformers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"beliefscope/internal/output"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// Example is a prompt, as in [model.Query], with the answer to learn.
type Example struct {
	Messages []model.Message
	Lead     string
	Options  []string
	// Target gives each option's probability, and sums to 1.
	Target []float64
}

// Training holds the settings of LoRA training. A zero field takes its default.
// The optimiser is AdamW without weight decay, with gradients clipped to norm 1
// and a learning rate that falls linearly to zero.
type Training struct {
	Rank         int     // default 8
	Alpha        float64 // default twice the rank
	LearningRate float64 // default 1e-3
	WarmUp       float64 // the share of the steps over which the rate first rises; default none
	Epochs       int     // default 1
	Batch        int     // examples per step; default 8
	// Seed fixes the first weights and the order of the examples.
	Seed uint64
	// Modules names the projections to adapt. The default is q_proj and v_proj.
	// A name that the model lacks is refused.
	Modules []string
	// Layers lists the blocks to adapt, from 1. The default is all. Leaving out
	// the early ones saves their backward pass.
	Layers []int
	// Small suits a trained player, and needs options of one token. It shares no
	// prefixes, takes one thread, and saves in bf16 without the model's name.
	Small bool

	groups [][]int // as in [backend.Tuning]
}

// Trained reports on a training run.
type Trained struct {
	// Losses holds each step's mean cross-entropy, in nats, between the targets
	// and the options' probabilities. Those are not renormalised, so training
	// also moves mass onto the options.
	Losses []float64
}

// Train fits a new adapter to the bare model and saves it in outDir, in PEFT's
// format, which both back ends load. It replaces one that it saved there before, and
// renames any other. The adapter in use stays in use: call [Model.UseAdapter] to switch to the new one.
func (m *Model) Train(ctx context.Context, examples []Example, settings Training, outDir string) (Trained, error) {
	m.busy.Lock()
	defer m.busy.Unlock()
	args, err := m.trainingArguments(examples, settings)
	if err != nil {
		return Trained{}, fmt.Errorf("training: %w", err)
	}
	staging, done, err := output.Scratch(outDir)
	if err != nil {
		return Trained{}, err
	}
	defer done()
	if args["folder"], err = filepath.Abs(staging); err != nil {
		return Trained{}, err
	}
	var trained Trained
	if _, err = m.worker.call(ctx, "train", args, &trained.Losses); err == nil {
		err = saveAdapter(staging, outDir)
	}
	if err := cmp.Or(err, m.adapt(ctx, m.current.dir)); err != nil {
		return Trained{}, fmt.Errorf("training: %w", err)
	}
	return trained, nil
}

// saveAdapter empties the settings first and writes them last, so that an
// interruption cannot pair old settings with new weights.
func saveAdapter(from, to string) error {
	const weights, config = "adapter_model.safetensors", "adapter_config.json"
	if err := output.Save(filepath.Join(to, config), nil); err != nil {
		return err
	}
	for _, name := range []string{weights, config} {
		content, err := os.ReadFile(filepath.Join(from, name))
		if err == nil {
			err = output.Save(filepath.Join(to, name), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) trainingArguments(examples []Example, s Training) (arguments, error) {
	if len(examples) == 0 {
		return nil, errors.New("no examples")
	} else if m.snapshot.HoldsAdapter() {
		return nil, fmt.Errorf("%s holds an adapter of its own: merge it into the weights, or move its adapter_* files to another folder", m.snapshot.Dir)
	}
	if least := min(float64(min(s.Rank, s.Epochs, s.Batch)), s.Alpha, s.LearningRate, s.WarmUp); !(least >= 0) || math.IsInf(s.Alpha+s.LearningRate, 0) || s.WarmUp >= 1 {
		return nil, fmt.Errorf("the settings %+v must be finite and not negative, and WarmUp under 1", s)
	}
	if i := slices.IndexFunc(s.Layers, func(layer int) bool { return layer < 1 || layer > m.bare.info.Blocks }); i >= 0 {
		return nil, fmt.Errorf("no block %d: %s has blocks 1 to %d", s.Layers[i], m.bare.info.Name, m.bare.info.Blocks)
	}
	if len(s.Modules) == 0 {
		s.Modules = []string{"q_proj", "v_proj"}
	}
	jobs, targets := make([]chat.Job, len(examples)), make([][]float64, len(examples))
	for i, e := range examples {
		if err := e.checkTarget(); err != nil {
			return nil, fmt.Errorf("example %d: %w", i, err)
		}
		job, _, err := m.bare.chat.Prepare(m.bare.info, model.Query{Messages: e.Messages, Lead: e.Lead, Options: e.Options})
		if err != nil {
			return nil, fmt.Errorf("example %d: %w", i, err)
		}
		if s.Small && slices.ContainsFunc(job.Options, func(tokens []int) bool { return len(tokens) > 1 }) {
			return nil, fmt.Errorf("example %d: one of the options %q has several tokens: train without Small", i, e.Options)
		}
		jobs[i], targets[i] = job, e.Target
	}
	rank := cmp.Or(s.Rank, 8)
	return arguments{"jobs": jobs, "targets": targets, "settings": arguments{
		"base": m.bare.info.Name, "rank": rank, "alpha": cmp.Or(s.Alpha, 2*float64(rank)),
		"learning_rate": cmp.Or(s.LearningRate, 1e-3), "epochs": cmp.Or(s.Epochs, 1), "batch": cmp.Or(s.Batch, 8),
		"warm_up": s.WarmUp, "runs": backend.Tuning{Targets: targets, Groups: s.groups}.Grouped(), "seed": s.Seed, "modules": s.Modules, "layers": s.Layers, "small": s.Small,
	}}, nil
}

func (e Example) checkTarget() error {
	if len(e.Target) != len(e.Options) || len(e.Options) == 0 {
		return fmt.Errorf("%d options and %d target probabilities: give one for each, and at least one", len(e.Options), len(e.Target))
	}
	total := 0.0
	for _, p := range e.Target {
		total += p
	}
	if !(slices.Min(e.Target) >= 0 && math.Abs(total-1) < 1e-4) {
		return fmt.Errorf("the target %v must have no negative number, and sum to 1", e.Target)
	}
	return nil
}
