package hanabi

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func board(seed int) *State {
	return Deal(rand.New(rand.NewPCG(uint64(seed), 1)), [2]Convention{Conventions()[seed%4], Conventions()[seed/4%4]})
}

func TestReceiversScoreAsPublished(t *testing.T) {
	// 8.45 is the paper's ceiling. It gives no score for a random receiver.
	for want, receiver := range map[float64]Receiver{8.45: Perfect, 4.3: Random} {
		mean := 0.0
		for seed := range 4000 {
			s := board(seed)
			if err := s.Run([2]Receiver{receiver, receiver}); err != nil {
				t.Fatal(err)
			}
			mean += float64(s.Score()) / 4000
		}
		if t.Logf("mean score %.3f", mean); math.Abs(mean-want) > 0.3 {
			t.Errorf("mean score %.2f, want %.2f", mean, want)
		}
	}
}

func TestBotsKeepTheRules(t *testing.T) {
	for seed := range 300 {
		s := board(seed)
		for !s.over() {
			before := s.Clone()
			s.Step()
			last, spent := s.turns[len(s.turns)-1], 0
			for _, turn := range s.Turns() {
				spent += bit(turn.hint == nil)
			}
			if s.tokens < 0 || s.tokens > maxTokens || len(s.deck)+len(s.hands[0])+len(s.hands[1])+spent != 30 {
				t.Fatalf("seed %d: %+v", seed, s)
			}
			if last.hint == nil {
				if !last.response.Play && before.tokens == maxTokens {
					t.Fatalf("seed %d: a discard with every token in hand", seed)
				}
				continue
			}
			meant := s.conventions[last.seat].Read(*last.hint)
			card := before.hands[1-last.seat][meant.Slot]
			if top := s.stacks[card.colour()]; (meant.Play && card.rank() != top+1) || (!meant.Play && card.rank() > top) {
				t.Fatalf("seed %d: the hint means %+v of %v on stacks %v", seed, meant, card, s.stacks)
			}
		}
	}
}

func TestRoundingNeverTakesABeliefPastOne(t *testing.T) {
	for seed := range 16 {
		for s := board(seed); !s.over(); s.Step() {
			if b := s.Posterior(0); b.Rightmost > 1 || b.RankPlays > 1 {
				t.Fatalf("seed %d: %+v", seed, b)
			}
		}
	}
}

// The posterior against plain rejection sampling: redeal what seat 1 cannot see,
// and keep the games whose first turns look the same to it.
func TestPosteriorAgreesWithRejectionSampling(t *testing.T) {
	opening := func(s *State) []Turn {
		s.Step()
		if hint, ok := s.Pending(); ok {
			if err := s.Respond(Response{Slot: hint.Slots[0], Play: true}); err != nil {
				t.Fatal(err)
			}
		}
		seen := s.Turns()
		for i, turn := range seen {
			seen[i] = Turn{hint: turn.hint, response: turn.response, face: turn.face}
		}
		return seen
	}
	rng, informative := rand.New(rand.NewPCG(1, 1)), 0
	for seed := range 8 {
		s := board(seed)
		unseen := slices.Concat(s.dealt[1], s.deck)
		want := opening(s)
		if want[0].hint == nil {
			continue
		}
		counts := make([]float64, 4)
		for try := range 100_000 {
			rng.Shuffle(len(unseen), func(i, j int) { unseen[i], unseen[j] = unseen[j], unseen[i] })
			if unseen[want[1].response.Slot] != s.turns[1].face { // a cheap first test
				continue
			}
			twin := deal(slices.Concat(s.dealt[0], unseen), [2]Convention{Conventions()[try%4], s.conventions[1]}, rng.Uint64())
			if reflect.DeepEqual(opening(twin), want) {
				counts[try%4]++
			}
		}
		exact, n := s.Posterior(1).Conventions, floats.Sum(counts)
		for z, p := range exact {
			if math.Abs(counts[z]-n*p) > 4*math.Sqrt(n*p*(1-p))+1e-9 {
				t.Errorf("seed %d: sampled %v, exact %v", seed, counts, exact)
			}
		}
		informative += bit(n > 50 && floats.Max(exact[:]) > 0.3)
	}
	if informative < 3 {
		t.Errorf("only %d boards tested anything", informative)
	}
}

func TestOwnCardsChangeNeitherPromptNorPosterior(t *testing.T) {
	s := board(2)
	for range 6 {
		s.Step()
	}
	twin := s.Clone()
	twin.deck = slices.Clone(s.deck)
	for slot := range twin.hands[0] {
		twin.hands[0][slot], twin.deck[slot] = twin.deck[slot], twin.hands[0][slot]
	}
	twin.conventions[1].Rightmost = !s.conventions[1].Rightmost
	for seat, wantSame := range []bool{true, false} {
		a, _ := s.Prompt(seat, Notes{}, "")
		b, _ := twin.Prompt(seat, Notes{}, "")
		if reflect.DeepEqual(a, b) != wantSame {
			t.Errorf("seat %d sees %q and %q", seat, a.Text(), b.Text())
		}
	}
	if s.Posterior(0) != twin.Posterior(0) {
		t.Error("the posterior depends on cards that the seat cannot see")
	}
}

func TestNotesChangeOnlyTheirBlock(t *testing.T) {
	s := board(3)
	for range 3 {
		s.Advance()
		s.Step()
	}
	s.Advance()
	bare, err := s.Prompt(s.Seat(), Notes{}, "")
	if err != nil || len(bare.Card.Options) == 0 {
		t.Fatalf("no hint to answer: %v", err)
	}
	var rules, advice []Notes
	for i, c := range Conventions() {
		rules, advice = append(rules, Notes{Rule: &c}), append(advice, Notes{Advice: &Response{i, c.RankPlays}})
	}
	for _, variants := range [][]Notes{rules, advice} {
		texts, lengths := map[string]bool{}, map[int]bool{}
		for _, notes := range variants {
			p, _ := s.Prompt(s.Seat(), notes, "")
			texts[p.notes], lengths[len(strings.Fields(p.notes))] = true, true
			if p.notes = ""; !reflect.DeepEqual(p, bare) {
				t.Errorf("%+v changed more than the notes", notes)
			}
		}
		if len(texts) != 4 || len(lengths) != 1 {
			t.Errorf("want four different notes with as many words each, got %v", texts)
		}
	}
	start := len(bare.Rules)
	for _, line := range bare.Lines {
		if text := bare.Text()[start:line.End]; line.Received != strings.HasPrefix(text, "They hint") || strings.Index(text, "\n") != len(text)-1 {
			t.Errorf("%+v covers %q", line, text)
		}
		start = line.End
	}
}

func TestIllegalResponses(t *testing.T) {
	s := board(2)
	if s.Respond(Response{}) == nil {
		t.Error("a response to no hint was accepted")
	}
	if _, err := s.Prompt(0, Notes{Restate: true}, ""); err == nil {
		t.Error("notes on no hint were accepted")
	}
	if _, ok := s.Advance(); !ok || s.Respond(Response{Slot: 9}) == nil {
		t.Error("an unmarked slot was accepted")
	}
}
