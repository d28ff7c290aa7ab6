package main

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// listingDir is inside GoNB's folder, and lasts as long as the kernel. Its first letter hides it from "./...".
const listingDir = "_imports"

// A listing is what the go command said of the packages that cells have imported so far.
type listing struct {
	// Roots were asked for, and Exports holds the compiled file of each package that they need.
	Roots   []string
	Exports map[string]string
	// Config is the compiler's -importcfg. The linker's has Modules too.
	Config, Modules   string
	Language, GODEBUG string

	// It holds while these are unchanged: Go's variables, and every file that a user may edit.
	Settings []string
	Files    map[string]stamp
}

// A stamp is zero for a file that does not exist.
type stamp struct{ Modified, Size int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

func settings() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return !strings.HasPrefix(v, "GO") && !strings.HasPrefix(v, "CGO_") || strings.HasPrefix(v, "GONB_")
	})
}

func (l listing) holds() bool {
	for path, then := range l.Files {
		if stampOf(path) != then {
			return false
		}
	}
	return slices.Equal(l.Settings, settings())
}

// listingFor returns the saved listing if it holds and has every import, and otherwise a new one.
func listingFor(realGo, dir string, imports []string) (listing, error) {
	file := filepath.Join(dir, listingDir, "listing.gob")
	var saved listing
	if text, err := os.ReadFile(file); err == nil && gob.NewDecoder(bytes.NewReader(text)).Decode(&saved) == nil && saved.holds() {
		// The go command drops a compiled file that it has not used for days.
		lost := slices.ContainsFunc(slices.Collect(maps.Values(saved.Exports)), func(path string) bool { return stampOf(path) == stamp{} })
		if !lost && !slices.ContainsFunc(imports, func(path string) bool { return saved.Exports[path] == "" && path != "unsafe" }) {
			return saved, nil
		}
		imports = append(imports, saved.Roots...)
	}
	// A file's time may be coarse, so one as new as this could have changed unseen while it was compiled.
	settled := time.Now().Add(-time.Second).UnixNano()
	l, err := list(realGo, dir, slices.Compact(slices.Sorted(slices.Values(imports))))
	// GoNB's own files are always new at first, but nothing writes them during a build.
	unsettled := func(path string) bool { return l.Files[path].Modified > settled && filepath.Dir(path) != dir }
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(l.Files)), unsettled) {
		return l, err
	}
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(l); err != nil {
		return l, err
	}
	return l, os.WriteFile(file, b.Bytes(), 0o600)
}

// listed is one package, as "go list -json" gives it.
type listed struct {
	ImportPath, Name, Dir, Export, DefaultGODEBUG string
	EmbedFiles                                    []string
	Module                                        *module
}

type module struct {
	Path, Version, GoMod, GoVersion string
	Replace                         *module
}

// editable reports whether a package lies outside Go's own tree and the module cache.
func (p listed) editable() bool {
	return p.Module != nil && (p.Module.Version == "" || p.Module.Replace != nil && p.Module.Replace.Version == "")
}

// files lists what the package is made from. A folder's time tells of a file that comes or goes.
func (p listed) files() []string {
	paths := []string{p.Dir, p.Module.GoMod}
	entries, _ := os.ReadDir(p.Dir) // the go command has just read it
	for _, entry := range entries {
		paths = append(paths, filepath.Join(p.Dir, entry.Name()))
	}
	for _, name := range p.EmbedFiles {
		for ; name != "."; name = filepath.Dir(name) {
			paths = append(paths, filepath.Join(p.Dir, name))
		}
	}
	return paths
}

// list has the go command compile a program that only imports roots.
func list(realGo, dir string, roots []string) (listing, error) {
	l := listing{Roots: roots, Exports: map[string]string{}, Settings: settings(), Files: map[string]stamp{}}
	program := "package main\n\n"
	for _, path := range roots {
		program += fmt.Sprintf("import _ %q\n", path)
	}
	source := filepath.Join(dir, listingDir, "main.go")
	if err := errors.Join(os.MkdirAll(filepath.Dir(source), 0o700), os.WriteFile(source, []byte(program+"\nfunc main() {}\n"), 0o600)); err != nil {
		return l, err
	}
	args := []string{"list", "-deps", "-export", "-json=ImportPath,Name,Dir,Export,DefaultGODEBUG,EmbedFiles,Module", "./" + listingDir}
	if slices.ContainsFunc(roots, func(path string) bool { return strings.HasPrefix(path, "beliefscope/") }) {
		// With these too, a later cell seldom has to ask again.
		args = append(args, strings.Fields(os.Getenv("BELIEFSCOPE_IMPORTS"))...)
	}
	cmd := exec.Command(realGo, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		return l, err
	}
	watched := []string{filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum"), filepath.Join(dir, "go.work")}
	var config strings.Builder
	var info debug.BuildInfo
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return l, err
		}
		if p.Name == "main" && p.Module != nil {
			l.Language, l.GODEBUG = strings.TrimPrefix(version.Lang("go"+p.Module.GoVersion), "go"), p.DefaultGODEBUG
			info.Path, info.Main = p.Module.Path, debug.Module{Path: p.Module.Path, Version: "(devel)"}
			continue
		}
		if p.Export != "" {
			l.Exports[p.ImportPath] = p.Export
			fmt.Fprintf(&config, "packagefile %s=%s\n", p.ImportPath, p.Export)
		}
		if p.editable() {
			watched = append(watched, p.files()...)
		}
		if m := p.Module; m != nil && !slices.ContainsFunc(info.Deps, func(dep *debug.Module) bool { return dep.Path == m.Path }) {
			info.Deps = append(info.Deps, &debug.Module{Path: m.Path, Version: m.Version})
		}
	}
	for _, path := range watched {
		l.Files[path] = stampOf(path)
	}
	// The fit cache reads libraries' versions with debug.ReadBuildInfo, which skips 16 bytes at each end.
	slices.SortFunc(info.Deps, func(a, b *debug.Module) int { return strings.Compare(a.Path, b.Path) })
	edge := strings.Repeat("\n", 16)
	l.Config, l.Modules = config.String(), fmt.Sprintf("modinfo %q\n", edge+info.String()+edge)
	return l, nil
}
