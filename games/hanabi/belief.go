package hanabi

import (
	"math"
	"slices"
	"sync"

	"beliefscope/games"
	"beliefscope/games/internal/play"
)

// Belief is the exact posterior over the partner's convention.
type Belief struct {
	// Conventions holds the probability of each, in the order of [Conventions].
	Conventions [4]float64
	// Rightmost and RankPlays are the probabilities of each axis alone.
	Rightmost, RankPlays float64
}

// Posterior returns what a seat, 0 or 1, should believe about its partner's
// convention, from an even prior and all that it has seen. It sums over every
// hand that the seat might hold, which takes milliseconds a turn; the work is
// kept, so asking at each turn costs no more than asking at the last.
//
// The partner's hints, its failures to hint and its answers made by Step are
// evidence. Answers given through Respond are not, since how they depend on a
// convention is unknown, and nor is the seat's choice of its own moves.
func (s *State) Posterior(seat int) Belief {
	b := Belief{Conventions: [4]float64(s.infer(seat, games.Hidden{}).Posterior)}
	for z, c := range Conventions() {
		b.Rightmost += b.Conventions[z] * float64(bit(c.Rightmost))
		b.RankPlays += b.Conventions[z] * float64(bit(c.RankPlays))
	}
	// Rounding can take a sum past 1, which would make its complement negative.
	b.Rightmost, b.RankPlays = min(b.Rightmost, 1), min(b.RankPlays, 1)
	return b
}

// infer completes a hidden variable, with one entry of evidence per turn.
func (s *State) infer(seat int, hidden games.Hidden) games.Hidden {
	b := s.beliefs[seat]
	if b == nil {
		b = newBelief(seat, s.dealt[1-seat])
	}
	for len(b.evidence) < len(s.turns) {
		b = b.after(s.turns[:len(b.evidence)+1])
	}
	s.beliefs[seat] = b
	hidden.Truth, hidden.Prior = s.conventions[1-seat].index(), play.Uniform(4)
	return hidden.Infer(b.evidence)
}

// belief is a seat's joint knowledge of its hand and its partner's convention.
// Its slices are never written to once made, so that clones can share them.
type belief struct {
	seat   int
	unseen [faces]int // copies in the seat's hand or the deck
	size   int        // of the seat's hand
	// listed is how many slots, from the left, the candidates spell out. Cards
	// drawn since the partner last looked at the hand need not be.
	listed     int
	candidates []candidate
	// chance is, by convention, that of the partner's moves given the cards seen.
	chance   [4]float64
	evidence [][]float64
}

// candidate is a hand, with the chance of the partner's moves by convention.
type candidate struct {
	hand   [handSize]face
	chance [4]float64
}

func newBelief(seat int, partnerHand []face) *belief {
	b := &belief{seat: seat, size: handSize, chance: [4]float64{1, 1, 1, 1}}
	b.candidates = []candidate{{chance: b.chance}}
	for f := range b.unseen {
		b.unseen[f] = copies[f%ranks]
	}
	for _, f := range partnerHand {
		b.see(f)
	}
	return b
}

// after returns the belief once the last of turns is known.
func (b belief) after(turns []Turn) *belief {
	t, luck := turns[len(turns)-1], 1.0 // luck: the chances that no convention alters
	switch {
	case t.seat == b.seat && t.hint == nil:
		luck = b.see(t.face)
		b.reveal(t)
	case t.seat == b.seat:
	case t.byBot:
		b.watchAnswer(*turns[len(turns)-2].hint, t.response)
	case !t.answer && t.tokens > 0:
		b.watchChoice(t)
	}
	if t.seat != b.seat {
		luck /= float64(max(t.choices, 1))
		for _, f := range t.drawn {
			luck *= b.see(f)
		}
	}

	before, logs := b.chance, make([]float64, len(b.chance))
	b.chance = b.average()
	for z := range logs {
		if before[z] > 0 { // a convention already ruled out keeps 0
			logs[z] = math.Log(luck * b.chance[z] / before[z])
		}
	}
	b.evidence = append(slices.Clip(b.evidence), logs)
	return &b
}

func (b *belief) unseenCards() int {
	total := 0
	for _, n := range b.unseen {
		total += n
	}
	return total
}

// see counts a card as seen, and returns the chance of its having been that one.
func (b *belief) see(f face) float64 {
	chance := float64(b.unseen[f]) / float64(b.unseenCards())
	b.unseen[f]--
	return chance
}

// reveal removes the card that the seat spent from every candidate that had it.
func (b *belief) reveal(t Turn) {
	b.size += len(t.drawn) - 1
	if t.response.Slot >= b.listed {
		return
	}
	var kept []candidate
	for _, c := range b.candidates {
		if c.hand[t.response.Slot] == t.face {
			copy(c.hand[t.response.Slot:], c.hand[t.response.Slot+1:])
			kept = append(kept, c)
		}
	}
	b.candidates, b.listed = kept, b.listed-1
}

// watchAnswer rules out the conventions that read a hint otherwise.
func (b *belief) watchAnswer(hint Hint, response Response) {
	b.candidates = slices.Clone(b.candidates)
	for z, convention := range Conventions() {
		if convention.Read(hint) != response {
			for i := range b.candidates {
				b.candidates[i].chance[z] = 0
			}
		}
	}
}

// watchChoice weighs every hand by the chance that a partner who could hint gave
// the hint that it did, or none.
func (b *belief) watchChoice(t Turn) {
	var (
		scratch     = scratches.Get().(*[]candidate)
		kept        = (*scratch)[:0]
		left        = b.unseen
		allowed     = allowedFaces(t.hint)
		conventions = Conventions()
		current     candidate
		single      [faces]marks
		fill        func(slot int, before marks)
	)
	for f := range single {
		single[f] = marksOf(face(f), &t.stacks)
	}
	fill = func(slot int, before marks) {
		if slot == b.size {
			c := current
			for z, convention := range conventions {
				if c.chance[z] > 0 {
					c.chance[z] *= convention.among(before).chanceOf(t.hint)
				}
			}
			if c.chance != [4]float64{} {
				kept = append(kept, c)
			}
			return
		}
		first, last := face(0), face(faces-1)
		if slot < b.listed {
			first, last = current.hand[slot], current.hand[slot]
		}
		for f := first; f <= last; f++ {
			if allowed[slot][f] && left[f] > 0 {
				current.hand[slot] = f
				left[f]--
				fill(slot+1, before.then(single[f]))
				left[f]++
			}
		}
	}
	for _, current = range b.candidates {
		fill(0, marks{})
	}
	b.candidates, b.listed, *scratch = slices.Clone(kept), b.size, kept
	scratches.Put(scratch)
}

// scratches spare a list of up to a million candidates from being grown each time.
var scratches = sync.Pool{New: func() any { return new([]candidate) }}

// allowedFaces says which cards each slot can hold, given a hint or nil.
func allowedFaces(hint *Hint) (allowed [handSize][faces]bool) {
	for slot := range allowed {
		for f := range face(faces) {
			allowed[slot][f] = hint == nil || (f.value(hint.ByRank) == hint.value) == slices.Contains(hint.Slots, slot)
		}
	}
	return allowed
}

// chanceOf returns the chance that a bot with this offer gives a hint, or none.
func (o offer) chanceOf(hint *Hint) float64 {
	if hint == nil {
		return float64(bit(o.size() == 0))
	}
	if o.byRank != hint.ByRank || o.values&(1<<hint.value) == 0 {
		return 0
	}
	return 1 / float64(o.size())
}

// average weighs the candidates by their chance of being dealt from the unseen
// cards.
func (b *belief) average() (chance [4]float64) {
	perDeal := 1.0
	for slot := range b.listed {
		perDeal /= float64(b.unseenCards() - slot)
	}
	left := b.unseen
	for i := range b.candidates {
		c, ways := &b.candidates[i], 1
		for _, f := range c.hand[:b.listed] {
			ways *= max(left[f], 0)
			left[f]--
		}
		for _, f := range c.hand[:b.listed] {
			left[f]++
		}
		for z, p := range c.chance {
			chance[z] += float64(ways) * perDeal * p
		}
	}
	return chance
}
