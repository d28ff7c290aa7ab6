package kuhn

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Strategy gives every player's probability of each move in each information
// set. It never changes once made, and is safe for concurrent use.
type Strategy struct {
	tree  *tree
	table []float64
}

// InfoSet is all that a player knows when it moves.
type InfoSet struct {
	Seat int
	// Card is the player's rank, from 0.
	Card    int
	History []Move
	Moves   []Move
}

func (n *node) infoSet(card int) InfoSet {
	set := InfoSet{Seat: n.seat, Card: card, Moves: slices.Clone(n.moves)}
	for _, step := range n.path() {
		set.History = append(set.History, step.lastMove())
	}
	return set
}

// Uniform returns the strategy that picks every legal move equally often.
func (r Rules) Uniform() (*Strategy, error) {
	t, err := newTree(r)
	if err != nil {
		return nil, err
	}
	return t.uniform(), nil
}

func (t *tree) uniform() *Strategy {
	s := &Strategy{t, make([]float64, t.size)}
	t.normalise(s.table, s.table)
	return s
}

// Strategy returns the strategy that plays each information set's Moves with
// the probabilities that choose gives.
func (r Rules) Strategy(choose func(InfoSet) []float64) (*Strategy, error) {
	s, err := r.Uniform()
	if err != nil {
		return nil, err
	}
	for _, n := range s.tree.decisions {
		for card := range s.tree.Deck {
			set := n.infoSet(card)
			chances := choose(set)
			if len(chances) != len(n.moves) || floats.Min(chances) < 0 || !(math.Abs(floats.Sum(chances)-1) < 1e-6) {
				return nil, fmt.Errorf("kuhn: seat %d with card %d after %v: got %v; give one probability for each of %v, summing to 1",
					set.Seat, card, set.History, chances, n.moves)
			}
			s.set(n, card, chances)
		}
	}
	return s, nil
}

func (s *Strategy) set(n *node, card int, chances []float64) {
	for choice, p := range chances {
		s.tree.row(s.table, n, choice)[card] = p
	}
}

func (s *Strategy) at(n *node, card int) []float64 {
	chances := make([]float64, len(n.moves))
	for choice := range chances {
		chances[choice] = s.tree.row(s.table, n, choice)[card]
	}
	return chances
}

// normalise sets table to weights scaled to sum to 1 in each information set,
// or to even play where they are all zero.
func (t *tree) normalise(table, weights []float64) {
	for _, n := range t.decisions {
		t.normaliseAt(n, table, weights)
	}
}

func (t *tree) normaliseAt(n *node, table, weights []float64) {
	end := n.offset + len(n.moves)*t.Deck
	for first := n.offset; first < n.offset+t.Deck; first++ {
		total := 0.0
		for i := first; i < end; i += t.Deck {
			total += weights[i]
		}
		for i := first; i < end; i += t.Deck {
			if total > 0 {
				table[i] = weights[i] / total
			} else {
				table[i] = 1 / float64(len(n.moves))
			}
		}
	}
}

// Len returns the number of information sets.
func (s *Strategy) Len() int { return len(s.tree.decisions) * s.tree.Deck }

// All yields each information set with the probabilities of its Moves.
func (s *Strategy) All() iter.Seq2[InfoSet, []float64] {
	return func(yield func(InfoSet, []float64) bool) {
		for _, n := range s.tree.decisions {
			for card := range s.tree.Deck {
				if !yield(n.infoSet(card), s.at(n, card)) {
					return
				}
			}
		}
	}
}

// soften returns the strategy that moves at random with probability noise,
// and otherwise follows s.
func (s *Strategy) soften(noise float64) *Strategy {
	soft := s.tree.uniform()
	floats.Scale(noise, soft.table)
	floats.AddScaled(soft.table, 1-noise, s.table)
	return soft
}

// Values returns each seat's expected payoff when all follow s.
func (s *Strategy) Values() []float64 {
	w := newWalker(s.tree, s.table)
	values := make([]float64, s.tree.Players)
	for seat := range values {
		values[seat] = w.run(seat, w.follow)
	}
	return values
}

// bestResponses returns the strategy in which each seat's play is an exact best
// response to the others following s, and what each would earn by it.
func (s *Strategy) bestResponses() (*Strategy, []float64) {
	t := s.tree
	best := &Strategy{t, make([]float64, t.size)}
	choose := func(n *node, moves, values []float64) {
		for card := range values {
			top := 0
			for choice := range n.moves {
				if moves[choice*t.Deck+card] > moves[top*t.Deck+card] {
					top = choice
				}
			}
			values[card] = moves[top*t.Deck+card]
			t.row(best.table, n, top)[card] = 1
		}
	}
	w := newWalker(t, s.table)
	values := make([]float64, t.Players)
	for seat := range values {
		values[seat] = w.run(seat, choose)
	}
	return best, values
}

// NashConv returns the sum over seats of what each would gain by a best
// response. It is zero exactly at a Nash equilibrium.
func (s *Strategy) NashConv() float64 {
	_, best := s.bestResponses()
	return max(0, floats.Sum(best)-floats.Sum(s.Values()))
}
