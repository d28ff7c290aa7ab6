package transfer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/games/matrix"
)

// Embedding describes a game by a few numbers, from the row player's side.
type Embedding struct {
	Name string
	// Axes names the numbers.
	Axes []string
	// Of gives them for a valid game. Nil means the game's identity: an indicator
	// for each game of a matrix.
	Of func(matrix.Game) ([]float64, error)
}

// The embeddings that the paper compares.
var (
	// ENTSW is the entropy of the selected equilibrium over log(actions), and the
	// share of pairs of opponent actions with different best responses.
	ENTSW = Embedding{"ENT-SW", []string{"equilibrium entropy", "best-response switching"}, entSW}
	// Payoffs is the payoffs R, S, T and P, scaled to run from 0 to 1.
	Payoffs = Embedding{"payoffs", []string{"R", "S", "T", "P"}, rstp}
	// Energies is the potential and harmonic parts' shares of the game's energy.
	Energies = Embedding{"energies", []string{"potential", "harmonic"}, energies}
	// Responses is the shares of outcomes that are sinks, sources, and on a
	// cycle, in the graph of better responses.
	Responses = Embedding{"response graph", []string{"sinks", "sources", "on a cycle"}, responses}
	// Identity knows only which game is which.
	Identity = Embedding{Name: "identity"}
)

// Embeddings lists them all.
func Embeddings() []Embedding { return []Embedding{ENTSW, Payoffs, Energies, Responses, Identity} }

// Game is a row of a transfer matrix: one game, or a sample of a family.
type Game struct {
	Name      string
	Instances []matrix.Game
}

// Actions counts the row player's actions in the first instance.
func (g Game) Actions() int {
	if len(g.Instances) == 0 {
		return 0
	}
	return len(g.Instances[0].Row)
}

// Families returns a fixed sample of each of the 15 families.
func Families() []Game {
	const instances = 64
	var all []Game
	for i, f := range matrix.Families() {
		g, rng := Game{Name: f.Name}, rand.New(rand.NewPCG(uint64(i), 0))
		for range instances {
			g.Instances = append(g.Instances, f.Sample(rng))
		}
		all = append(all, g)
	}
	return all
}

// Points places each game at the mean of its instances.
func (e Embedding) Points(games []Game) ([][]float64, error) {
	points := make([][]float64, len(games))
	for i, g := range games {
		if e.Of == nil {
			points[i] = make([]float64, len(games))
			points[i][i] = 1
			continue
		}
		points[i] = make([]float64, len(e.Axes))
		for _, instance := range g.Instances {
			if err := instance.Check(); err != nil {
				return nil, fmt.Errorf("%s: %w", g.Name, err)
			}
			point, err := e.Of(instance)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", g.Name, err)
			}
			if len(point) != len(e.Axes) {
				return nil, fmt.Errorf("the embedding %s gives %d numbers for %d axes: name an axis for each", e.Name, len(point), len(e.Axes))
			}
			floats.AddScaled(points[i], 1/float64(len(g.Instances)), point)
		}
	}
	return points, nil
}

func entSW(g matrix.Game) ([]float64, error) {
	strategy, err := g.Selected()
	if err != nil {
		return nil, err
	}
	rows, columns := g.Size()
	var entropy, switches float64
	if rows > 1 {
		entropy = stat.Entropy(strategy) / math.Log(float64(rows))
	}
	for j := range columns {
		for k := range j {
			if !slices.Equal(bestResponses(g, j), bestResponses(g, k)) {
				switches += 2 / float64(columns*(columns-1))
			}
		}
	}
	return []float64{entropy, switches}, nil
}

// bestResponses lists the row player's best actions against a column.
func bestResponses(g matrix.Game, j int) (best []int) {
	for i, row := range g.Row {
		switch {
		case best == nil || row[j] > g.Row[best[0]][j]:
			best = []int{i}
		case row[j] == g.Row[best[0]][j]:
			best = append(best, i)
		}
	}
	return best
}

// rstp takes R at the outcome with the highest sum of scaled payoffs, and the
// others where one player, or both, take their best alternative to it. Ties
// for that outcome are averaged.
func rstp(g matrix.Game) ([]float64, error) {
	own, theirs := scaled(g.Row), scaled(g.Column)
	rows, columns := g.Size()
	var sum []float64
	most, ties := -1.0, 0.0
	for i := range rows {
		for j := range columns {
			joint := own[i][j] + theirs[i][j]
			if joint > most+1e-9 {
				most, ties, sum = joint, 0, make([]float64, 4)
			}
			if joint > most-1e-9 {
				d := alternative(rows, i, func(k int) float64 { return own[k][j] })
				e := alternative(columns, j, func(k int) float64 { return theirs[i][k] })
				floats.Add(sum, []float64{own[i][j], own[i][e], own[d][j], own[d][e]})
				ties++
			}
		}
	}
	floats.Scale(1/ties, sum)
	return sum, nil
}

// alternative is the best of n actions other than taken, if there is another.
func alternative(n, taken int, payoff func(int) float64) int {
	best := taken
	for k := range n {
		if k != taken && (best == taken || payoff(k) > payoff(best)) {
			best = k
		}
	}
	return best
}

func scaled(payoffs [][]float64) [][]float64 {
	all := slices.Concat(payoffs...)
	low, span := floats.Min(all), floats.Max(all)-floats.Min(all)
	return grid(len(payoffs), len(payoffs[0]), func(i, j int) float64 {
		if span == 0 {
			return 0
		}
		return (payoffs[i][j] - low) / span
	})
}

func grid(rows, columns int, at func(i, j int) float64) [][]float64 {
	cells := make([][]float64, rows)
	for i := range cells {
		for j := range columns {
			cells[i] = append(cells[i], at(i, j))
		}
	}
	return cells
}
