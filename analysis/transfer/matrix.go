package transfer

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"beliefscope/games/matrix"
	"beliefscope/internal/list"
	"beliefscope/internal/table"
)

// Matrix holds what tuning on each game gains on each game.
type Matrix struct {
	Games []Game
	// Gain[source][target] follows the order of Games. The diagonal is not
	// transfer, and predictions leave it out.
	Gain [][]float64
}

// maxGames bounds a matrix, since prediction takes time of its fifth power.
const maxGames = 30

// LoadMatrix reads a square table of gains, with a row for each source and a
// column for each target. A column of text names the sources and the header the
// targets: a family, or an .nfg file beside the table. The diagonal may be empty.
func LoadMatrix(path string) (Matrix, error) {
	f, err := os.Open(path)
	if err != nil {
		return Matrix{}, err
	}
	defer f.Close()
	t, err := table.Read(path, f, table.Options{})
	if err != nil {
		return Matrix{}, fmt.Errorf("%s: %w", path, err)
	}
	columns := slices.DeleteFunc(t.Columns, func(c table.Column) bool {
		return !slices.ContainsFunc(c.Values, func(value any) bool { return value != nil })
	})
	first := slices.IndexFunc(columns, func(c table.Column) bool {
		name, text := c.Values[0].(string)
		return text && strings.ContainsFunc(name, unicode.IsLetter)
	})
	if first < 0 {
		return Matrix{}, fmt.Errorf("%s has no column of names: start each row with the game that was tuned on", path)
	}
	sources := columns[first]
	targets := slices.Delete(columns, first, first+1)
	if n := len(t.Lines); n != len(targets) || n > maxGames {
		return Matrix{}, fmt.Errorf("%s has %d rows and %d columns of gains: give as many of each, at most %d, beside one column of names", path, n, len(targets), maxGames)
	}
	var m Matrix
	families := Families()
	for row, name := range sources.Values {
		g, err := named(fmt.Sprint(name), families, filepath.Dir(path))
		if err == nil && slices.ContainsFunc(m.Games, func(other Game) bool { return other.Name == g.Name }) {
			err = fmt.Errorf("%s has two rows: keep one", g.Name)
		}
		if err != nil {
			return Matrix{}, fmt.Errorf("%s, line %d: %w", path, t.Lines[row], err)
		}
		m.Games = append(m.Games, g)
	}
	m.Gain = grid(len(targets), len(targets), func(int, int) float64 { return math.NaN() })
	for j, g := range m.Games {
		c := slices.IndexFunc(targets, func(c table.Column) bool { return plain(c.Name) == plain(g.Name) })
		if c < 0 {
			return Matrix{}, fmt.Errorf("%s has a row for %s but no column: name the same games in both", path, g.Name)
		}
		for i, value := range targets[c].Values {
			switch value := value.(type) {
			case int:
				m.Gain[i][j] = float64(value)
			case float64:
				m.Gain[i][j] = value
			}
			if i != j && !list.Finite(m.Gain[i][j]) {
				return Matrix{}, fmt.Errorf("%s, line %d: the column %s holds an empty cell or text: give a number for every pair of different games", path, t.Lines[i], g.Name)
			}
		}
	}
	return m, nil
}

func plain(name string) string {
	return strings.NewReplacer(" ", "-", "_", "-", "'", "", "’", "").Replace(strings.ToLower(strings.TrimSpace(name)))
}

func named(name string, families []Game, dir string) (Game, error) {
	if strings.HasSuffix(plain(name), ".nfg") {
		g, err := matrix.LoadNFG(filepath.Join(dir, name))
		return Game{name, []matrix.Game{g}}, err
	}
	var names []string
	for _, f := range families {
		if f.Name == plain(name) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Game{}, fmt.Errorf("%q is neither an .nfg file nor a family: choose from %s", name, strings.Join(names, ", "))
}
