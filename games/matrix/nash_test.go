package matrix

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func solve(t *testing.T, g Game) Solution {
	t.Helper()
	solution, err := g.Solve()
	if err != nil {
		t.Fatal(err)
	}
	return solution
}

// The answers come from reference/equilibria.py.
func TestEquilibriaAgreeWithGambit(t *testing.T) {
	file, err := os.Open("testdata/equilibria.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string][]struct{ Row, Column, Equilibria [][]float64 }
	if err := json.NewDecoder(unzipped).Decode(&cases); err != nil || len(cases["Generic"]) != 1000 || len(cases["Tied"]) != 300 {
		t.Fatalf("the reference is incomplete: %v", err)
	}
	degenerate := map[string]int{}
	for kind, list := range cases {
		for i, c := range list {
			// Gambit lists a degenerate vertex once for each of its bases.
			slices.SortFunc(c.Equilibria, slices.Compare)
			c.Equilibria = slices.CompactFunc(c.Equilibria, slices.Equal)
			solution := solve(t, Game{Row: c.Row, Column: c.Column})
			if solution.Degenerate {
				degenerate[kind]++
			} else if len(solution.Equilibria)%2 == 0 {
				t.Errorf("%s %d: a non-degenerate game has an odd number of equilibria, not %d", kind, i, len(solution.Equilibria))
			}
			missing := slices.ContainsFunc(c.Equilibria, func(want []float64) bool {
				return !slices.ContainsFunc(solution.Equilibria, func(e Equilibrium) bool {
					return floats.EqualApprox(slices.Concat(e.Row, e.Column), want, 1e-9)
				})
			})
			if missing || len(solution.Equilibria) != len(c.Equilibria) {
				t.Errorf("%s %d: got %v, want %v", kind, i, solution.Equilibria, c.Equilibria)
			}
		}
	}
	if t.Log("degenerate:", degenerate); degenerate["Generic"] > 100 || degenerate["Tied"] < 250 {
		t.Errorf("called degenerate: %v", degenerate)
	}
}

func TestTiesAmongDecimalsAreFound(t *testing.T) {
	// Against an even mix all three rows pay 0.2, though 0.1+0.3 != 0.2+0.2 in binary.
	g := Game{Row: [][]float64{{0.1, 0.3}, {0.2, 0.2}, {0.3, 0.1}}, Column: [][]float64{{1, 0}, {0.3, 0.7}, {0, 1}}}
	if solution := solve(t, g); !solution.Degenerate || len(solution.Warnings()) != 1 {
		t.Errorf("got %+v", solution)
	}
}

func filled(rows, columns int) Game {
	m := slices.Repeat([][]float64{make([]float64, columns)}, rows)
	return Game{Row: m, Column: m}
}

func TestExtremeShapes(t *testing.T) {
	// With equal payoffs the extreme equilibria are the pure profiles.
	for _, size := range [][2]int{{1, 1}, {1, 64}, {64, 2}, {10, 10}} {
		if got := len(solve(t, filled(size[0], size[1])).Equilibria); got != size[0]*size[1] {
			t.Errorf("%v: %d equilibria", size, got)
		}
	}
	for want, g := range map[string]Game{
		"no payoffs":     {},
		"11x11 game":     filled(11, 11),
		"1x65 game":      filled(1, 65),
		"same shape":     {Row: [][]float64{{1}}},
		"same length":    {Row: [][]float64{{1, 2}, {1}}, Column: filled(2, 2).Column},
		"must be finite": {Row: [][]float64{{1}}, Column: [][]float64{{math.NaN()}}},
	} {
		if _, err := g.Solve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFamilies(t *testing.T) {
	// The textbook number of pure equilibria, in the order of Families.
	pure := []int{1, 2, 2, 1, 1, 2, 2, 2, 0, 0, 1, 0, 0, 3, 1}
	rng, families := rand.New(rand.NewPCG(1, 1)), Families()
	if len(families) != len(pure) {
		t.Fatalf("%d families", len(families))
	}
	for i, family := range families {
		for range 20 {
			g := family.Sample(rng)
			for j, other := range families {
				if other.contains(g) != (i == j) && other.Name != "inspection" {
					t.Fatalf("%v of %s: contained in %s is %v", g, family.Name, other.Name, i != j)
				}
			}
			shuffled, count := g.Shuffle(rng), 0
			for _, e := range solve(t, shuffled).Equilibria {
				if floats.Max(e.Row) == 1 && floats.Max(e.Column) == 1 {
					count++
				}
			}
			if count != pure[i] || !family.contains(g) || (g.symmetric() && !shuffled.symmetric()) {
				t.Fatalf("%s: %v has %d pure equilibria, want %d", family.Name, shuffled, count, pure[i])
			}
		}
	}
}

func TestPrisonersDilemmaMeetsItsInequalities(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		g := Families()[0].Sample(rng)
		r, s, temptation, p := g.Row[0][0], g.Row[0][1], g.Row[1][0], g.Row[1][1]
		if temptation <= r || r <= p || p <= s || 2*r <= temptation+s || s < 0 || temptation > 9 {
			t.Fatal(g)
		}
	}
}

// contains reports whether a game, with its actions in the family's own order,
// has the family's pattern of equal payoffs and meets its inequalities.
func (f Family) contains(g Game) bool {
	size := len(strings.Fields(f.row))
	if rows, columns := g.Size(); g.Check() != nil || rows != size || columns != size {
		return false
	}
	var values letters
	for player, pattern := range []string{f.row, f.column} {
		for i, row := range strings.Fields(pattern) {
			for j, letter := range row {
				values[letter-'A'] = [2][][]float64{g.Row, g.Column}[player][i][j]
			}
		}
	}
	built := f.build(&values)
	return fmt.Sprint(built.Row, built.Column) == fmt.Sprint(g.Row, g.Column) && values.obey(f.chains())
}
