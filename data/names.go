package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/home"
	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
)

const (
	ownFolder = "recordings"
	// savedList is the file, in a lab's folder, with a line for each recording
	// that its notebooks have saved outside ownFolder.
	savedList = ".beliefscope-recordings"
)

// locate returns the folder that a name or a path stands for, and those of the
// same name that it hides.
func locate(name string) (dir string, hidden []string, err error) {
	if filepath.Base(name) == manifestName {
		name = filepath.Dir(name)
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok { // no shell expands it in a cell
		if home, err := os.UserHomeDir(); err == nil {
			name = filepath.Join(home, rest)
		}
	}
	var dirs []string
	switch base := filepath.Base(name); {
	case name == base:
		if dirs = named(name, searchPath()); isRecording(name) || holdsPieces(name) {
			dirs = append([]string{name}, dirs...)
		}
	case filepath.Dir(name) == ownFolder && os.Getenv(home.LabVariable) != "" && !exists(name):
		// Each notebook runs in its own folder, and this path may be another's.
		dirs = slices.DeleteFunc(named(base, searchPath()), isShipped)
	}
	if len(dirs) == 0 {
		dirs = []string{name}
	}
	switch dir, hidden = dirs[0], hiddenBy(dirs); {
	case name != "" && isRecording(dir):
		return dir, hidden, nil
	case exists(dir):
		return "", nil, notARecording(dir, hidden)
	}
	entries, _ := List()
	names := list.Map(entries, func(e Entry) string { return e.Name })
	if len(names) == 0 {
		return "", nil, notFound{fmt.Errorf("no recording %q, and none in $%s, ./recordings or data/recordings; make one with `beliefscope record` or `beliefscope import`", name, home.DataVariable)}
	}
	return "", nil, notFound{fmt.Errorf("no recording %q; %s", name, suggest.Among(filepath.Base(name), names))}
}

func notARecording(path string, hidden []string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return notFound{fmt.Errorf("%s is a file, and a recording is a folder; `beliefscope import` makes one from a table", path)}
	}
	message := fmt.Sprintf("%s is missing, so %s is not a recording", filepath.Join(path, manifestName), path)
	if len(hidden) > 0 {
		message += "; restore that file, or rename the folder to open " + describe(hidden[0])
	}
	return notFound{errors.New(message)}
}

func isRecording(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, manifestName))
	return err == nil || errors.Is(err, fs.ErrPermission) // opening it will say what is wrong
}

// holdsPieces reports whether dir is, or was, a recording with rows.
func holdsPieces(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return pieceName.MatchString(e.Name()) })
}

// A place is a recording, or a folder that may hold recordings or be one.
type place struct {
	dir    string
	single bool
}

// named returns the folders that answer to a name, in order. They need not be
// recordings: a broken one must not let the next take its place.
func named(name string, places []place) []string {
	var dirs []string
	for _, p := range places {
		child := filepath.Join(p.dir, name)
		if info, err := os.Stat(child); !p.single && name != "." && name != ".." && exists(child) && (err != nil || info.IsDir()) {
			dirs = append(dirs, child)
		}
		if baseName(p.dir) == name && (isRecording(p.dir) || holdsPieces(p.dir)) {
			dirs = append(dirs, p.dir)
		}
	}
	return dirs
}

// hiddenBy returns the recordings after the first folder, leaving out copies.
func hiddenBy(dirs []string) (hidden []string) {
	var seen [][]byte
	for i := 0; i < len(dirs) && len(dirs) > 1; i++ {
		text, err := readManifest(dirs[i])
		if i > 0 && err == nil && !slices.ContainsFunc(seen, func(other []byte) bool { return bytes.Equal(other, text) }) {
			hidden = append(hidden, dirs[i])
		}
		seen = append(seen, text)
	}
	return hidden
}

// hiding says that a name stands for dir, and not for the hidden folders.
func hiding(dir string, hidden []string) (warnings []string) {
	for _, other := range hidden {
		warnings = append(warnings, fmt.Sprintf("%s stands for %s, which hides %s; rename it to use both", baseName(dir), dir, describe(other)))
	}
	return warnings
}

func describe(dir string) string {
	if isShipped(dir) {
		return "the shipped recording of that name"
	}
	return dir
}

// isShipped reports whether a recording is in data/recordings of a source tree.
func isShipped(dir string) bool {
	tree, ok := strings.CutSuffix(filepath.Dir(absolute(dir)), filepath.Join("data", ownFolder))
	return ok && exists(filepath.Join(tree, "go.mod")) && exists(filepath.Join(tree, "data", "doc.go"))
}

// searchPath returns the places in which names are looked up, in order. The
// shipped recordings come last, wherever the variable lists them.
func searchPath() []place {
	lab := absolute(cmp.Or(os.Getenv(home.LabVariable), "."))
	var places, shipped []place
	for _, dir := range filepath.SplitList(os.Getenv(home.DataVariable)) {
		switch {
		case isShipped(filepath.Join(dir, "any")):
			shipped = append(shipped, place{dir: dir})
		case dir != "" && (os.Getenv(home.LabVariable) == "" || dir != filepath.Join(lab, ownFolder)):
			places = append(places, place{dir: dir})
		}
	}
	places = append(places, place{dir: ownFolder}, place{dir: filepath.Join(lab, ownFolder)})
	for _, dir := range slices.Backward(savedIn(lab)) {
		places = append(places, place{filepath.Join(lab, dir), true})
	}
	places = append(places, shipped...)
	for dir := absolute("."); ; dir = filepath.Dir(dir) {
		if above := filepath.Join(dir, "data", ownFolder); exists(above) {
			if isShipped(filepath.Join(above, "any")) {
				return append(places, place{dir: above})
			}
			return slices.Insert(places, len(places)-len(shipped), place{dir: above})
		}
		if dir == filepath.Dir(dir) {
			return places
		}
	}
}

func savedIn(lab string) []string {
	text, _ := os.ReadFile(filepath.Join(lab, savedList))
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return !filepath.IsLocal(line) })
}

// announce lets every notebook of the running lab find a recording by its name,
// if that is inside the lab's folder.
func announce(dir string) error {
	lab := os.Getenv(home.LabVariable)
	if lab == "" {
		return nil
	}
	path, err := filepath.Rel(resolved(lab), filepath.Join(resolved(filepath.Dir(absolute(dir))), baseName(dir)))
	private := strings.HasPrefix(path, ".") || strings.Contains(path, "/.") || home.Holds(absolute(dir))
	if err != nil || private || filepath.Dir(path) == ownFolder || slices.Contains(savedIn(lab), path) {
		return nil
	}
	list, err := os.OpenFile(filepath.Join(lab, savedList), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = fmt.Fprintln(list, path)
		err = cmp.Or(err, list.Close())
	}
	if err != nil {
		return fmt.Errorf("%s is saved, but other notebooks cannot be told its name: %w", dir, err)
	}
	return nil
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return absolute(path)
}

func baseName(dir string) string { return filepath.Base(absolute(dir)) }
