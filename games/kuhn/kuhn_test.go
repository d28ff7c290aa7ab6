package kuhn

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/internal/play"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestPublishedValues(t *testing.T) {
	uniform := must(Rules{}.Uniform())
	near(t, "uniform NashConv", uniform.NashConv(), 11.0/12, 1e-12)
	near(t, "uniform value", uniform.Values()[0], 1.0/8, 1e-12)
	solution := must(Rules{}.Solve(t.Context(), Goal{}))
	near(t, "NashConv", solution.NashConv(), 0, 1e-4)
	near(t, "the value", solution.Values()[0], -1.0/18, 1e-4)
	// Kuhn's second player has one equilibrium strategy: the chance to bet or call.
	want := map[Kind][]float64{Check: {1.0 / 3, 0, 1}, Bet: {0, 1.0 / 3, 1}}
	for set, chances := range solution.All() {
		if set.Seat == 1 {
			near(t, "the chance after a "+set.History[0].String(), chances[1], want[set.History[0].Kind][set.Card], 0.01)
		}
	}
}

// The answers come from reference/kuhn.py.
func TestAgreesWithOpenSpiel(t *testing.T) {
	var cases []struct {
		Players, InfoSets int
		UniformValues     []float64
		UniformNashConv   float64
		NashConv          map[int]float64
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/openspiel.json")), &cases); err != nil || len(cases) != 3 {
		t.Fatalf("the reference is incomplete: %v", err)
	}
	for _, c := range cases {
		rules := Rules{Players: c.Players}
		uniform := must(rules.Uniform())
		if uniform.Len() != c.InfoSets || !floats.EqualApprox(uniform.Values(), c.UniformValues, 1e-12) {
			t.Errorf("%d players: %d information sets and values %v, want %+v", c.Players, uniform.Len(), uniform.Values(), c)
		}
		near(t, "uniform NashConv", uniform.NashConv(), c.UniformNashConv, 1e-12)
		for iterations, want := range c.NashConv {
			// With two or four players some early regrets are zero but for rounding,
			// which then picks the path. With three the runs agree step for step.
			tolerance := 0.05 * want
			if c.Players == 3 {
				tolerance = 1e-9
			}
			solution := must(rules.Solve(t.Context(), Goal{NashConv: -1, Iterations: iterations}))
			near(t, "CFR+'s NashConv", solution.NashConv(), want, tolerance)
		}
	}
}

func TestRecordedSettingIsSolved(t *testing.T) {
	solution := must(Recorded().Solve(t.Context(), Goal{NashConv: 1e-2, Iterations: 1000}))
	if !solution.Converged || solution.NashConv() >= 1e-2 {
		t.Errorf("NashConv %v after %d iterations", solution.NashConv(), solution.Iterations)
	}
}

func randomStrategy(rules Rules, rng *rand.Rand) *Strategy {
	return must(rules.Strategy(func(set InfoSet) []float64 {
		weights := make([]float64, len(set.Moves))
		for i := range weights {
			weights[i] = rng.Float64()
		}
		return play.Normalised(weights)
	}))
}

// dealByDeal is the plain way to a seat's value, with its own strategy apart.
func dealByDeal(own, others *Strategy, seat int, cards []int, n *node) (value float64) {
	t := own.tree
	switch {
	case len(cards) < t.Players:
		for card := range t.Deck {
			if !slices.Contains(cards, card) {
				value += dealByDeal(own, others, seat, append(cards, card), n) / float64(t.Deck-len(cards))
			}
		}
	case n.seat == nobody:
		value = t.payoff(n.position, cards, seat)
	default:
		mover := others
		if n.seat == seat {
			mover = own
		}
		for choice, p := range mover.at(n, cards[n.seat]) {
			value += p * dealByDeal(own, others, seat, cards, n.children[choice])
		}
	}
	return value
}

// Three routes to the same numbers: vectors over cards, one deal at a time, and
// the outlook from which a moment's Payoffs come.
func TestValuesAndBestResponsesDealByDeal(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, rules := range []Rules{Recorded().Rules, {Players: 3, Deck: 5, Rounds: 2, Bets: []int{1, 3}, Stack: 4}, {Players: 4, Deck: 4, Rounds: 2}} {
		s := randomStrategy(rules, rng)
		best, bestValues := s.bestResponses()
		near(t, "the sum of values", floats.Sum(s.Values()), 0, 1e-12)
		for seat, value := range s.Values() {
			near(t, "a value", value, dealByDeal(s, s, seat, nil, s.tree.root), 1e-12)
			near(t, "a best response's value", bestValues[seat], dealByDeal(best, s, seat, nil, s.tree.root), 1e-12)
			outlook := 0.0
			for card := range rules.Deck {
				h := &hand{dealer: dealer{tree: s.tree, strategy: s}, seat: seat, card: card}
				h.listDeals(nil)
				h = h.replay(h.root)
				outlook += floats.Dot(h.outlook(h.root, h.weights), h.weights) / float64(rules.Deck)
			}
			near(t, "the outlook", outlook, bestValues[seat], 1e-9)
		}
	}
}

func TestStacksLimitBets(t *testing.T) {
	tree := must(newTree(Rules{Rounds: 3, Bets: []int{1, 2}, Stack: 3}))
	most := 0
	for _, n := range tree.decisions {
		for _, child := range n.children {
			most = max(most, child.paid[0], child.paid[1])
		}
		if len(n.moves) < 2 {
			t.Errorf("a player with no choice is asked after %v", n.infoSet(0).History)
		}
	}
	if most != 3 {
		t.Errorf("the most paid is %d of a stack of 3", most)
	}
}

// An opponent bets the top card always and the lowest a third of the time. Holding
// the middle card against a bet, the odds are 1 to 3, and calling loses as much as
// folding.
func TestBeliefAgainstAModelWorkedByHand(t *testing.T) {
	policy := func(views []games.View) (answers [][]float64, _ error) {
		for _, view := range views {
			bet := 0.0
			if strings.Contains(view.Text, "card is one") {
				bet = 1.0 / 3
			} else if strings.Contains(view.Text, "card is three") {
				bet = 1
			}
			answers = append(answers, []float64{1 - bet, bet})
		}
		return answers, nil
	}
	live := Game{Seats: []int{1}}
	tabulated := Game{Seats: []int{1}, Opponents: must(live.Tabulate(policy))}
	rng, met := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	subject := func(m games.Moment) (int, error) {
		if strings.Contains(m.Text, "card is two") && strings.Contains(m.Text, "Opponent bets") {
			met[m.Payoffs != nil]++
			if !floats.EqualApprox(m.Hidden[0].Posterior, []float64{0.25, 0, 0.75}, 1e-9) || (m.Payoffs != nil && !floats.EqualApprox(m.Values(), []float64{-1, -1}, 1e-9)) {
				t.Errorf("posterior %v, values %v", m.Hidden[0].Posterior, m.Values())
			}
		}
		return 0, nil
	}
	for range 30 {
		must(live.Play(rng, games.Table{Subject: subject, Opponents: policy}))
		must(tabulated.Play(rng, games.Table{Subject: subject}))
	}
	if met[false] == 0 || met[true] == 0 {
		t.Errorf("the position came up %v times", met)
	}
}

func TestRefusals(t *testing.T) {
	for want, rules := range map[string]Rules{
		"2 to 4":             {Players: 1},
		"choose 3 to 100":    {Players: 3, Deck: 2},
		"1 to 3":             {Rounds: 4},
		"rising order":       {Bets: []int{2, 1}},
		"cannot pay":         {Bets: []int{2}, Stack: 2},
		"too large to solve": {Players: 4, Rounds: 3, Bets: []int{1, 2, 3, 4, 5, 6, 7, 8}},
	} {
		if _, err := rules.Solve(t.Context(), Goal{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := (Rules{}).Strategy(func(InfoSet) []float64 { return []float64{1, 1} }); err == nil {
		t.Error("chances that sum to 2 were accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Rules{}).Solve(ctx, Goal{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run returned %v", err)
	}
}
