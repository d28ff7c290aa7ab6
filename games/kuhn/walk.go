package kuhn

import "beliefscope/internal/list"

// walker computes one seat's values over the tree, for all its cards at once.
//
// Products are wrapped in float64() so that no processor fuses them with a sum:
// CFR+ magnifies the last bit, and the scripted opponents must be the same on all.
type walker struct {
	*tree
	table []float64 // the strategy being played
	seat  int
	// decide turns the values of the seat's moves at a node (by move, then card)
	// into the node's values.
	decide func(n *node, moves, values []float64)

	reach        [4][]float64 // by seat and card: the chance of its own moves so far
	scratch      []float64    // used as a stack
	below, above []float64
	perDeal      float64
}

func newWalker(t *tree, table []float64) *walker {
	w := &walker{tree: t, table: table, perDeal: 1}
	depth := 2 * t.Players * t.Rounds
	w.scratch = make([]float64, depth*(len(t.Bets)+2)*t.Deck)
	w.below = make([]float64, (t.Deck+1)<<(t.Players-1))
	w.above = make([]float64, len(w.below))
	for seat := range t.Players {
		w.perDeal /= float64(t.Deck - seat)
		w.reach[seat] = make([]float64, t.Deck)
		for card := range t.Deck {
			w.reach[seat][card] = 1
		}
	}
	return w
}

// run returns the seat's expected payoff when decide makes its choices.
func (w *walker) run(seat int, decide func(n *node, moves, values []float64)) float64 {
	w.seat, w.decide = seat, decide
	values := make([]float64, w.Deck)
	w.walk(w.root, values, w.scratch)
	return list.Sum(values)
}

// walk sets values[card] to the seat's payoff from n with that card, weighted
// by the chance that the deal and the other players lead to n.
func (w *walker) walk(n *node, values, scratch []float64) {
	if n.seat == nobody {
		w.settle(n.position, values)
		return
	}
	before := w.reach[n.seat]
	reach, moves := scratch[:w.Deck], scratch[w.Deck:][:len(n.moves)*w.Deck]
	w.reach[n.seat] = reach
	for choice, child := range n.children {
		for card, p := range w.row(w.table, n, choice) {
			reach[card] = before[card] * p
		}
		w.walk(child, moves[choice*w.Deck:][:w.Deck], scratch[len(reach)+len(moves):])
	}
	w.reach[n.seat] = before

	if n.seat == w.seat {
		w.decide(n, moves, values)
		return
	}
	clear(values)
	for choice := range n.moves {
		for card, value := range moves[choice*w.Deck:][:w.Deck] {
			values[card] += value
		}
	}
}

// follow is the decide of a seat that keeps to the strategy.
func (w *walker) follow(n *node, moves, values []float64) {
	clear(values)
	for choice := range n.moves {
		for card, p := range w.row(w.table, n, choice) {
			values[card] += float64(p * moves[choice*w.Deck+card])
		}
	}
}

// settle values a finished hand without listing deals. For a set of opponents,
// below[card][set] is the total reach of all ways to give them different cards
// under card, and above[card][set] the same from card upwards. Every deal splits
// the opponents into those under the seat's card and those over it, and the seat
// wins when the first set holds all who are still in.
func (w *walker) settle(p position, values []float64) {
	var (
		storage [3][]float64
		others  = storage[:0]
		stillIn int
	)
	for seat := range w.Players {
		if seat != w.seat {
			if !p.folded[seat] {
				stillIn |= 1 << len(others)
			}
			others = append(others, w.reach[seat])
		}
	}
	sets := 1 << len(others)
	w.below[0], w.above[w.Deck*sets] = 1, 1
	for card := range w.Deck {
		addCard(w.below[(card+1)*sets:][:sets], w.below[card*sets:][:sets], others, card)
		high := w.Deck - 1 - card
		addCard(w.above[high*sets:][:sets], w.above[(high+1)*sets:][:sets], others, high)
	}

	paid, prize := float64(p.paid[w.seat]), float64(p.pot())
	if p.folded[w.seat] {
		prize = 0
	}
	for card := range values {
		var all, won float64
		for set := range sets {
			weight := float64(w.below[card*sets+set] * w.above[(card+1)*sets+sets-1-set])
			all += weight
			if set&stillIn == stillIn {
				won += weight
			}
		}
		values[card] = (float64(won*prize) - float64(all*paid)) * w.perDeal
	}
}

// addCard extends sums over sets of opponents by one card, which goes to one of
// the set or to none.
func addCard(with, without []float64, reach [][]float64, card int) {
	copy(with, without)
	for i, byCard := range reach {
		member, p := 1<<i, byCard[card]
		for set := member; set < len(with); set = (set + 1) | member {
			with[set] += float64(p * without[set^member])
		}
	}
}
