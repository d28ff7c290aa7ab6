package transfer

import (
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/frame"
	"beliefscope/games/matrix"
)

// Place predicts transfer between a new game and each game of the matrix. The frame
// has the columns game, to_yours (the gain on the new game from tuning on that one)
// and from_yours. Gains are in the matrix's unit: for a recording that is a share,
// so that 0.1 is ten percentage points of the score.
//
// The columns to_yours_low, to_yours_high, from_yours_low and from_yours_high are 95% prediction intervals:
// the middle 95% of the errors that the same predictor makes on each game of the
// matrix when that game is held out. They hold for a game that is like those.
func Place(m Matrix, e Embedding, g matrix.Game) (dataframe.DataFrame, error) {
	if e.Of == nil {
		return dataframe.DataFrame{}, errIdentity
	}
	p, points, err := newProblem(m, e, OneGame, 0)
	if err != nil {
		return dataframe.DataFrame{}, err
	}
	yours, err := e.Points([]Game{{"your game", []matrix.Game{g}}})
	if err != nil {
		return dataframe.DataFrame{}, err
	}
	n := len(points)
	at, names := make([][]float64, 2*n), make([]string, n)
	for i, point := range points {
		at[i], at[n+i], names[i] = features(point, yours[0], true), features(yours[0], point, true), m.Games[i].Name
	}
	gains := mat.Col(nil, 0, p.tuned(p.all(), p.byGame(p.all(), n), at))
	to, from := gains[:n], gains[n:]
	missTo, missFrom := p.heldOutErrors(n)
	return frame.New(frame.Column("game", names), frame.Column("to_yours", to), frame.Column("from_yours", from),
		frame.Column("to_yours_low", bound(to, missTo, 0.025)), frame.Column("to_yours_high", bound(to, missTo, 0.975)),
		frame.Column("from_yours_low", bound(from, missFrom, 0.025)), frame.Column("from_yours_high", bound(from, missFrom, 0.975)))
}

// heldOutErrors gives, sorted, each gain minus its prediction when its target is
// held out, and when its source is.
func (p problem) heldOutErrors(n int) (asTarget, asSource []float64) {
	for game, s := range p.byGame(p.all(), n) {
		predicted := p.tuned(s.train, p.byGame(s.train, n), p.rows(s.test))
		for i, row := range s.test {
			if miss := p.y.At(row, 0) - predicted.At(i, 0); p.pairs[row].target == game {
				asTarget = append(asTarget, miss)
			} else {
				asSource = append(asSource, miss)
			}
		}
	}
	slices.Sort(asTarget)
	slices.Sort(asSource)
	return asTarget, asSource
}

// bound adds a quantile of the errors to each prediction.
func bound(predictions, errors []float64, quantile float64) []float64 {
	miss, bounds := stat.Quantile(quantile, stat.Empirical, errors, nil), slices.Clone(predictions)
	for i := range bounds {
		bounds[i] += miss
	}
	return bounds
}
