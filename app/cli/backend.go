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
	"beliefscope/recorder/openai"
	"beliefscope/recorder/planted"
	"beliefscope/recorder/transformers"
)

// backend holds the flags that say how a model is run.
type backend struct {
	name   string
	worker transformers.Options
	server openai.Options
	// running holds the open workers by their model's name, so that tuning and tuned
	// copies share the weights that are loaded. Every copy of a backend has the same map.
	running map[string]*transformers.Model
	// randomSeed, if set, replaces the weights with random ones.
	randomSeed *uint64
}

func (b *backend) flags(cmd *cobra.Command) {
	b.localFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&b.server.BaseURL, "base-url", "", "openai: the server's address, such as http://127.0.0.1:8080/v1; any key is read from BELIEFSCOPE_API_KEY")
	f.IntVar(&b.server.Samples, "samples", 0, "openai: count this many answers to each question (default: log-probabilities, or 20 where there are none)")
	f.IntVar(&b.server.Concurrency, "concurrency", 0, "openai: requests under way at once (default 4)")
	f.DurationVar(&b.server.Timeout, "timeout", 0, "openai: how long one request may take, such as 90s (default 5m)")
}

// localFlags are those of a model that runs on this machine.
func (b *backend) localFlags(cmd *cobra.Command) {
	b.running = map[string]*transformers.Model{}
	f := cmd.Flags()
	f.StringVar(&b.name, "backend", "", "native (the default), transformers, openai, or planted (implied by --model planted:NAME)")
	f.StringVar(&b.worker.Revision, "revision", "", "branch, tag or commit of a hub model")
	f.StringVar(&b.worker.Adapter, "adapter", "", "PEFT LoRA adapter: a hub name or a folder")
	f.StringVar(&b.worker.Python, "python", "", "transformers: use this Python, not a private environment")
	f.StringVar(&b.worker.Device, "device", "", "transformers: cpu, mps, cuda:N, or a device_map such as balanced (default: every GPU)")
	f.StringVar(&b.worker.DType, "dtype", "", "the number type: f32 (the default on a CPU), bf16, or on the native back end int8, its fastest")
	f.BoolVar(&b.worker.TrustRemoteCode, "trust-remote-code", false, "transformers: run code that comes with the model")
	f.BoolVar(&b.worker.AllowPickle, "allow-pickle", false, "transformers: load pickled weights, which can run code")
}

func isPlanted(name string) bool { return strings.HasPrefix(name, "planted:") }

// open starts a model on the chosen back end.
func (b backend) open(ctx context.Context, name string, progress io.Writer) (model.Model, error) {
	w := b.worker
	switch {
	case b.name == "openai":
		if b.randomSeed != nil || w != (transformers.Options{}) || isPlanted(name) {
			return nil, usagef("a server runs its own model: with --backend openai, give the name that it serves, and no flag for weights, adapters or devices")
		}
		b.server.Progress = progress
		return openai.Open(ctx, name, b.server)
	case b.server != (openai.Options{}):
		return nil, usagef("--base-url, --samples, --concurrency and --timeout need --backend openai")
	case isPlanted(name) || b.name == "planted":
		if b.randomSeed != nil || w.Adapter != "" {
			return nil, usagef("a planted agent has no weights to randomise or adapt: for a control, use planted:blind")
		}
		return planted.New(name)
	case b.name == "" || b.name == "native":
		if w.Device != "" || w.TrustRemoteCode || w.AllowPickle {
			return nil, usagef("--device, --trust-remote-code and --allow-pickle need --backend transformers")
		}
		return native.Open(ctx, name, native.Options{Revision: w.Revision, Adapter: w.Adapter, DType: w.DType, RandomSeed: b.randomSeed, Progress: progress})
	case b.name == "transformers":
		if b.randomSeed != nil {
			return nil, usagef("--random-weights needs --backend native")
		}
		if m, ok := b.running[name]; ok {
			return m.WithAdapter(ctx, w.Adapter)
		}
		w.Progress = progress
		m, err := transformers.Open(ctx, name, w)
		if err != nil {
			return nil, err
		}
		b.running[name] = m
		return worker{m, b.running}, nil
	}
	return nil, usagef("there is no back end %q: choose native, transformers, openai or planted", b.name)
}

// worker is a model that is listed as running until it is closed.
type worker struct {
	*transformers.Model
	running map[string]*transformers.Model
}

func (w worker) Close() error {
	delete(w.running, w.Info().Name)
	return w.Model.Close()
}

// tune trains an adapter in the model's worker, which is started for the purpose
// if the native back end records.
func (b backend) tune(ctx context.Context, name string, t experiments.Tuning, seed uint64, dir string, progress io.Writer) (err error) {
	if b.name == "openai" {
		return unsupportedError{errors.New("this experiment tunes a model, which a server cannot do")}
	}
	if isPlanted(name) || b.name == "planted" || b.randomSeed != nil || b.worker.Adapter != "" {
		return usagef("this experiment tunes a model: give a real one, without --adapter or --random-weights")
	}
	m, ok := b.running[name]
	if !ok {
		if b.worker.Progress = progress; b.name != "transformers" {
			b.worker.DType = "" // it is the native back end's
		}
		if m, err = transformers.Open(ctx, name, b.worker); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, m.Close()) }()
	}
	examples := make([]transformers.Example, len(t.Queries))
	for i, q := range t.Queries {
		examples[i] = transformers.Example{Messages: q.Messages, Lead: q.Lead, Options: q.Options, Target: t.Targets[i]}
	}
	training := transformers.Training{Rank: t.Rank, Epochs: t.Epochs, LearningRate: t.LearningRate, Batch: t.PerStep, Modules: t.Modules, Seed: seed}
	_, err = m.Train(ctx, examples, training, dir)
	return err
}
