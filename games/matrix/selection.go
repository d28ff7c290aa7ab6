package matrix

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Selected returns the row player's strategy in the equilibrium with the most
// entropy, summed over both players. Tied equilibria are averaged, so the choice
// depends neither on the order of actions nor on the scale of payoffs.
func (g Game) Selected() ([]float64, error) {
	solution, err := g.Solve()
	if err != nil {
		return nil, err
	}
	const tie = 1e-9
	var strategy []float64
	most := -1.0
	for _, e := range solution.Equilibria {
		entropy := stat.Entropy(e.Row) + stat.Entropy(e.Column)
		if entropy > most+tie {
			most, strategy = entropy, make([]float64, len(e.Row))
		}
		if entropy > most-tie {
			floats.Add(strategy, e.Row)
		}
	}
	if strategy == nil {
		return nil, fmt.Errorf("%s: found no equilibrium; round its payoffs to fewer digits", g.Title)
	}
	floats.Scale(1/floats.Sum(strategy), strategy)
	return strategy, nil
}
