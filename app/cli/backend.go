package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/planted"
	"beliefscope/recorder/transformers"
)

// backend holds the flags that say how a model is run.
type backend struct {
	name   string
	worker transformers.Options
	// randomSeed, if set, replaces the weights with random ones.
	randomSeed *uint64
}

func (b *backend) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&b.name, "backend", "", "native (the default), transformers, or planted (implied by --model planted:NAME)")
	f.StringVar(&b.worker.Revision, "revision", "", "branch, tag or commit of a hub model")
	f.StringVar(&b.worker.Adapter, "adapter", "", "PEFT LoRA adapter: a hub name or a folder")
	f.StringVar(&b.worker.Python, "python", "", "transformers: use this Python, not a private environment")
	f.StringVar(&b.worker.Device, "device", "", "transformers: cpu, mps, cuda:N, or a device_map such as balanced (default: every GPU)")
	f.StringVar(&b.worker.DType, "dtype", "", "transformers: the number type, such as f32 or bf16")
	f.BoolVar(&b.worker.TrustRemoteCode, "trust-remote-code", false, "transformers: run code that comes with the model")
	f.BoolVar(&b.worker.AllowPickle, "allow-pickle", false, "transformers: load pickled weights, which can run code")
}

func isPlanted(name string) bool { return strings.HasPrefix(name, "planted:") }

// open starts a model on the chosen back end.
func (b backend) open(ctx context.Context, name string, progress io.Writer) (model.Model, error) {
	w := b.worker
	switch {
	case isPlanted(name) || b.name == "planted":
		if b.randomSeed != nil || w.Adapter != "" {
			return nil, usagef("a planted agent has no weights to randomise or adapt: for a control, use planted:blind")
		}
		return planted.New(name)
	case b.name == "" || b.name == "native":
		if w.Device != "" || w.DType != "" || w.TrustRemoteCode || w.AllowPickle {
			return nil, usagef("--device, --dtype, --trust-remote-code and --allow-pickle need --backend transformers")
		}
		return native.Open(ctx, name, native.Options{Revision: w.Revision, Adapter: w.Adapter, RandomSeed: b.randomSeed, Progress: progress})
	case b.name == "transformers":
		if b.randomSeed != nil {
			return nil, usagef("--random-weights needs --backend native")
		}
		w.Progress = progress
		return transformers.Open(ctx, name, w)
	}
	return nil, usagef("there is no back end %q: choose native, transformers or planted", b.name)
}

// tune trains an adapter through the transformers worker, whichever back end records.
func (b backend) tune(ctx context.Context, name string, t experiments.Tuning, seed uint64, dir string, progress io.Writer) (err error) {
	if isPlanted(name) || b.name == "planted" || b.randomSeed != nil || b.worker.Adapter != "" {
		return usagef("this experiment tunes a model: give a real one, without --adapter or --random-weights")
	}
	b.worker.Progress = progress
	m, err := transformers.Open(ctx, name, b.worker)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	examples := make([]transformers.Example, len(t.Queries))
	for i, q := range t.Queries {
		examples[i] = transformers.Example{Messages: q.Messages, Lead: q.Lead, Options: q.Options, Target: t.Targets[i]}
	}
	training := transformers.Training{Rank: t.Rank, Epochs: t.Epochs, LearningRate: t.LearningRate, Batch: t.PerStep, Modules: t.Modules, Seed: seed}
	_, err = m.Train(ctx, examples, training, dir)
	return err
}
