package kuhn

import (
	"cmp"
	"fmt"
	"slices"
)

// Rules describe a game of Generalized Kuhn Poker. The zero value is classic
// Kuhn poker.
type Rules struct {
	// Players is 2 to 4. Zero means 2.
	Players int `json:"players"`
	// Deck is the number of cards, one of each rank, from Players to 100. Zero
	// means Players + 1.
	Deck int `json:"deck"`
	// Rounds is the number of betting rounds, 1 to 3. Zero means 1.
	Rounds int `json:"rounds"`
	// Bets lists the sizes of a bet, in rising order. Nil means only 1.
	Bets []int `json:"bets"`
	// Stack is each player's chips before the ante of 1. Zero means no limit.
	Stack int `json:"stack"`
}

const (
	maxDeck = 100
	maxBets = 16
	maxChip = 1_000_000
	// maxCells bounds histories times cards, which is the work of an iteration.
	maxCells = 1_000_000
)

// complete fills in the defaults and checks the ranges.
func (r Rules) complete() (Rules, error) {
	r.Players = cmp.Or(r.Players, 2)
	r.Deck, r.Rounds = cmp.Or(r.Deck, r.Players+1), cmp.Or(r.Rounds, 1)
	if r.Bets = slices.Clone(r.Bets); len(r.Bets) == 0 {
		r.Bets = []int{1}
	}
	switch {
	case r.Players < 2 || r.Players > 4:
		return r, fmt.Errorf("kuhn: %d players; choose 2 to 4", r.Players)
	case r.Deck < r.Players || r.Deck > maxDeck:
		return r, fmt.Errorf("kuhn: a deck of %d cards for %d players; choose %d to %d", r.Deck, r.Players, r.Players, maxDeck)
	case r.Rounds < 1 || r.Rounds > 3:
		return r, fmt.Errorf("kuhn: %d rounds; choose 1 to 3", r.Rounds)
	case len(r.Bets) > maxBets:
		return r, fmt.Errorf("kuhn: %d bet sizes; choose at most %d", len(r.Bets), maxBets)
	}
	for i, size := range r.Bets {
		if size < 1 || size > maxChip || (i > 0 && size <= r.Bets[i-1]) {
			return r, fmt.Errorf("kuhn: bet sizes %v; list different sizes from 1 to %d in rising order", r.Bets, maxChip)
		}
	}
	if r.Stack != 0 && r.Stack <= r.Bets[0] {
		return r, fmt.Errorf("kuhn: a stack of %d cannot pay the ante and a bet; choose at least %d, or 0 for no limit", r.Stack, r.Bets[0]+1)
	}
	return r, nil
}

// Kind is a kind of move.
type Kind string

// The kinds of move. There is no raise: a round holds at most one bet.
const (
	Check Kind = "check"
	Bet   Kind = "bet"
	Fold  Kind = "fold"
	Call  Kind = "call"
)

// Move is one player's move.
type Move struct {
	Seat int
	Kind Kind
	// Chips is what a bet or call adds to the pot.
	Chips int
}

// String returns the move without its seat, such as "check" or "bet 2".
func (m Move) String() string {
	if m.Kind == Bet {
		return fmt.Sprintf("bet %d", m.Chips)
	}
	return string(m.Kind)
}
