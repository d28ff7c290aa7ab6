package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/games/matrix"
	"beliefscope/internal/table"
)

// Matrix holds what tuning on each game gains on each game.
type Matrix struct {
	Games []Game
	// Gain[source][target] follows the order of Games. The diagonal is not
	// transfer, and predictions leave it out.
	Gain [][]float64
}

// The sources of a recording that are not games.
const (
	// Untuned is the model as it came.
	Untuned = "untuned"
	// Control is tuned on shuffled labels: it learns the answer format alone.
	Control = "shuffled labels"
)

// Scores holds a recording's performance by source, target and instance.
type Scores struct {
	name string
	of   map[[2]string]map[int]float64
}

// Measure reads a recording of the "transfer" experiment.
func Measure(rec *data.Recording) (Scores, error) {
	sources, errSource := rec.Strings("source")
	targets, errTarget := rec.Strings("target")
	instances, errInstance := rec.Floats("instance")
	performance, errPerformance := rec.Floats("performance")
	s := Scores{name: rec.Name, of: map[[2]string]map[int]float64{}}
	if err := errors.Join(errSource, errTarget, errInstance, errPerformance); err != nil {
		return s, err
	}
	for row, value := range performance {
		pair := [2]string{sources[row], targets[row]}
		if s.of[pair] == nil {
			s.of[pair] = map[int]float64{}
		}
		if !math.IsNaN(value) {
			s.of[pair][int(instances[row])] = value
		}
	}
	return s, nil
}

// Gain is how much better the source's adapter plays the target than the
// baseline does, Untuned or Control. The interval resamples instances.
func (s Scores) Gain(source, baseline, target string) (stats.Estimate, error) {
	ours, theirs := s.of[[2]string{source, target}], s.of[[2]string{baseline, target}]
	var gains []float64
	var instances []int
	for _, instance := range slices.Sorted(maps.Keys(ours)) {
		if other, ok := theirs[instance]; ok {
			gains, instances = append(gains, ours[instance]-other), append(instances, instance)
		}
	}
	if gains == nil {
		return stats.Estimate{}, fmt.Errorf("%s has no scores on %s for both %q and %q: run its record command to the end", s.name, target, source, baseline)
	}
	return stats.Mean(gains, instances)
}

// Matrix gives the gains over the control, among the families that were tuned on.
func (s Scores) Matrix() (Matrix, error) {
	m := Matrix{Games: slices.DeleteFunc(Families(), func(g Game) bool { return s.of[[2]string{g.Name, g.Name}] == nil })}
	var failure error
	m.Gain = grid(len(m.Games), len(m.Games), func(i, j int) float64 {
		gain, err := s.Gain(m.Games[i].Name, Control, m.Games[j].Name)
		failure = cmp.Or(failure, err)
		return gain.Value
	})
	return m, failure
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
			if i != j && !finite(m.Gain[i][j]) {
				return Matrix{}, fmt.Errorf("%s, line %d: the column %s holds an empty cell or text: give a number for every pair of different games", path, t.Lines[i], g.Name)
			}
		}
	}
	return m, nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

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
