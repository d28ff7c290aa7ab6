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

	"beliefscope/internal/output"
	"beliefscope/internal/proc"
)

// Settings gives those of the recording's manifest.
func (r *Run) Settings() map[string]any { return r.manifest.Settings }

// Stage returns a side file of the recording, such as a fitted probe, and calls
// build for it at most once: a resumed run finds it in the recording, and shards
// whose folders lie side by side share it through a hidden folder beside them.
// A copy that is damaged, in either place, is made again.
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
	identity, err := json.Marshal([]any{m.Experiment, m.Settings, m.Seed, m.Model, m.Wording})
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(identity)
	out, err := filepath.Abs(r.options.Out)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(filepath.Dir(out), fmt.Sprintf(".stage-%x", sum[:8]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("making the folder that shards share: %w", err)
	}
	path := filepath.Join(dir, name)
	unlock, err := proc.Lock(ctx, path+".lock", r.options.Progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if content, ok := readStage(path); ok {
		return content, nil
	}
	content, err := build()
	if err != nil {
		return nil, err
	}
	return publishStage(path, content)
}

// readStage returns a shared stage if it is intact. Its file holds it after its SHA-256.
func readStage(path string) (content []byte, ok bool) {
	checked, _ := os.ReadFile(path) // what cannot be read is made again
	if len(checked) < sha256.Size {
		return nil, false
	}
	content = checked[sha256.Size:]
	return content, sha256.Sum256(content) == [sha256.Size]byte(checked)
}

// publishStage returns the stage that all shards are to use. Where locks do not
// work, several build one, and the first to finish wins.
func publishStage(path string, content []byte) ([]byte, error) {
	scratch, done, err := output.Scratch(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer done()
	own, sum := filepath.Join(scratch, "stage"), sha256.Sum256(content)
	if err := output.WriteFile(own, append(sum[:], content...), 0o666); err != nil {
		return nil, err
	}
	if os.Link(own, path) == nil {
		return content, nil
	}
	if first, ok := readStage(path); ok {
		return first, nil
	}
	return content, os.Rename(own, path)
}
