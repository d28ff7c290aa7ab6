// Package hub finds a model's files: in a folder, in the Hugging Face cache, or
// on the hub.
//
// The cache has the layout and the locks of Python's huggingface_hub, so either
// reuses what the other fetched. A model that is complete in the cache opens
// without any request; ask for another revision to get a newer one.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Options say which files are wanted. The zero value asks for the settings,
// tokenizer and safetensors weights on the main branch.
type Options struct {
	// Revision is a branch, tag or commit.
	Revision string
	// Progress receives a bar for each large download. It may be nil.
	Progress io.Writer
	// Adapter asks for a PEFT adapter rather than a model.
	Adapter bool
	// NoWeights leaves out the weights.
	NoWeights bool
	// Pickle accepts PyTorch's pickled weights where there are no safetensors.
	Pickle bool
	// Code also fetches the repository's Python files.
	Code bool
}

// Snapshot is a local folder of a model's files.
type Snapshot struct {
	Dir string
	// Revision is the commit. It is empty for a folder outside the cache.
	Revision string
}

var (
	repositoryName = regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`)
	commitHash     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Fetch returns the folder of a model, downloading what is missing. An existing
// folder wins over a hub name with the same spelling.
func Fetch(ctx context.Context, nameOrFolder string, opts Options) (Snapshot, error) {
	if stat, err := os.Stat(nameOrFolder); err == nil {
		if !stat.IsDir() {
			return Snapshot{}, fmt.Errorf("%s is a file: give the folder that holds %s", nameOrFolder, opts.configFile())
		}
		return openFolder(nameOrFolder, opts)
	}
	name := nameOrFolder
	if !repositoryName.MatchString(name) || strings.Contains(name, "--") || strings.Contains(name, "..") {
		return Snapshot{}, fmt.Errorf("%q is neither a folder nor a hub name such as HuggingFaceTB/SmolLM2-135M-Instruct", name)
	}
	revision := cmp.Or(opts.Revision, "main")
	if !filepath.IsLocal(revision) {
		return Snapshot{}, fmt.Errorf("revision %q is not a branch, tag or commit", revision)
	}
	repo, err := newRepository(name)
	if err != nil {
		return Snapshot{}, err
	}
	if snapshot, ok := repo.cached(revision, opts); ok {
		return snapshot, nil
	}
	if offline() {
		return Snapshot{}, fmt.Errorf("%s (%s) is not complete in %s, and HF_HUB_OFFLINE is set: unset it once to download the model, or give a folder", name, revision, repo.cache)
	}
	repo.progress = opts.Progress
	snapshot, err := repo.download(ctx, revision, opts)
	if err != nil {
		return Snapshot{}, fmt.Errorf("fetching %s: %w", name, err)
	}
	return snapshot, nil
}

func openFolder(dir string, opts Options) (Snapshot, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Snapshot{}, err
	}
	if err := opts.checkFolder(dir); err != nil {
		return Snapshot{}, fmt.Errorf("%s: %w", dir, err)
	}
	snapshot := Snapshot{Dir: dir}
	if filepath.Base(filepath.Dir(dir)) == "snapshots" && commitHash.MatchString(filepath.Base(dir)) {
		snapshot.Revision = filepath.Base(dir)
	}
	if opts.Revision != "" && opts.Revision != snapshot.Revision {
		return Snapshot{}, fmt.Errorf("%s is a folder, which has no revision %q: leave the revision out, or give a hub name", dir, opts.Revision)
	}
	return snapshot, nil
}

// repository is one model's place on the hub and in the cache.
type repository struct {
	name, endpoint, token string
	cache, folder         string
	progress              io.Writer // may be nil
}

func newRepository(name string) (*repository, error) {
	userHome, _ := os.UserHomeDir() // its absence matters only without the variables
	expand := func(variable string) string {
		value := os.Getenv(variable)
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			return filepath.Join(userHome, rest)
		}
		return value
	}
	home := expand("HF_HOME")
	if xdg := expand("XDG_CACHE_HOME"); home == "" && xdg != "" {
		home = filepath.Join(xdg, "huggingface")
	} else if home == "" && userHome != "" {
		home = filepath.Join(userHome, ".cache", "huggingface")
	}
	cache := cmp.Or(expand("HF_HUB_CACHE"), expand("HUGGINGFACE_HUB_CACHE"))
	if cache == "" && home == "" {
		return nil, errors.New("no home folder to keep models in: set HF_HOME")
	}
	cache, err := filepath.Abs(cmp.Or(cache, filepath.Join(home, "hub")))
	if err != nil {
		return nil, err
	}
	token := os.Getenv("HF_TOKEN")
	if token == "" && home != "" {
		saved, _ := os.ReadFile(cmp.Or(expand("HF_TOKEN_PATH"), filepath.Join(home, "token"))) // most users have none
		token = string(saved)
	}
	return &repository{
		name:     name,
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    strings.TrimSpace(token),
		cache:    cache,
		folder:   "models--" + strings.ReplaceAll(name, "/", "--"),
	}, nil
}

func offline() bool {
	switch strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")) {
	case "1", "ON", "YES", "TRUE":
		return true
	}
	return false
}

func (r *repository) path(elem ...string) string {
	return filepath.Join(append([]string{r.cache, r.folder}, elem...)...)
}

func (r *repository) cached(revision string, opts Options) (Snapshot, bool) {
	commit := revision
	if !commitHash.MatchString(commit) {
		ref, _ := os.ReadFile(r.path("refs", revision)) // without one, the next check fails
		commit = strings.TrimSpace(string(ref))
	}
	dir := r.path("snapshots", commit)
	if !commitHash.MatchString(commit) || opts.checkFolder(dir) != nil || !opts.hasExtras(dir) {
		return Snapshot{}, false
	}
	return Snapshot{Dir: dir, Revision: commit}, true
}
