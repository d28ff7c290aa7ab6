package figures

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/cache"
)

// A source is a recording among the inputs, which is opened if a figure wants it.
type source struct {
	name     string
	manifest data.Manifest
	open     func() (*data.Recording, error)
	found    bool // in a folder, and not handed over
	// key changes with all that a figure can learn from the recording.
	key func() cache.Key
}

func newEvaluation(in Inputs, f Figure) (*evaluation, error) {
	e := &evaluation{inputs: in, figure: f}
	for _, rec := range in.Recordings {
		if rec != nil {
			m := rec.Manifest
			m.Columns = rec.Columns() // a view may have more
			open := func() (*data.Recording, error) { return rec, nil }
			e.sources = append(e.sources, source{rec.Name, m, open, false, func() cache.Key { return keyOfOpened(rec) }})
		}
	}
	if len(in.Dirs) == 0 && len(in.Recordings) > 0 {
		return e, nil
	}
	entries, err := data.List(in.dirs()...)
	for _, first := range entries {
		// Unless it is asked for, a planted agent or a trained player neither shows nor hides a model.
		all := append([]data.Entry{first}, first.Hides...)
		i := slices.IndexFunc(all, func(entry data.Entry) bool {
			return len(in.Dirs) > 0 || entry.Manifest.Kind() != schema.Planted && !entry.Manifest.Model.Player
		})
		if i < 0 {
			continue
		}
		entry := all[i]
		if entry.Err != nil {
			e.warn("%s is left out: %v", entry.Name, entry.Err)
			e.unreadable = append(e.unreadable, entry.Err)
			continue
		}
		open := sync.OnceValues(func() (*data.Recording, error) {
			if e.pass(entry.Warnings()); i > 0 {
				e.warn("%s is a planted agent's or a trained player's, so the figure shows the %s that it hides; name its folder to draw it", first.Dir, entry.Name)
			}
			return data.Open(entry.Dir)
		})
		e.sources = append(e.sources, source{entry.Name, entry.Manifest, open, true, func() cache.Key { return keyOfFolder(entry, first.Dir) }})
	}
	return e, err
}

// dirs gives Dirs with a leading ~ expanded, which no shell does in a cell.
func (in Inputs) dirs() []string {
	dirs := slices.Clone(in.Dirs)
	for i, dir := range dirs {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dirs[i] = filepath.Join(home, dir[2:])
		}
	}
	return dirs
}
