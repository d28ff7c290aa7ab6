package hanabi

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// State is a game in progress. Deal makes one. It is not safe for concurrent
// use.
type State struct {
	conventions [2]Convention
	deck        []face
	dealt       [2][]face
	hands       [2][]face
	marked      [2][]bool // by slot: whether any hint has marked the card
	stacks      [colours]int
	tokens      int
	lives       int
	lastTurns   int // left once the deck is empty
	turns       []Turn
	luck        uint64 // seeds the bots' random choices
	beliefs     [2]*belief
}

// Turn is one move. Both players know all of it, except that only the mover's partner sees drawn.
type Turn struct {
	seat   int
	stacks [colours]int // before the move, as is tokens
	tokens int
	// hint is set if the move was a hint, and the fields below if it was not.
	hint *Hint

	response Response
	face     face
	scored   bool   // a played card fitted its stack
	answer   bool   // the move was the response to a hint
	byBot    bool   // and followed the mover's own convention
	choices  int    // how many slots a bot's idle move was drawn from
	drawn    []face // no card or one
}

// Deal shuffles and deals a game in which seat 0 moves first. It takes all the
// game's chance from rng now, so that equal seeds give equal boards whatever the
// players go on to do.
func Deal(rng *rand.Rand, conventions [2]Convention) *State {
	var deck []face
	for f := range face(faces) {
		deck = append(deck, slices.Repeat([]face{f}, copies[f%ranks])...)
	}
	rng.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deal(deck, conventions, rng.Uint64())
}

func deal(deck []face, conventions [2]Convention, luck uint64) *State {
	s := &State{conventions: conventions, deck: deck[2*handSize:], tokens: maxTokens, lives: maxLives, lastTurns: 2, luck: luck}
	for seat := range s.hands {
		s.dealt[seat] = deck[seat*handSize:][:handSize]
		s.hands[seat], s.marked[seat] = slices.Clone(s.dealt[seat]), make([]bool, handSize)
	}
	return s
}

// Clone returns a copy that can be played on separately.
func (s *State) Clone() *State {
	clone := *s
	clone.turns = slices.Clone(s.turns)
	for seat := range s.hands {
		clone.hands[seat], clone.marked[seat] = slices.Clone(s.hands[seat]), slices.Clone(s.marked[seat])
	}
	return &clone
}

// Seat returns who moves next, 0 or 1.
func (s *State) Seat() int { return len(s.turns) % 2 }

// Convention returns the convention by which a seat, 0 or 1, gives hints.
func (s *State) Convention(seat int) Convention { return s.conventions[seat] }

// Score returns the number of cards on the stacks, 0 to 15.
func (s *State) Score() int { return s.stacks[0] + s.stacks[1] + s.stacks[2] }

// over reports whether the game has ended: no lives left, all stacks complete,
// or one more turn each since the last card was drawn.
func (s *State) over() bool { return s.lives == 0 || s.Score() == faces || s.lastTurns == 0 }

// Turns returns the moves so far.
func (s *State) Turns() []Turn { return slices.Clone(s.turns) }

// Pending returns the hint that the player to move has just received, if any.
func (s *State) Pending() (Hint, bool) {
	if s.over() || len(s.turns) == 0 || s.turns[len(s.turns)-1].hint == nil {
		return Hint{}, false
	}
	hint := *s.turns[len(s.turns)-1].hint
	hint.Slots = slices.Clone(hint.Slots)
	return hint, true
}

// Step makes the bot's move, unless the game is over. A bot answers a hint by
// its own convention. Otherwise it gives a play hint, or failing that a discard
// hint; or it discards a card that no hint has marked (any, if all are), or
// plays any card while discarding is illegal. It picks among equals at random.
func (s *State) Step() {
	if s.over() {
		return
	}
	seat := s.Seat()
	if hint, ok := s.Pending(); ok {
		s.spend(Turn{response: s.conventions[seat].Read(hint), answer: true, byBot: true})
		return
	}
	rng := rand.New(rand.NewPCG(s.luck, uint64(len(s.turns))))
	if o := s.conventions[seat].hints(s.hands[1-seat], &s.stacks); s.tokens > 0 && o.size() > 0 {
		var values []int
		for value := range ranks + 1 {
			if o.values&(1<<value) != 0 {
				values = append(values, value)
			}
		}
		s.hint(o.byRank, values[rng.IntN(len(values))])
		return
	}
	mustPlay := s.tokens == maxTokens
	anySlot := mustPlay || !slices.Contains(s.marked[seat], false)
	var slots []int
	for slot, marked := range s.marked[seat] {
		if anySlot || !marked {
			slots = append(slots, slot)
		}
	}
	s.spend(Turn{response: Response{slots[rng.IntN(len(slots))], mustPlay}, choices: len(slots)})
}

// Advance makes the bots' moves until a player has a hint to answer, and returns
// it. It returns false once the game is over. Answer with Respond, or with Step
// to leave it to the bot.
func (s *State) Advance() (Hint, bool) {
	for {
		if hint, ok := s.Pending(); ok || s.over() {
			return hint, ok
		}
		s.Step()
	}
}

// Respond answers the pending hint. A hint has just spent a token, so both
// playing and discarding are legal.
func (s *State) Respond(response Response) error {
	hint, ok := s.Pending()
	if !ok {
		return errors.New("hanabi: there is no hint to respond to; call Advance first")
	}
	if !slices.Contains(hint.Slots, response.Slot) {
		return fmt.Errorf("hanabi: slot %d is not marked; choose one of %v", response.Slot, hint.Slots)
	}
	s.spend(Turn{response: response, answer: true})
	return nil
}

// Receiver answers the hint that s.Seat() has just received. It must not move.
type Receiver func(s *State, hint Hint) (Response, error)

// Perfect is the Receiver that reads each hint as its sender meant it.
func Perfect(s *State, hint Hint) (Response, error) {
	return s.conventions[1-s.Seat()].Read(hint), nil
}

// Random is the Receiver that reads each hint by a convention drawn afresh, from
// the game's own seed.
func Random(s *State, hint Hint) (Response, error) {
	rng := rand.New(rand.NewPCG(s.luck, uint64(len(s.turns))))
	return Conventions()[rng.IntN(4)].Read(hint), nil
}

// Run plays to the end with a receiver for each seat; nil leaves a seat to the
// bot.
func (s *State) Run(receivers [2]Receiver) error {
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		receive := receivers[s.Seat()]
		if receive == nil {
			s.Step()
			continue
		}
		response, err := receive(s, hint)
		if err != nil {
			return err
		}
		if err := s.Respond(response); err != nil {
			return err
		}
	}
	return nil
}

// begin fills in what held before a move, and counts down the last round.
func (s *State) begin(t *Turn) {
	t.seat, t.stacks, t.tokens = s.Seat(), s.stacks, s.tokens
	if len(s.deck) == 0 {
		s.lastTurns--
	}
}

func (s *State) hint(byRank bool, value int) {
	t := Turn{hint: &Hint{ByRank: byRank, value: value}}
	s.begin(&t)
	for slot, f := range s.hands[1-t.seat] {
		if f.value(byRank) == value {
			t.hint.Slots = append(t.hint.Slots, slot)
			s.marked[1-t.seat][slot] = true
		}
	}
	s.tokens--
	s.turns = append(s.turns, t)
}

// spend plays or discards a card, and draws another into the rightmost slot.
func (s *State) spend(t Turn) {
	s.begin(&t)
	hand, marked := &s.hands[t.seat], &s.marked[t.seat]
	t.face = (*hand)[t.response.Slot]
	t.scored = t.response.Play && s.stacks[t.face.colour()]+1 == t.face.rank()
	if t.scored {
		s.stacks[t.face.colour()]++
	} else if t.response.Play {
		s.lives--
	}
	if !t.response.Play || (t.scored && t.face.rank() == ranks) {
		s.tokens = min(s.tokens+1, maxTokens)
	}

	*hand, *marked = slices.Delete(*hand, t.response.Slot, t.response.Slot+1), slices.Delete(*marked, t.response.Slot, t.response.Slot+1)
	if len(s.deck) > 0 {
		t.drawn, s.deck = s.deck[:1], s.deck[1:]
		*hand, *marked = append(*hand, t.drawn...), append(*marked, false)
	}
	s.turns = append(s.turns, t)
}
