package transfer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// penalties are the ridge penalties to choose from, on standardised features.
var penalties = []float64{0.1, 1, 10, 100, 1e3, 1e4}

// pair is a source and a target, by index.
type pair struct{ source, target int }

func features(source, target []float64, distances bool) []float64 {
	x := slices.Concat(source, target)
	for i := 0; distances && i < len(source); i++ {
		x = append(x, math.Abs(source[i]-target[i]))
	}
	return x
}

// problem regresses gains on the features of pairs. Each column of y is a
// regression of its own, so the permutations of a null share the real one's work.
type problem struct {
	pairs []pair
	x     [][]float64
	y     *mat.Dense
}

// split is the pairs to train on, and those to predict, by index.
type split struct{ train, test []int }

// fit trains on some pairs and predicts at, once for each penalty.
func (p problem) fit(train []int, at [][]float64) []*mat.Dense {
	width := len(p.x[0])
	_, outputs := p.y.Dims()
	x, y, centre := mat.NewDense(len(train), width, nil), mat.NewDense(len(train), outputs, nil), make([]float64, outputs)
	for i, row := range train {
		x.SetRow(i, p.x[row])
		y.SetRow(i, p.y.RawRowView(row))
		floats.AddScaled(centre, 1/float64(len(train)), p.y.RawRowView(row))
	}
	z := mat.NewDense(len(at), width, slices.Concat(at...))
	for j := range width {
		mean, deviation := stat.PopMeanStdDev(mat.Col(nil, j, x), nil)
		if deviation < 1e-12 {
			deviation = math.Inf(1) // a constant feature says nothing
		}
		for _, m := range []*mat.Dense{x, z} {
			for i := range m.RawMatrix().Rows {
				m.Set(i, j, (m.At(i, j)-mean)/deviation)
			}
		}
	}
	var xy mat.Dense
	xy.Mul(x.T(), y)
	var gram mat.SymDense
	gram.SymOuterK(1, x.T())

	predictions := make([]*mat.Dense, len(penalties))
	added := 0.0
	for k, penalty := range penalties {
		for j := range width {
			gram.SetSym(j, j, gram.At(j, j)+penalty-added)
		}
		added = penalty
		// The penalty makes the matrix positive definite and well conditioned.
		var cholesky mat.Cholesky
		cholesky.Factorize(&gram)
		var solved mat.Dense
		_ = cholesky.SolveTo(&solved, z.T())
		predictions[k] = new(mat.Dense)
		predictions[k].Mul(solved.T(), &xy)
		for i := range at {
			floats.Add(predictions[k].RawRowView(i), centre)
		}
	}
	return predictions
}

func (p problem) rows(indices []int) [][]float64 {
	rows := make([][]float64, len(indices))
	for i, index := range indices {
		rows[i] = p.x[index]
	}
	return rows
}

// tuned predicts at, with the penalty that does best on the inner splits.
func (p problem) tuned(train []int, inner []split, at [][]float64) *mat.Dense {
	_, outputs := p.y.Dims()
	losses := grid(outputs, len(penalties), func(int, int) float64 { return 0 })
	for _, s := range inner {
		for k, predicted := range p.fit(s.train, p.rows(s.test)) {
			for i, row := range s.test {
				truth := p.y.RawRowView(row)
				for c, guess := range predicted.RawRowView(i) {
					losses[c][k] += (guess - truth[c]) * (guess - truth[c])
				}
			}
		}
	}
	predictions := p.fit(train, at)
	best := mat.NewDense(len(at), outputs, nil)
	for c := range outputs {
		best.SetCol(c, mat.Col(nil, c, predictions[floats.MinIdx(losses[c])]))
	}
	return best
}

// splits holds out, for each of n folds, the pairs among some that are in it.
func (p problem) splits(among []int, n int, in func(fold int, p pair) bool) []split {
	var splits []split
	for fold := range n {
		var s split
		for _, row := range among {
			if in(fold, p.pairs[row]) {
				s.test = append(s.test, row)
			} else {
				s.train = append(s.train, row)
			}
		}
		if s.test != nil && s.train != nil {
			splits = append(splits, s)
		}
	}
	return splits
}
