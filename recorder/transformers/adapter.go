package transformers

import (
	"context"
	"fmt"

	"beliefscope/internal/hub"
	"beliefscope/recorder/model"
)

// UseAdapter switches to the LoRA adapter with this hub name or folder, or to
// the bare model for "". If it cannot be loaded, no adapter is in use.
func (m *Model) UseAdapter(ctx context.Context, nameOrFolder string) error {
	m.info.Adapter, m.adapterDir = "", ""
	dir, err := m.loadAdapter(ctx, nameOrFolder)
	if err == nil {
		m.info.Adapter, m.adapterDir = nameOrFolder, dir
	}
	return err
}

// WithAdapter gives this model with another adapter, or with none for "", without
// loading the weights again. It may be asked while m is, and lives as long as m.
func (m *Model) WithAdapter(ctx context.Context, nameOrFolder string) (model.Model, error) {
	other := adapted{base: m, info: m.info}
	other.info.Adapter = nameOrFolder
	var err error
	if other.dir, err = m.loadAdapter(ctx, nameOrFolder); err != nil {
		return nil, err
	}
	// The revision covers the adapter, as it does for a model that is opened with one.
	other.info.Revision, err = m.snapshot.Version(ctx, nameOrFolder, m.opts.hub())
	return other, err
}

type adapted struct {
	base *Model
	info model.Info
	dir  string
}

func (a adapted) Info() model.Info { return a.info }
func (a adapted) Close() error     { return nil }

func (a adapted) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	return a.base.askWith(ctx, a.dir, queries)
}

// askWith answers with the adapter in dir, or with none.
func (m *Model) askWith(ctx context.Context, dir string, queries []model.Query) (_ []model.Answer, err error) {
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
	return m.chat.Ask(ctx, m.info, runner{m}, queries)
}

// loadAdapter finds an adapter, has the worker read it afresh, and gives its folder.
func (m *Model) loadAdapter(ctx context.Context, nameOrFolder string) (string, error) {
	if nameOrFolder == "" {
		return "", nil
	}
	snapshot, err := hub.Fetch(ctx, nameOrFolder, hub.Options{Adapter: true, Pickle: m.opts.AllowPickle, Progress: m.opts.Progress})
	if err != nil {
		return "", err
	}
	m.busy.Lock()
	defer m.busy.Unlock()
	if err := m.adapt(ctx, snapshot.Dir); err != nil {
		return "", fmt.Errorf("adapter %s: %w", nameOrFolder, err)
	}
	return snapshot.Dir, nil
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
