package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"

	"beliefscope/internal/hub"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// Options adjusts [Open]. The zero value runs the checkpoint as published.
type Options struct {
	// Revision is a branch, tag or commit of a hub model.
	Revision string
	// Adapter is the hub name or folder of a PEFT LoRA adapter.
	Adapter string
	// RandomSeed, unless nil, replaces the weights by a random initialisation:
	// a control with the same shape and tokenizer that has learnt nothing.
	RandomSeed *uint64
	// DType is the arithmetic of the blocks' linear layers: "f32" (the default),
	// "bf16" or "int8". See the package's section on arithmetic.
	DType string
	// Progress, unless nil, is where downloads are reported.
	Progress io.Writer
}

// Open loads a checkpoint from a folder or the Hugging Face hub.
func Open(ctx context.Context, nameOrFolder string, options Options) (model.Model, error) {
	format, err := findFormat(cmp.Or(options.DType, "f32"))
	if err != nil {
		return nil, err
	}
	// The configuration comes first, so that no weights are fetched in vain.
	fetch := hub.Options{Revision: options.Revision, Progress: options.Progress, NoWeights: true}
	snapshot, err := hub.Fetch(ctx, nameOrFolder, fetch)
	if err != nil {
		return nil, err
	}
	c, err := readConfig(snapshot.Dir, format)
	if err != nil {
		return nil, err
	}
	if c.cacheBytes, err = askedCacheBytes(); err != nil {
		return nil, err
	}
	m := &engine{info: model.Info{
		Name: nameOrFolder, Backend: "native", DType: format.recorded, Adapter: options.Adapter,
		Blocks: c.Blocks, Width: c.Width, Heads: c.Heads, HeadWidth: c.HeadWidth,
	}}
	if options.RandomSeed != nil {
		m.info.Untrained = true
		m.info.Name += fmt.Sprintf(" (random weights, seed %d)", *options.RandomSeed)
	} else {
		fetch.NoWeights, fetch.Revision = false, snapshot.Revision
		if snapshot, err = hub.Fetch(ctx, nameOrFolder, fetch); err != nil {
			return nil, err
		}
	}
	var adapterDir string
	if adapterDir, m.info.Revision, err = snapshot.Adapt(ctx, options.Adapter, fetch); err != nil {
		return nil, err
	}

	var loading errgroup.Group
	loading.Go(func() (err error) {
		m.chat, err = chat.New(snapshot.Dir, adapterDir, chat.InGo)
		return err
	})
	net, err := loadNetwork(ctx, snapshot.Dir, adapterDir, c, options.RandomSeed)
	if err != nil {
		_ = loading.Wait() // The weights' error is the one to report.
		return nil, err
	}
	m.runner, m.adapted = newRunner(net), adapterDir != ""
	if err := loading.Wait(); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	m.info.PlayerOf = m.chat.PlayerOf
	return m, nil
}

// askedCacheBytes is the size that the user gives the prefix cache, or 0. It changes no answer.
func askedCacheBytes() (int, error) {
	const variable = "BELIEFSCOPE_PREFIX_GB"
	gb, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), "0"), 10, 10)
	if err != nil {
		return 0, fmt.Errorf("%s is %q: give a whole number of gigabytes below 1024, or unset it", variable, os.Getenv(variable))
	}
	return int(gb) << 30, nil
}

// engine joins the text work of package chat to a runner of tokens.
type engine struct {
	info   model.Info
	chat   *chat.Chat
	runner *runner // nil once closed
	// adapted is true of an adapter that came with the weights, too.
	adapted bool
	tests   floor
}

func (m *engine) Info() model.Info { return m.info }

func (m *engine) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	if m.runner == nil {
		return nil, errClosed
	}
	return m.chat.Ask(ctx, m.info, m.runner, queries)
}

// Untrained is what [model.Untrained] calls.
func (m *engine) Untrained(ctx context.Context) (model.Model, error) {
	if m.runner == nil {
		return nil, errClosed
	}
	net, err := loadNetwork(ctx, "", "", m.runner.net.config, new(uint64(0)))
	if err != nil {
		return nil, err
	}
	control := &engine{info: m.info, chat: m.chat, runner: newRunner(net)}
	control.info.Untrained, control.info.Adapter = true, ""
	return control, nil
}

var errClosed = errors.New("the model is closed: open it again")

func (m *engine) Close() error {
	r := m.runner
	if r == nil {
		return nil
	}
	m.runner = nil
	return errors.Join(r.cache.store.memory.release(), r.net.memory.release())
}
