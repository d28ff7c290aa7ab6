package recorder

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"beliefscope/internal/proc"
)

// Stage returns a side file of the recording, such as a fitted probe, and calls
// build for it at most once: a resumed run finds it in the recording, and shards
// whose folders lie side by side share it through a hidden folder beside them.
func (r *Run) Stage(ctx context.Context, name string, build func() ([]byte, error)) ([]byte, error) {
	if r.writer == nil {
		return build()
	}
	content, err := r.writer.Attachment(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if r.options.Shards > 1 {
		content, err = r.shared(ctx, name, build)
	} else {
		content, err = build()
	}
	if err != nil {
		return nil, err
	}
	return content, r.writer.Attach(name, content)
}

// shared lets the first shard build a stage while the others wait for it.
func (r *Run) shared(ctx context.Context, name string, build func() ([]byte, error)) ([]byte, error) {
	m := r.manifest
	identity, err := json.Marshal([]any{m.Experiment, m.Settings, m.Seed, m.Model})
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(identity)
	dir := filepath.Join(filepath.Dir(filepath.Clean(r.options.Out)), fmt.Sprintf(".stage-%x", sum[:8]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("making the folder that shards share: %w", err)
	}
	path := filepath.Join(dir, name)
	unlock, err := proc.Lock(ctx, path+".lock", r.options.Progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if content, err = build(); err != nil {
		return nil, err
	}
	if err := os.WriteFile(path+".tmp", content, 0o644); err != nil {
		return nil, err
	}
	return content, os.Rename(path+".tmp", path)
}
