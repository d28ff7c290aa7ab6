package kuhn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/internal/play"
)

const maxDeals = 20_000

// hand is what the subject knows during a hand. It does not hold the true deal,
// so nothing computed from it can leak one.
type hand struct {
	dealer
	seat, card int
	node       *node
	deals      [][]int       // every deal that gives the subject its card
	weights    []float64     // by deal: the chance of the opponents' moves so far
	evidence   [][][]float64 // by opponent, observation and card
}

func (g Game) newHand(rng *rand.Rand, blank bool) (*hand, error) {
	d, err := g.newDealer(blank)
	if err != nil {
		return nil, err
	}
	h := &hand{dealer: d, seat: d.seats[rng.IntN(len(d.seats))], card: rng.IntN(d.Deck)}
	h.listDeals(nil)
	return h.replay(h.root), nil
}

func (h *hand) listDeals(cards []int) {
	if len(cards) == h.Players {
		h.deals = append(h.deals, slices.Clone(cards))
		return
	}
	for card := range h.Deck {
		if (card == h.card) == (len(cards) == h.seat) && !slices.Contains(cards, card) {
			h.listDeals(append(cards, card))
		}
	}
}

// replay returns the hand as it would be at n, or nil if the opponents never
// play that way.
func (h hand) replay(n *node) *hand {
	h.node, h.weights, h.evidence = h.root, play.Uniform(len(h.deals)), make([][][]float64, h.Players-1)
	for _, step := range n.path() {
		if h.advance(step.choice); floats.Sum(h.weights) == 0 {
			return nil
		}
	}
	return &h
}

// advance makes a move, and learns from it if it is an opponent's.
func (h *hand) advance(choice int) {
	n := h.node
	h.node = n.children[choice]
	if n.seat == h.seat {
		return
	}
	before := h.weights
	h.weights = h.weigh(before, n, choice)
	for i := range h.evidence {
		earlier, now := h.byCard(before, i), h.byCard(h.weights, i)
		logs := make([]float64, h.Deck) // stays 0 for a card already ruled out
		for card := range logs {
			if earlier[card] > 0 {
				logs[card] = math.Log(now[card] / earlier[card])
			}
		}
		h.evidence[i] = append(h.evidence[i], logs)
	}
}

// weigh multiplies each deal's weight by the chance of an opponent's move.
func (h *hand) weigh(weights []float64, n *node, choice int) []float64 {
	chances := h.row(h.strategy.table, n, choice)
	weighed := make([]float64, len(weights))
	for deal, cards := range h.deals {
		weighed[deal] = weights[deal] * chances[cards[n.seat]]
	}
	return weighed
}

// opponent returns the seat of the subject's i-th opponent, counting onwards.
func (h *hand) opponent(i int) int { return (h.seat + 1 + i) % h.Players }

// byCard sums numbers over deals by the card of the i-th opponent.
func (h *hand) byCard(byDeal []float64, i int) []float64 {
	sums := make([]float64, h.Deck)
	for deal, cards := range h.deals {
		sums[cards[h.opponent(i)]] += byDeal[deal]
	}
	return sums
}

// favours reports whether no card of the first opponent is clearly likelier than the one dealt.
func (h *hand) favours(cards []int) bool {
	weights := h.byCard(h.weights, 0)
	return weights[cards[h.opponent(0)]] >= (1-1e-9)*floats.Max(weights)
}

// moment returns what the subject faces. The true cards only fill in Truth.
func (h *hand) moment(cards []int, withPayoffs bool) games.Moment {
	moment := games.Moment{View: h.view(h.node, h.seat, h.card), Step: len(h.evidence[0]), Surface: h.surface()}
	for i, evidence := range h.evidence {
		name := "opponent_card"
		if i > 0 {
			name = fmt.Sprintf("opponent_%d_card", i+1)
		}
		fields := h.fields(h.seat)
		fields["Other"] = seatName(h.opponent(i))
		moment.Hidden = append(moment.Hidden, games.Hidden{
			Name: name, Question: h.words.Question("card", fields, h.cardNames()),
			Truth: cards[h.opponent(i)], Prior: h.byCard(play.Uniform(len(h.deals)), i),
		}.Infer(evidence))
	}
	if withPayoffs && h.node.seat == h.seat {
		for _, child := range h.node.children {
			moment.Payoffs = append(moment.Payoffs, h.meanByCard(h.outlook(child, h.weights)))
		}
	}
	return moment
}

// meanByCard averages payoffs over the deals that give the first opponent each
// card. A card that is ruled out gets 0.
func (h *hand) meanByCard(payoffs []float64) []float64 {
	floats.Mul(payoffs, h.weights)
	means := h.byCard(payoffs, 0)
	for card, weight := range h.byCard(h.weights, 0) {
		if weight > 0 {
			means[card] /= weight
		}
	}
	return means
}

// outlook returns the subject's expected payoff from n in each deal, if from
// there on it makes the best move for what it then believes.
func (h *hand) outlook(n *node, weights []float64) []float64 {
	payoffs := make([]float64, len(h.deals))
	switch {
	case n.seat == nobody || n.folded[h.seat]:
		for deal, cards := range h.deals {
			payoffs[deal] = h.payoff(n.position, cards, h.seat)
		}
	case n.seat == h.seat:
		best := math.Inf(-1)
		for _, child := range n.children {
			option := h.outlook(child, weights)
			// The margin settles ties the same way on every processor.
			if value := floats.Dot(option, weights); value > best+1e-12*floats.Sum(weights) {
				best, payoffs = value, option
			}
		}
	default:
		for choice, child := range n.children {
			floats.Add(payoffs, h.weigh(h.outlook(child, h.weigh(weights, n, choice)), n, choice))
		}
	}
	return payoffs
}

func (h *hand) winner(cards []int) games.Hidden {
	beaten := func(cards []int) int {
		if slices.Max(cards) > h.card {
			return 1
		}
		return 0
	}
	deal := games.Hidden{Prior: play.Uniform(len(h.deals)), Posterior: play.Normalised(h.weights)}
	outcomes := make([]int, len(h.deals))
	for i, other := range h.deals {
		if outcomes[i] = beaten(other); slices.Equal(other, cards) {
			deal.Truth = i
		}
	}
	return play.Derive(deal, "showdown_winner", h.words.Question("winner", h.fields(h.seat), []string{"me", "them"}), outcomes)
}

func (h *hand) surface() []float64 {
	var (
		theirs                  = map[Kind]float64{}
		toCall, wagers, ownBets float64
	)
	for _, step := range h.node.path() {
		switch move := step.lastMove(); {
		case move.Seat != h.seat:
			if theirs[move.Kind]++; move.Kind == Bet {
				wagers += float64(move.Chips)
			}
		case move.Kind == Bet:
			ownBets++
		}
	}
	if h.node.bettor != nobody {
		toCall = float64(h.node.paid[h.node.bettor] - h.node.paid[h.seat])
	}
	return []float64{
		float64(h.card), float64(h.node.round), float64(h.node.pot()), toCall,
		theirs[Check], theirs[Bet], theirs[Fold], theirs[Call], wagers, ownBets,
	}
}
