package transfer

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"beliefscope/games/matrix"
)

// Decompose splits a game into the three parts of Candogan, Menache, Ozdaglar
// and Parrilo, which sum back to it: one where the players' incentives follow a
// common potential, one where they only go round in circles, and one that no
// player's own choice affects.
func Decompose(g matrix.Game) (potential, harmonic, nonstrategic matrix.Game, err error) {
	if err := g.Check(); err != nil {
		return potential, harmonic, nonstrategic, err
	}
	rows, columns := g.Size()
	m, n := float64(rows), float64(columns)
	row, column := analyse(g.Row), analyse(g.Column)
	// The potential's interaction term is the players' own, weighted by their
	// numbers of actions.
	shared := func(i, j int) float64 { return (m*row.interaction(i, j) + n*column.interaction(i, j)) / (m + n) }
	game := func(first, second func(i, j int) float64) matrix.Game {
		return matrix.Game{Row: grid(rows, columns, first), Column: grid(rows, columns, second), Players: g.Players, Actions: g.Actions}
	}
	potential = game(
		func(i, j int) float64 { return row.byRow[i] - row.mean + shared(i, j) },
		func(i, j int) float64 { return column.byColumn[j] - column.mean + shared(i, j) })
	harmonic = game(
		func(i, j int) float64 { return row.interaction(i, j) - shared(i, j) },
		func(i, j int) float64 { return column.interaction(i, j) - shared(i, j) })
	nonstrategic = game(
		func(_, j int) float64 { return row.byColumn[j] },
		func(i, _ int) float64 { return column.byRow[i] })
	return potential, harmonic, nonstrategic, nil
}

// means holds one player's payoffs with their means.
type means struct {
	payoffs         [][]float64
	byRow, byColumn []float64
	mean            float64
}

func analyse(payoffs [][]float64) means {
	m := means{payoffs: payoffs, byColumn: make([]float64, len(payoffs[0]))}
	for _, row := range payoffs {
		m.byRow = append(m.byRow, floats.Sum(row)/float64(len(row)))
		floats.AddScaled(m.byColumn, 1/float64(len(payoffs)), row)
	}
	m.mean = floats.Sum(m.byRow) / float64(len(payoffs))
	return m
}

func (m means) interaction(i, j int) float64 {
	return m.payoffs[i][j] - m.byRow[i] - m.byColumn[j] + m.mean
}

// energies leaves out the payoffs' overall level, which is no part of the game.
func energies(g matrix.Game) ([]float64, error) {
	potential, harmonic, nonstrategic, err := Decompose(g)
	if err != nil {
		return nil, err
	}
	shares := []float64{energy(potential), energy(harmonic)}
	if total := floats.Sum(shares) + energy(nonstrategic); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares, nil
}

// energy is the squared norm under which the three parts are orthogonal.
func energy(g matrix.Game) float64 {
	squares := func(payoffs [][]float64) float64 {
		all := slices.Concat(payoffs...)
		floats.AddConst(-floats.Sum(all)/float64(len(all)), all)
		return floats.Dot(all, all)
	}
	rows, columns := g.Size()
	return float64(rows)*squares(g.Row) + float64(columns)*squares(g.Column)
}

func responses(g matrix.Game) ([]float64, error) {
	rows, columns := g.Size()
	graph := simple.NewDirectedGraph()
	node := func(i, j int) simple.Node { return simple.Node(i*columns + j) }
	for id := range rows * columns {
		graph.AddNode(simple.Node(id))
	}
	for i := range rows {
		for j := range columns {
			for k := range rows {
				if g.Row[k][j] > g.Row[i][j] {
					graph.SetEdge(graph.NewEdge(node(i, j), node(k, j)))
				}
			}
			for k := range columns {
				if g.Column[i][k] > g.Column[i][j] {
					graph.SetEdge(graph.NewEdge(node(i, j), node(i, k)))
				}
			}
		}
	}
	counts := make([]float64, 3)
	for _, component := range topo.TarjanSCC(graph) {
		if len(component) > 1 {
			counts[2] += float64(len(component))
			continue
		}
		if graph.From(component[0].ID()).Len() == 0 {
			counts[0]++
		}
		if graph.To(component[0].ID()).Len() == 0 {
			counts[1]++
		}
	}
	floats.Scale(1/float64(rows*columns), counts)
	return counts, nil
}
