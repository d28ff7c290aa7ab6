package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"beliefscope/internal/home"
)

// Adapt gives the folder of the adapter that goes with a model, if there is one: the one
// that is named, or the one that was saved beside its weights, which Transformers loads
// too. The version changes with any byte that either is loaded from, and with nothing else.
func (s Snapshot) Adapt(ctx context.Context, adapter string, opts Options) (adapterDir, version string, err error) {
	forAdapter := Options{Adapter: true, Pickle: opts.Pickle, Progress: opts.Progress}
	own := s.HoldsAdapter()
	if adapter == "" && own {
		adapter = s.Dir
	}
	var tuned Snapshot
	if adapter != "" {
		if tuned, err = Fetch(ctx, adapter, forAdapter); err != nil {
			return "", "", err
		}
	}
	if own && tuned.Dir != s.Dir {
		return "", "", fmt.Errorf("%s holds an adapter of its own, so it cannot take %s too: move its adapter_* files to another folder", s.Dir, adapter)
	}
	if version, err = s.version(ctx, opts); err != nil || adapter == "" {
		return "", version, err
	}
	suffix, err := tuned.version(ctx, forAdapter)
	return tuned.Dir, version + "+" + suffix, err
}

// HoldsAdapter reports whether an adapter was saved beside the model's weights.
func (s Snapshot) HoldsAdapter() bool { return existsIn(s.Dir)(Options{Adapter: true}.configFile()) }

// loadedFiles lists the files in dir that decide what the model answers.
func (o Options) loadedFiles(dir string) ([]string, error) {
	patterns := append([]string{o.configFile(), "*.model", "*.tiktoken", "tekken.json", "vocab.txt"}, smallFiles...)
	if o.Code {
		patterns = append(patterns, "*.py")
	}
	var files []string
	if !o.NoWeights {
		weights, err := o.weightFile(existsIn(dir))
		if err == nil {
			files, err = shards(dir, weights)
		}
		if files = append(files, weights); err != nil {
			return nil, err
		}
	}
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// version is the commit of a snapshot whose files are still the hub's, as the names of
// the blobs that they link to prove. Otherwise it comes from their content.
func (s Snapshot) version(ctx context.Context, opts Options) (string, error) {
	files, err := opts.loadedFiles(s.Dir)
	if err != nil {
		return "", err
	}
	if s.Revision != "" {
		tags := make([]string, len(files))
		for i, file := range files {
			target, _ := os.Readlink(filepath.Join(s.Dir, file)) // what is no link has no tag
			tags[i] = filepath.Base(target)
		}
		sums, err := checksums(ctx, s.Dir, files, tags, opts.Progress)
		if err != nil || slices.Equal(sums, tags) {
			return s.Revision, err
		}
	}
	sums, err := checksums(ctx, s.Dir, files, make([]string, len(files)), opts.Progress)
	whole := sha256.Sum256(fmt.Append(nil, files, sums))
	return fmt.Sprintf("content-%x", whole[:10]), err
}

// checksums gives each file's checksum, of the same kind as its tag.
func checksums(ctx context.Context, dir string, files, tags []string, progress io.Writer) ([]string, error) {
	sums := make([]string, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		path := filepath.Join(dir, file)
		var stat unix.Stat_t
		if err := unix.Stat(path, &stat); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		b := blob{tag: tags[i], size: stat.Size}
		// Any write moves a file's change time, which no program can set back.
		stamp := sha256.Sum256(fmt.Append(nil, path, len(b.tag), stat.Ino, stat.Size, stat.Mtim, stat.Ctim))
		note, _ := home.Dir("checksums", hex.EncodeToString(stamp[:16])) // without a cache, each file is read
		if noted, _ := os.ReadFile(note); blobTag.Match(noted) {
			sums[i] = string(noted)
			continue
		}
		if b.size > 1e9 && progress != nil {
			fmt.Fprintf(progress, "checking %s (%d MB, once)\n", file, b.size/1e6)
		}
		worthNoting := b.size > 1<<20 && note != "" && time.Since(time.Unix(stat.Ctim.Unix())) > coarsestClock
		group.Go(func() (err error) {
			if sums[i], err = b.checksum(ctx, path); err == nil && worthNoting && os.MkdirAll(filepath.Dir(note), 0o777) == nil {
				_ = renameio.WriteFile(note, []byte(sums[i]), 0o666) // it only saves time
			}
			return err
		})
	}
	return sums, group.Wait()
}

// coarsestClock is how long two writes can be apart and still leave a file the same times.
var coarsestClock = 2 * time.Second

// checksum gives a file's git hash if that is what the blob's tag is, and otherwise its SHA-256.
func (b blob) checksum(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	sum := sha256.New()
	if len(b.tag) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", b.size)
	}
	if _, err = io.Copy(sum, file); ctx.Err() != nil {
		err = ctx.Err()
	}
	return hex.EncodeToString(sum.Sum(nil)), err
}
