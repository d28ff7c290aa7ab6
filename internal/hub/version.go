package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A large file is identified by this many evenly spaced samples of this size,
// so that opening a checkpoint of many gigabytes does not read it twice.
const (
	samples    = 256
	sampleSize = 1024
)

// Version identifies the weights, with those of an adapter if one is named: by
// commit where there is one, and otherwise by content. It tells a recording
// that the checkpoint in a folder has been replaced.
func (s Snapshot) Version(ctx context.Context, adapter string, opts Options) (string, error) {
	version, err := s.version()
	if err != nil || adapter == "" {
		return version, err
	}
	tuned, err := Fetch(ctx, adapter, Options{Adapter: true, Pickle: opts.Pickle, Progress: opts.Progress})
	if err != nil {
		return "", err
	}
	suffix, err := tuned.version()
	return version + "+" + suffix, err
}

func (s Snapshot) version() (string, error) {
	if s.Revision != "" {
		return s.Revision, nil
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasSuffix(name, ".safetensors") || strings.HasSuffix(name, "config.json") || strings.Contains(name, "_model") {
			if err := sampleFile(hash, filepath.Join(s.Dir, name)); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("content-%x", hash.Sum(nil)[:10]), nil
}

func sampleFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil || stat.IsDir() {
		return err
	}
	fmt.Fprintln(w, filepath.Base(path), stat.Size())
	for at := int64(0); at < stat.Size(); at += max(sampleSize, stat.Size()/samples) {
		if _, err := io.Copy(w, io.NewSectionReader(f, at, sampleSize)); err != nil {
			return err
		}
	}
	return nil
}
