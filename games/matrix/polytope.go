package matrix

import (
	"math/big"
	"math/bits"
	"slices"

	"beliefscope/internal/list"
)

// vertex is a corner of a best-response polytope: a mixed strategy, unscaled.
type vertex struct {
	weights []*big.Int // nil for an action not in use
	used    uint64     // the player's actions in use
	best    uint64     // the opponent's best responses to it
}

func (v vertex) degenerate() bool { return bits.OnesCount64(v.best) > bits.OnesCount64(v.used) }

func (v vertex) strategy() []float64 {
	total := new(big.Int)
	for _, weight := range v.weights {
		if weight != nil {
			total.Add(total, weight)
		}
	}
	chances := make([]float64, len(v.weights))
	for action, weight := range v.weights {
		if weight != nil {
			chances[action], _ = new(big.Rat).SetFrac(weight, total).Float64()
		}
	}
	return chances
}

// vertices lists the corners, other than 0, of {y >= 0 : payoffs y <= 1}, where
// payoffs[i][j] is what the opponent's action i earns against action j. It walks
// the edges by simplex pivots. Breaking ties lexicographically keeps the walk
// short in a degenerate game, and still meets every corner.
func vertices(payoffs [][]float64) []vertex {
	t := newTableau(positiveIntegers(payoffs))
	var (
		found   []vertex
		corners = map[[2]uint64]bool{}
		bases   = map[[2]uint64]bool{t.basis(): true}
		visit   func()
	)
	visit = func() {
		if v := t.vertex(); v.used != 0 && !corners[[2]uint64{v.used, v.best}] {
			corners[[2]uint64{v.used, v.best}] = true
			found = append(found, v)
		}
		for column := range t.actions {
			row := t.leaving(column)
			t.exchange(row, column)
			next := t.basis()
			t.exchange(row, column)
			if !bases[next] {
				bases[next] = true
				t.pivot(row, column)
				visit()
				t.pivot(row, column) // undoes the first
			}
		}
	}
	visit()
	return found
}

// tableau is a simplex dictionary kept in integers: row i says that
// det*basic[i] + sum over j of cells[i][j]*free[j] = cells[i][actions].
// Variables under actions are the player's weights, and the rest the slacks of
// the opponent's actions.
type tableau struct {
	actions     int
	cells       [][]*big.Int
	det         *big.Int
	basic, free []int
	a, b        big.Int // scratch
}

func newTableau(payoffs [][]*big.Int) *tableau {
	t := &tableau{actions: len(payoffs[0]), free: list.UpTo(len(payoffs[0])), det: big.NewInt(1)}
	for i, row := range payoffs {
		t.cells, t.basic = append(t.cells, append(row, big.NewInt(1))), append(t.basic, t.actions+i)
	}
	return t
}

func (t *tableau) basis() (set [2]uint64) {
	for _, variable := range t.basic {
		set[variable/64] |= 1 << (variable % 64)
	}
	return set
}

func (t *tableau) vertex() vertex {
	v := vertex{weights: make([]*big.Int, t.actions), best: 1<<len(t.basic) - 1}
	for i, variable := range t.basic {
		switch value := t.cells[i][t.actions]; {
		case value.Sign() == 0:
		case variable < t.actions:
			v.weights[variable] = new(big.Int).Set(value)
			v.used |= 1 << variable
		default:
			v.best &^= 1 << (variable - t.actions)
		}
	}
	return v
}

// leaving returns the row that first stops a free variable from growing. The
// polytope is bounded, so there is one.
func (t *tableau) leaving(column int) int {
	first := -1
	for i, row := range t.cells {
		if row[column].Sign() > 0 && (first < 0 || t.stopsSooner(i, first, column)) {
			first = i
		}
	}
	return first
}

// stopsSooner compares two rows' ratios, as if the i-th bound had been raised by
// the i-th power of a tiny number.
func (t *tableau) stopsSooner(i, k, column int) bool {
	compare := func(j int) int {
		return t.a.Mul(t.cells[i][j], t.cells[k][column]).Cmp(t.b.Mul(t.cells[k][j], t.cells[i][column]))
	}
	order := compare(t.actions)
	for slack := t.actions; order == 0; slack++ {
		if slack == t.basic[i] || slack == t.basic[k] {
			return slack == t.basic[k]
		}
		if j := slices.Index(t.free, slack); j >= 0 {
			order = compare(j)
		}
	}
	return order < 0
}

func (t *tableau) exchange(row, column int) {
	t.basic[row], t.free[column] = t.free[column], t.basic[row]
}

// pivot swaps a basic and a free variable. Each division is exact.
func (t *tableau) pivot(row, column int) {
	pivot := t.cells[row][column]
	for i, cells := range t.cells {
		if i == row {
			continue
		}
		for j, cell := range cells {
			if j != column {
				t.a.Sub(t.a.Mul(cell, pivot), t.b.Mul(cells[column], t.cells[row][j]))
				cell.QuoRem(&t.a, t.det, &t.b)
			}
		}
		cells[column].Neg(cells[column])
	}
	t.cells[row][column], t.det = t.det, pivot
	t.exchange(row, column)
}
