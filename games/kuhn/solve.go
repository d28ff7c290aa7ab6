package kuhn

import (
	"context"
	"fmt"
)

// Goal says when Solve stops: at whichever limit comes first.
type Goal struct {
	// NashConv is the value to get under. Zero means 1e-4; a negative value runs
	// all the iterations.
	NashConv float64
	// Iterations is the most to run. Zero means 100,000, or fewer in a large game
	// so that it ends within a minute or two.
	Iterations int
}

// Solution is the average strategy of a run of CFR+.
type Solution struct {
	*Strategy
	Iterations int
	// Converged reports whether the goal's NashConv was reached. CFR+ is sure to
	// converge only with two players.
	Converged bool
}

// workBudget is the default work of a run, in the units of tree.work.
const workBudget = 1e10

// work is proportional to the time of one iteration.
func (t *tree) work() float64 {
	return float64(t.nodes * t.Deck * t.Players << (t.Players - 1))
}

// Solve approaches an equilibrium by CFR+: regrets floored at zero, seats
// updated in turn, and iterations averaged with weights that rise linearly. It
// is deterministic.
func (r Rules) Solve(ctx context.Context, goal Goal) (Solution, error) {
	t, err := newTree(r)
	if err != nil {
		return Solution{}, err
	}
	if goal.Iterations < 0 {
		return Solution{}, fmt.Errorf("kuhn: %d iterations; choose a positive number, or 0 for the default", goal.Iterations)
	}
	if goal.NashConv == 0 {
		goal.NashConv = 1e-4
	}
	if goal.Iterations == 0 {
		goal.Iterations = int(min(100_000, workBudget/t.work()))
	}

	s := newSolver(t)
	for nextCheck := 10; ; {
		if err := ctx.Err(); err != nil {
			return Solution{}, err
		}
		s.iterate()
		last := s.iteration == goal.Iterations
		if !last && (s.iteration < nextCheck || goal.NashConv < 0) {
			continue
		}
		// A check costs about two iterations, so they thin out as the run goes on.
		nextCheck += 10 + nextCheck/20
		average := &Strategy{t, make([]float64, t.size)}
		t.normalise(average.table, s.played)
		if converged := average.NashConv() < goal.NashConv; converged || last {
			return Solution{average, s.iteration, converged}, nil
		}
	}
}

type solver struct {
	*walker
	regrets, played []float64
	iteration       int
}

func newSolver(t *tree) *solver {
	return &solver{
		walker:  newWalker(t, t.uniform().table),
		regrets: make([]float64, t.size),
		played:  make([]float64, t.size),
	}
}

func (s *solver) iterate() {
	s.iteration++
	for seat := range s.Players {
		s.run(seat, s.update)
	}
}

// update learns from one visit. A walk meets each node once, after all that
// follows it, so the node's new probabilities can take effect at once.
func (s *solver) update(n *node, moves, values []float64) {
	s.follow(n, moves, values)
	reach, weight := s.reach[n.seat], float64(s.iteration)
	for choice := range n.moves {
		regrets, played := s.row(s.regrets, n, choice), s.row(s.played, n, choice)
		for card, p := range s.row(s.table, n, choice) {
			regrets[card] = max(0, regrets[card]+moves[choice*s.Deck+card]-values[card])
			played[card] += float64(weight * reach[card] * p)
		}
	}
	s.normaliseAt(n, s.table, s.regrets)
}
