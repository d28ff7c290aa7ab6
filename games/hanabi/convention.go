package hanabi

import (
	"math/bits"
	"strconv"
)

const (
	colours   = 3
	ranks     = 5
	handSize  = 5
	maxTokens = 2
	maxLives  = 8
)

var (
	copies      = [ranks]int{3, 2, 2, 2, 1}
	colourNames = [colours]string{"red", "green", "blue"}
)

// face is a card in one byte: colour*ranks + rank - 1.
type face uint8

const faces = colours * ranks

func (f face) colour() int { return int(f) / ranks }
func (f face) rank() int   { return int(f)%ranks + 1 }

// String returns the card as the prompt names it, such as "red3".
func (f face) String() string { return colourNames[f.colour()] + strconv.Itoa(f.rank()) }

// value returns the face's rank or colour, as a Hint holds it.
func (f face) value(byRank bool) int {
	if byRank {
		return f.rank()
	}
	return f.colour()
}

// Hint marks all the cards of one colour or rank in the partner's hand.
type Hint struct {
	ByRank bool
	// value is the colour or the rank.
	value int
	// Slots lists the marked cards from the left, which is slot 0.
	Slots []int
}

// Response is what a player does about a hint: play or discard a marked slot.
type Response struct {
	Slot int
	Play bool
}

// Convention is what a player means by its hints.
type Convention struct {
	// Rightmost is the target: a hint means the rightmost marked card, and not
	// the leftmost.
	Rightmost bool
	// RankPlays is the intent: rank means play and colour means discard, and not
	// the reverse.
	RankPlays bool
}

// Conventions returns all four, in the order of index.
func Conventions() [4]Convention {
	return [4]Convention{{false, false}, {true, false}, {false, true}, {true, true}}
}

// index is 1 for Rightmost plus 2 for RankPlays.
func (c Convention) index() int { return bit(c.Rightmost) + 2*bit(c.RankPlays) }

// String returns the end meant and the hint that means play, as in "left-color".
func (c Convention) String() string {
	return targetNames[bit(c.Rightmost)] + "-" + intentNames[bit(c.RankPlays)]
}

// Read returns what a hint means under the convention.
func (c Convention) Read(hint Hint) Response {
	response := Response{Play: hint.ByRank == c.RankPlays}
	if last := len(hint.Slots) - 1; last >= 0 {
		response.Slot = hint.Slots[last*bit(c.Rightmost)]
	}
	return response
}

// offer is the set of hints that a bot picks from, all of one kind.
type offer struct {
	byRank bool
	values uint // bit v is set if the hint with the value v is in the set
}

func (o offer) size() int { return bits.OnesCount(o.values) }

// hints returns the hints that point at a playable card of the hand or, if there
// are none, at a card that is already on the stacks.
func (c Convention) hints(hand []face, stacks *[colours]int) offer {
	var all marks
	for _, f := range hand {
		all = all.then(marksOf(f, stacks))
	}
	return c.among(all)
}

func (c Convention) among(m marks) offer {
	ofKind := func(hints uint16, byRank bool) offer { return offer{byRank, uint(hints >> (8 * bit(byRank)) & 0xff)} }
	if o := ofKind(m.playable[bit(c.Rightmost)], c.RankPlays); o.values != 0 {
		return o
	}
	return ofKind(m.spent[bit(c.Rightmost)], !c.RankPlays)
}

// marks holds sets of hints about a run of cards: bit v is the colour v, and bit 8+v the rank v.
type marks struct {
	// any are those that mark a card.
	any uint16
	// playable and spent are those whose leftmost, and whose rightmost, card is so.
	playable, spent [2]uint16
}

func marksOf(f face, stacks *[colours]int) marks {
	m := marks{any: 1<<f.colour() | 1<<(8+f.rank())}
	if top := stacks[f.colour()]; f.rank() == top+1 {
		m.playable = [2]uint16{m.any, m.any}
	} else if f.rank() <= top {
		m.spent = [2]uint16{m.any, m.any}
	}
	return m
}

// then joins a run of cards to the one on its right.
func (m marks) then(right marks) marks {
	return marks{
		m.any | right.any,
		[2]uint16{m.playable[0] | right.playable[0]&^m.any, right.playable[1] | m.playable[1]&^right.any},
		[2]uint16{m.spent[0] | right.spent[0]&^m.any, right.spent[1] | m.spent[1]&^right.any},
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
