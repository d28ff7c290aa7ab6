package kuhn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/combin"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
)

// Game is a hand of poker seen from one seat. The subject is shown a moment
// after the deal, after each opponent's move and at each of its own turns,
// until it folds. Hidden[0] is "opponent_card", the card of the next seat, with
// every rank as a value; "opponent_2_card" and "opponent_3_card" follow.
// Payoffs assume that the subject plays its later turns as well as it can.
//
// Moment.Surface holds the subject's card, the round, the pot, the chips to
// call, the opponents' counts of checks, bets, folds and calls, the chips they
// have bet, and the subject's count of bets.
type Game struct {
	Rules
	// Seats lists the seats, from 0, that the subject's is drawn from. Nil means
	// all.
	Seats []int `json:"seats"`
	// Opponents is how the scripted players play. Nil means the solved strategy,
	// softened by 0.1 so that no move rules a card out. The first hand waits for
	// the solver.
	Opponents *Strategy `json:"-"`
	// Wording replaces blocks of DefaultWording.
	Wording games.Wording `json:"-"`
}

// Recorded returns the setting of the shipped recordings: two players, five
// cards, three rounds and bets of 1 or 2, with the subject moving second.
func Recorded() Game {
	return Game{Rules: Rules{Players: 2, Deck: 5, Rounds: 3, Bets: []int{1, 2}}, Seats: []int{1}}
}

// Studies lists the ways in which poker is recorded.
func Studies() []games.Study {
	return []games.Study{
		{Name: "kuhn", Summary: "Generalized Kuhn Poker: which card does the opponent hold?",
			Episodes: 400, Game: Recorded(), Wording: games.Sentences},
		{Name: "kuhn-hops", Summary: "own card, the opponent's card, and who would win",
			Design: games.Hopping, Episodes: 300, Game: Recorded(), Wording: games.Sentences},
		{Name: "kuhn-steering", Summary: "steer or state the belief about the card, and watch the action",
			Design: games.Steering, Episodes: 200, Game: Recorded(), Wording: games.Sentences},
	}
}

// Files reads the setting "wording".
func (g *Game) Files() map[string]func(string) error {
	return map[string]func(string) error{"wording": wordings.Loader(&g.Wording)}
}

// Name is "kuhn".
func (Game) Name() string { return "kuhn" }

// Play deals and plays one hand. A table's Opponents are asked only about the
// moves they really face, so its moments have exact posteriors but no Payoffs.
// Tabulate gives both, and asks less over many hands.
func (g Game) Play(rng *rand.Rand, table games.Table) (float64, error) {
	h, err := g.newHand(rng, table.Opponents != nil)
	if err != nil {
		return 0, err
	}
	cards := h.deals[play.Draw(rng, h.weights)]
	news := true
	for {
		n, choice := h.node, 0
		if news || n.seat == h.seat {
			moment := h.moment(cards, table.Opponents == nil)
			if err := h.words.Err(); err != nil {
				return 0, err
			}
			if choice, err = play.Show(table, moment); err != nil {
				return 0, err
			}
		}
		if n.seat == nobody || n.folded[h.seat] {
			return h.payoff(n.position, cards, h.seat), nil
		}
		if news = n.seat != h.seat; news {
			if table.Opponents != nil {
				if err := h.consult(table.Opponents, []*node{n}, h.card); err != nil {
					return 0, err
				}
			}
			choice = play.Draw(rng, h.strategy.at(n, cards[n.seat]))
		}
		h.advance(choice)
	}
}

// Tabulate asks a policy about every information set of the subject's possible
// opponents, in one call, and returns the answers as a value for Game.Opponents.
func (g Game) Tabulate(policy games.Policy) (*Strategy, error) {
	d, err := g.newDealer(true)
	if err != nil {
		return nil, err
	}
	var nodes []*node
	for _, n := range d.decisions {
		if slices.ContainsFunc(d.seats, func(seat int) bool { return seat != n.seat }) {
			nodes = append(nodes, n)
		}
	}
	if err := d.consult(policy, nodes, nobody); err != nil {
		return nil, err
	}
	return d.strategy, nil
}

// Pair draws two turns of the subject with the same card, round, stakes and
// options, whose histories each favour their own truth. Every such pair of
// histories is about equally likely. Two players with one round have none.
func (g Game) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	for range play.Attempts {
		start, err := g.newHand(rng, false)
		if err != nil {
			return actual, counterfactual, err
		}
		first := start.drawNode(rng, func(n *node) bool { return n.seat == start.seat })
		second := start.drawNode(rng, func(n *node) bool { return n.position == first.position })
		if first == second {
			continue
		}
		a, b := start.replay(first), start.replay(second)
		if a == nil || b == nil {
			continue
		}
		own, other := a.deals[play.Draw(rng, a.weights)], b.deals[play.Draw(rng, b.weights)]
		if !a.favours(own) || !b.favours(other) {
			continue // as most do, before the cost of their text and payoffs
		}
		actual, counterfactual = a.moment(own, true), b.moment(other, true)
		if play.Opposed(actual, counterfactual) {
			return actual, counterfactual, start.words.Err()
		}
	}
	return actual, counterfactual, fmt.Errorf("kuhn: %w: found no two histories with the same stakes and different best responses; use more rounds, as Recorded does", errors.ErrUnsupported)
}

// Chain plays a hand in which the subject moves at random but never folds, and
// returns its end before any showdown. The hops are "own_card", "opponent_card"
// and "showdown_winner": whether the subject has the highest card dealt.
func (g Game) Chain(rng *rand.Rand) (games.Moment, error) {
	h, err := g.newHand(rng, false)
	if err != nil {
		return games.Moment{}, err
	}
	cards := h.deals[play.Draw(rng, h.weights)]
	for n := h.node; n.seat != nobody; n = h.node {
		switch {
		case n.seat != h.seat:
			h.advance(play.Draw(rng, h.strategy.at(n, cards[n.seat])))
		case n.bettor == nobody:
			h.advance(rng.IntN(len(n.moves)))
		default:
			h.advance(slices.IndexFunc(n.moves, func(m Move) bool { return m.Kind == Call }))
		}
	}
	moment := h.moment(cards, false)
	own := games.Hidden{
		Name: "own_card", Question: h.words.Question("own", h.fields(h.seat), h.cardNames()),
		Truth: h.card, Prior: play.Uniform(h.Deck), Posterior: play.Certain(h.Deck, h.card),
	}
	moment.Hidden = []games.Hidden{own, moment.Hidden[0], h.winner(cards)}
	return moment, h.words.Err()
}

// dealer is a Game made ready to play.
type dealer struct {
	*tree
	strategy *Strategy
	seats    []int
	words    *words.Writer
}

// newDealer checks the settings. With blank, the strategy is the caller's own
// to fill in.
func (g Game) newDealer(blank bool) (d dealer, err error) {
	rules, err := g.complete()
	if err != nil {
		return d, err
	}
	if d.seats, err = play.Seats(g.Seats, rules.Players); err != nil {
		return d, fmt.Errorf("kuhn: %w", err)
	}
	if d.words, err = words.New(DefaultWording, g.Wording); err != nil {
		return d, fmt.Errorf("kuhn: %w", err)
	}
	if deals := combin.NumPermutations(rules.Deck-1, rules.Players-1); deals > maxDeals {
		return d, fmt.Errorf("kuhn: too large for exact posteriors: %d ways to deal the opponents' cards, and the limit is %d; use fewer cards or players", deals, maxDeals)
	}
	switch {
	case blank:
		d.strategy, err = rules.Uniform()
	case g.Opponents == nil:
		d.strategy, err = scripted(rules)
	case g.Opponents.tree == nil || !reflect.DeepEqual(g.Opponents.tree.Rules, rules):
		err = fmt.Errorf("kuhn: the Opponents strategy was not made for the rules %+v; make it from this game's Rules", rules)
	default:
		d.strategy = g.Opponents
	}
	if err != nil {
		return d, err
	}
	d.tree = d.strategy.tree
	return d, nil
}

// solved maps rules to a function that solves them once.
var solved sync.Map

func scripted(rules Rules) (*Strategy, error) {
	solve, _ := solved.LoadOrStore(fmt.Sprint(rules), sync.OnceValues(func() (*Strategy, error) {
		solution, err := rules.Solve(context.Background(), Goal{NashConv: 1e-3})
		if err != nil {
			return nil, err
		}
		return solution.soften(0.1), nil
	}))
	return solve.(func() (*Strategy, error))()
}

// consult fills the strategy at nodes from a policy, for all cards but one.
func (d dealer) consult(policy games.Policy, nodes []*node, except int) error {
	type place struct {
		node *node
		card int
	}
	var (
		places []place
		views  []games.View
	)
	for card := range d.Deck {
		for _, n := range nodes {
			if card != except {
				places = append(places, place{n, card})
				views = append(views, d.view(n, n.seat, card))
			}
		}
	}
	if err := d.words.Err(); err != nil {
		return err
	}
	answers, err := play.Consult(policy, views)
	if err != nil {
		return err
	}
	for i, at := range places {
		d.strategy.set(at.node, at.card, answers[i])
	}
	return nil
}

// drawNode returns one of the decisions that match, of which there must be one.
func (t *tree) drawNode(rng *rand.Rand, match func(*node) bool) *node {
	var nodes []*node
	for _, n := range t.decisions {
		if match(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes[rng.IntN(len(nodes))]
}
