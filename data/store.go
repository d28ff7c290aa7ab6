package data

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"beliefscope/internal/suggest"
)

// store is an opened folder. All views of a recording share one.
type store struct {
	dir     string
	catalog catalog
	rows    []storedRow // by ascending id
	pieces  []openPiece
	hiding  []string // warnings about the name that it was opened by
}

type storedRow struct {
	id, piece int
	cells     []cell
}

// openPiece loads and verifies each file of a piece when it is first needed.
type openPiece struct {
	prompts func() (map[int]cell, error)
	states  map[string]func() (*stateFile, error)
}

func openStore(dir string) (*store, error) {
	c, err := loadCatalog(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range c.files() {
		if err := f.present(dir); err != nil {
			return nil, err
		}
	}
	if err := c.checkRowText(dir); err != nil {
		return nil, err
	}
	s := &store{dir: dir, catalog: c}
	splitter := newSplitter(c.Columns)
	for i, p := range c.Pieces {
		rows, err := loadRows(dir, p, splitter, c.Rows-len(s.rows))
		if err != nil {
			return nil, err
		}
		for j := range rows {
			rows[j].piece = i
		}
		s.rows = append(s.rows, rows...)
		s.pieces = append(s.pieces, s.lazily(p, len(rows)))
	}
	slices.SortFunc(s.rows, func(a, b storedRow) int { return cmp.Compare(a.id, b.id) })
	for i := 1; i < len(s.rows); i++ {
		if row := s.rows[i]; row.id == s.rows[i-1].id {
			return nil, c.Pieces[row.piece].Rows.damaged(dir, "row id %d is repeated", row.id)
		}
	}
	if len(s.rows) != c.Rows {
		return nil, fmt.Errorf("%s lists %d rows, but its pieces hold %d; %w", filepath.Join(dir, manifestName), c.Rows, len(s.rows), errDamaged)
	}
	return s, nil
}

func (s *store) lazily(p piece, rows int) openPiece {
	open := openPiece{
		prompts: sync.OnceValues(func() (map[int]cell, error) { return loadPrompts(s.dir, p.Prompts, rows) }),
		states:  map[string]func() (*stateFile, error){},
	}
	for _, read := range s.catalog.Reads {
		if f, ok := p.States[read.Name]; ok {
			open.states[read.Name] = sync.OnceValues(func() (*stateFile, error) {
				return openStates(s.dir, f, read, s.catalog.StateType)
			})
		}
	}
	return open
}

func loadRows(dir string, p piece, s splitter, most int) ([]storedRow, error) {
	rows, err := loadLines(dir, p.Rows, s, most)
	episode := columnIndex(s.columns, "episode")
	for i, row := range rows {
		if got, err := strconv.Atoi(string(row.cells[episode])); err != nil || got != row.id/idStride {
			return nil, p.Rows.damaged(dir, "line %d: id %d does not belong to episode %s", i+1, row.id, clip(string(row.cells[episode])))
		}
	}
	return rows, err
}

// loadLines reads a JSON Lines file in which every line has an id.
func loadLines(dir string, f file, s splitter, most int) ([]storedRow, error) {
	text, err := f.loadText(dir, most)
	if err != nil {
		return nil, err
	}
	var rows []storedRow
	idColumn := columnIndex(s.columns, "id")
	for line := range bytes.Lines(text) {
		cells, err := s.split(line)
		if err != nil {
			return nil, f.damaged(dir, "line %d: %v", len(rows)+1, err)
		}
		id, err := strconv.Atoi(string(cells[idColumn]))
		if err != nil || id < 0 {
			return nil, f.damaged(dir, "line %d has no valid id", len(rows)+1)
		}
		rows = append(rows, storedRow{id: id, cells: cells})
	}
	return rows, nil
}

func loadPrompts(dir string, f file, rows int) (map[int]cell, error) {
	if f.Name == "" {
		return nil, nil
	}
	lines, err := loadLines(dir, f, newSplitter(promptColumns), rows)
	prompts := make(map[int]cell, len(lines))
	for _, line := range lines {
		prompts[line.id] = line.cells[1]
	}
	return prompts, err
}

func (c *catalog) attachment(dir, name string) ([]byte, error) {
	f, ok := c.Attachments[name]
	if !ok {
		return nil, notFound{fmt.Errorf("%s has no attachment %q; %s", dir, name, suggest.Among(name, sortedKeys(c.Attachments)))}
	}
	return f.load(dir)
}

// episodes returns the ascending numbers of the episodes held, empty ones too.
func (s *store) episodes() []int {
	var episodes []int
	for _, row := range s.rows {
		episodes = append(episodes, row.id/idStride)
	}
	for _, p := range s.catalog.Pieces {
		episodes = append(episodes, p.Empty...)
	}
	slices.Sort(episodes)
	return slices.Compact(episodes)
}
