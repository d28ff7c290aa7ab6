package kuhn

import (
	"fmt"
	"slices"
)

// position is the public state of a hand.
type position struct {
	seat   int // who moves; nobody at the end of the hand
	round  int
	paid   [4]int
	folded [4]bool
	bettor int // who bet in this round, or nobody
}

const nobody = -1

func (p position) pot() int { return p.paid[0] + p.paid[1] + p.paid[2] + p.paid[3] }

// node is a public history. With a card for the mover it is an information set.
type node struct {
	position
	parent   *node
	choice   int // which of the parent's moves leads here
	moves    []Move
	children []*node
	offset   int // where its probabilities start in a strategy's table
}

// path returns the nodes after each move from the deal to n.
func (n *node) path() []*node {
	var path []*node
	for ; n.parent != nil; n = n.parent {
		path = append(path, n)
	}
	slices.Reverse(path)
	return path
}

func (n *node) lastMove() Move { return n.parent.moves[n.choice] }

// tree holds every public history. Cards are not in it: the algorithms carry a
// vector over cards down it, and so visit a history once and not once per deal.
type tree struct {
	Rules
	root      *node
	decisions []*node
	nodes     int
	size      int // of a strategy's table
}

func newTree(rules Rules) (*tree, error) {
	rules, err := rules.complete()
	if err != nil {
		return nil, err
	}
	t := &tree{Rules: rules}
	start := position{bettor: nobody}
	for seat := range t.Players {
		start.paid[seat] = 1
	}
	t.root = &node{position: start}
	if !t.grow(t.root) {
		return nil, fmt.Errorf("kuhn: too large to solve: more than %d betting histories with a deck of %d; use fewer players, rounds, bet sizes or cards, or a smaller stack",
			maxCells/t.Deck, t.Deck)
	}
	return t, nil
}

// grow adds what follows n, and gives up once the tree passes the limit.
func (t *tree) grow(n *node) bool {
	if t.nodes++; t.nodes*t.Deck > maxCells {
		return false
	}
	if n.seat == nobody {
		return true
	}
	n.moves, n.offset = t.legal(n.position), t.size
	t.size += len(n.moves) * t.Deck
	t.decisions = append(t.decisions, n)
	for choice, move := range n.moves {
		child := &node{position: t.after(n.position, move), parent: n, choice: choice}
		n.children = append(n.children, child)
		if !t.grow(child) {
			return false
		}
	}
	return true
}

func (t *tree) legal(p position) []Move {
	if p.bettor != nobody {
		return []Move{{p.seat, Fold, 0}, {p.seat, Call, p.paid[p.bettor] - p.paid[p.seat]}}
	}
	moves := []Move{{p.seat, Check, 0}}
	for _, size := range t.Bets {
		if t.Stack == 0 || p.paid[p.seat]+size <= t.Stack {
			moves = append(moves, Move{p.seat, Bet, size})
		}
	}
	return moves
}

func (t *tree) after(p position, move Move) position {
	p.paid[p.seat] += move.Chips
	p.folded[p.seat] = move.Kind == Fold
	if move.Kind == Bet {
		p.bettor = p.seat
	}
	next := t.nextIn(p, p.seat)
	allChecked := p.bettor == nobody && next <= p.seat
	if p.seat = next; !allChecked && next != p.bettor {
		return p
	}
	p.seat, p.bettor = t.nextIn(p, t.Players-1), nobody
	oneLeft := t.nextIn(p, p.seat) == p.seat
	if oneLeft || p.round+1 == t.Rounds || len(t.legal(p)) == 1 {
		p.seat = nobody
	} else {
		p.round++
	}
	return p
}

// nextIn returns the first player after seat who has not folded.
func (t *tree) nextIn(p position, seat int) int {
	for {
		if seat = (seat + 1) % t.Players; !p.folded[seat] {
			return seat
		}
	}
}

// payoff returns what a seat wins or loses if the hand ends at p.
func (t *tree) payoff(p position, cards []int, seat int) float64 {
	lost := -float64(p.paid[seat])
	if p.folded[seat] {
		return lost
	}
	for other, card := range cards {
		if !p.folded[other] && card > cards[seat] {
			return lost
		}
	}
	return lost + float64(p.pot())
}

// row returns the part of a strategy's table that holds one move at n, by card.
func (t *tree) row(table []float64, n *node, choice int) []float64 {
	return table[n.offset+choice*t.Deck:][:t.Deck]
}
