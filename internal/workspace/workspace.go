// Package workspace finds the sources, notebooks and recordings that cells need.
//
// Inside a checkout they are the checkout. Anywhere else they are a copy of the
// files embedded in the program, kept in the cache folder under a name that
// changes with their content, and the notebooks are laid out in the user's folder.
package workspace

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
)

// Embedded holds the program's own source tree. Package main sets it.
var Embedded fs.FS

// Workspace is a source tree of Beliefscope.
type Workspace struct {
	// Module is the folder that holds go.mod.
	Module string
	// Checkout is false for the copy in the cache folder.
	Checkout bool
}

// Notebooks returns the folder of the shipped notebooks.
func (w Workspace) Notebooks() string { return filepath.Join(w.Module, "notebooks") }

// Lab returns the folder whose notebooks share their recordings: that of the lab
// that this process runs in, or else the checkout or the current folder.
func (w Workspace) Lab() string {
	if w.Checkout {
		return cmp.Or(os.Getenv(home.LabVariable), w.Module)
	}
	dir, _ := os.Getwd()
	return cmp.Or(os.Getenv(home.LabVariable), dir)
}

// DataPath returns a value for [home.DataVariable]: the user's folders, ./recordings,
// and last the shipped recordings. They are absolute, as each notebook runs in its own folder.
func (w Workspace) DataPath() string {
	var dirs []string
	for _, dir := range append(filepath.SplitList(os.Getenv(home.DataVariable)), "recordings", filepath.Join(w.Module, "data", "recordings")) {
		if abs, err := filepath.Abs(dir); err == nil && dir != "" && !slices.Contains(dirs, abs) {
			dirs = append(dirs, abs)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

var ourModule = regexp.MustCompile(`(?m)^module beliefscope\s*$`)

// Find returns the checkout around the current folder, or else the embedded
// tree, unpacking whatever is missing of it.
func Find() (Workspace, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Workspace{}, err
	}
	for ; ; dir = filepath.Dir(dir) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && ourModule.Match(mod) {
			return Workspace{Module: dir, Checkout: true}, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if Embedded == nil {
		return Workspace{}, errors.New("the current folder is not inside a checkout of Beliefscope")
	}
	module, err := unpack(Embedded)
	if err != nil {
		return Workspace{}, fmt.Errorf("unpack the sources and recordings: %w: set %s to a folder you can write to", err, home.Variable)
	}
	return Workspace{Module: module}, nil
}

// unpack needs no lock or marker: files appear whole, and every call replaces
// those that are missing or cut short.
func unpack(tree fs.FS) (string, error) {
	files, version, err := survey(tree)
	if err != nil {
		return "", err
	}
	dir, err := home.Dir("workspaces", version)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(files, func(_ string, f unpacked) bool {
		info, err := os.Stat(filepath.Join(dir, f.name))
		return err == nil && info.Size() == f.size
	})
	if len(files) == 0 {
		return dir, nil
	}
	scratch, done, err := output.Scratch(dir)
	if err != nil {
		return "", err
	}
	defer done()
	var group errgroup.Group
	group.SetLimit(64) // each file waits for the disk, and they can wait together
	for name, f := range files {
		group.Go(func() error {
			target := filepath.Join(dir, f.name)
			content, err := fs.ReadFile(tree, name)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
				return err
			}
			_, content = installed(name, content)
			return renameio.WriteFile(target, content, 0o644, renameio.WithTempDir(scratch))
		})
	}
	return dir, group.Wait()
}

// unpacked is an embedded file as [installed] makes it.
type unpacked struct {
	name string
	size int64
}

// survey returns each file that is no test, and a digest of them all.
func survey(tree fs.FS) (files map[string]unpacked, version string, err error) {
	files = map[string]unpacked{}
	digest := sha256.New()
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files[name] = unpacked{name, info.Size()}
		fmt.Fprintln(digest, name, info.Size())
		// A recording's manifest holds the checksums of its large files.
		if strings.HasPrefix(name, "data/recordings/") && path.Base(name) != "manifest.json" {
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		target, content := installed(name, content)
		files[name] = unpacked{target, int64(len(content))}
		digest.Write(content)
		return err
	})
	return files, fmt.Sprintf("%x", digest.Sum(nil)[:6]), err
}
