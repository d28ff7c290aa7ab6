package transformers

import (
	"context"
	"fmt"

	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// adapted is a model's weights with one adapter, or none, and the text that goes with it.
type adapted struct {
	base *Model
	info model.Info
	chat *chat.Chat
	// dir is the adapter's folder.
	dir string
}

func (a adapted) Info() model.Info { return a.info }
func (a adapted) Close() error     { return nil }

// UseAdapter switches to the LoRA adapter with this hub name or folder, or to
// the bare model for "". If it cannot be loaded, the model stays as it was.
func (m *Model) UseAdapter(ctx context.Context, nameOrFolder string) error {
	other, err := m.with(ctx, nameOrFolder)
	if err == nil {
		m.current = other
	}
	return err
}

// WithAdapter gives this model with another adapter, or with none for "", without
// loading the weights again. It may be asked while m is, and lives as long as m.
func (m *Model) WithAdapter(ctx context.Context, nameOrFolder string) (model.Model, error) {
	return m.with(ctx, nameOrFolder)
}

// with finds an adapter, and has the worker read it afresh.
func (m *Model) with(ctx context.Context, nameOrFolder string) (a adapted, err error) {
	a = m.bare
	if a.info.Adapter = nameOrFolder; nameOrFolder == "" && !m.snapshot.HoldsAdapter() {
		return a, nil
	}
	if a.dir, a.info.Revision, err = m.snapshot.Adapt(ctx, nameOrFolder, m.opts.hub()); err != nil {
		return a, err
	}
	m.busy.Lock()
	defer m.busy.Unlock()
	if err = m.adapt(ctx, a.dir); err == nil {
		a.chat, err = chat.New(m.snapshot.Dir, a.dir, m.openText)
	}
	if err != nil {
		return a, fmt.Errorf("adapter %s: %w", a.dir, err)
	}
	return a, nil
}

func (a adapted) Ask(ctx context.Context, queries []model.Query) (_ []model.Answer, err error) {
	m, dir := a.base, a.dir
	m.busy.Lock()
	defer m.busy.Unlock()
	if off := dir == ""; !off && dir != m.loaded {
		err = m.adapt(ctx, dir)
	} else if m.loaded != "" && off != m.off {
		if _, err = m.worker.call(ctx, "enable", arguments{"on": !off}, nil); err == nil {
			m.off = off
		}
	}
	if err != nil {
		return nil, err
	}
	return a.chat.Ask(ctx, a.info, runner{m}, queries)
}

// adapt puts the adapter in dir into the worker. After a failure, or for "", it holds none.
func (m *Model) adapt(ctx context.Context, dir string) error {
	m.loaded, m.off = "", false
	_, err := m.worker.call(context.WithoutCancel(ctx), "adapt", arguments{"folder": dir}, nil)
	if err == nil {
		m.loaded = dir
	} else if dir != "" {
		_ = m.adapt(ctx, "") // it fails only if the worker is gone, which err tells
	}
	return err
}
