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
	identity, err := json.Marshal([]any{m.Experiment, m.Settings, m.Seed, m.Model})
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
	if content, err := os.ReadFile(path); err == nil && isIntact(path, content) {
		return content, nil
	}
	content, err := build()
	if err != nil {
		return nil, err
	}
	if err := output.WriteFile(path, content, 0o666); err != nil {
		return nil, err
	}
	return content, output.WriteFile(path+checksumSuffix, fmt.Appendf(nil, "%x", sha256.Sum256(content)), 0o666)
}

const checksumSuffix = ".sha256"

// isIntact checks a shared stage against its checksum or, as the first release
// wrote none, against the hash in the name of a shard's copy.
func isIntact(path string, content []byte) bool {
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	if listed, err := os.ReadFile(path + checksumSuffix); err == nil {
		return string(listed) == sum
	}
	copies, _ := fs.Glob(os.DirFS(filepath.Dir(filepath.Dir(path))), "*/attached-"+sum[:12]+"-"+filepath.Base(path))
	return len(copies) > 0
}
