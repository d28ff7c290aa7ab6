package matrix

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"
)

// Equilibrium is a Nash equilibrium: each player's probability of each action.
type Equilibrium struct {
	Row, Column []float64
	// Payoffs holds what the row and the column player expect.
	Payoffs [2]float64
}

// Solution holds a game's equilibria.
type Solution struct {
	// Equilibria are sorted by the probabilities of the earlier actions, highest
	// first.
	Equilibria []Equilibrium
	// Degenerate reports that some strategy has more best responses than it has
	// actions in use. The game may then have infinitely many equilibria, and
	// Equilibria holds the extreme ones.
	Degenerate bool
}

// Warnings says if the list of equilibria may not be the whole story.
func (s Solution) Warnings() []string {
	if !s.Degenerate {
		return nil
	}
	return []string{"the game is degenerate: these are its extreme equilibria, and some mixtures of them may be equilibria too"}
}

// maxBases bounds the ways to choose as many actions, from both players', as the
// row player has. It allows 10x10, 6x18 and 2x64.
const (
	maxBases   = 200_000
	maxActions = 64
)

// Solve returns all the extreme Nash equilibria, which for a non-degenerate game
// are all there are. It lists the vertices of both best-response polytopes in
// exact arithmetic, reading each payoff as the simplest fraction that rounds to
// it, so that ties among values such as 0.1 and 1/3 are found. A game larger
// than about 10x10 is refused.
func (g Game) Solve() (Solution, error) {
	if err := g.Check(); err != nil {
		return Solution{}, err
	}
	rows, columns := g.Size()
	if max(rows, columns) > maxActions || combin.GeneralizedBinomial(float64(rows+columns), float64(rows)) > maxBases {
		return Solution{}, fmt.Errorf("a %dx%d game is too large to list every equilibrium (the limit is about 10x10, 6x18 or 2x%d); remove dominated actions first", rows, columns, maxActions)
	}
	var solution Solution
	xs, ys := vertices(transpose(g.Column)), vertices(g.Row)
	for _, v := range slices.Concat(xs, ys) {
		solution.Degenerate = solution.Degenerate || v.degenerate()
	}
	for _, x := range xs {
		for _, y := range ys {
			if x.used&^y.best == 0 && y.used&^x.best == 0 {
				solution.Equilibria = append(solution.Equilibria, g.equilibrium(x.strategy(), y.strategy()))
			}
		}
	}
	slices.SortFunc(solution.Equilibria, func(a, b Equilibrium) int {
		return slices.Compare(slices.Concat(b.Row, b.Column), slices.Concat(a.Row, a.Column))
	})
	return solution, nil
}

func (g Game) equilibrium(row, column []float64) Equilibrium {
	e := Equilibrium{Row: row, Column: column}
	for i, p := range row {
		e.Payoffs[0] += p * floats.Dot(g.Row[i], column)
		e.Payoffs[1] += p * floats.Dot(g.Column[i], column)
	}
	return e
}

// positiveIntegers shifts and scales payoffs, which changes no best response.
func positiveIntegers(payoffs [][]float64) [][]*big.Int {
	exact := make([][]*big.Rat, len(payoffs))
	scale, least := big.NewInt(1), fraction(payoffs[0][0])
	for i, row := range payoffs {
		for _, payoff := range row {
			r := fraction(payoff)
			exact[i] = append(exact[i], r)
			common := new(big.Int).GCD(nil, nil, scale, r.Denom())
			scale.Mul(scale, common.Quo(r.Denom(), common))
			if r.Cmp(least) < 0 {
				least = r
			}
		}
	}
	integers := make([][]*big.Int, len(payoffs))
	for i, row := range exact {
		for _, r := range row {
			shifted := new(big.Rat).Sub(r, least)
			whole := shifted.Mul(shifted, new(big.Rat).SetInt(scale)).Num()
			integers[i] = append(integers[i], whole.Add(whole, big.NewInt(1)))
		}
	}
	return integers
}

// fraction returns the fraction with a small denominator that rounds to x, or
// else the shortest decimal that does.
func fraction(x float64) *big.Rat {
	for denominator := 1.0; denominator <= 1000 && math.Abs(x) < 1e9; denominator++ {
		if numerator := math.Round(x * denominator); numerator/denominator == x {
			return big.NewRat(int64(numerator), int64(denominator))
		}
	}
	r, _ := new(big.Rat).SetString(fmt.Sprint(x))
	return r
}
