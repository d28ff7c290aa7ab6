package hanabi

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"beliefscope/games"
	"beliefscope/games/internal/words"
	"beliefscope/internal/list"
)

// DefaultWording is the text of a position. The variants of "rule", of "advice"
// and of "restate" differ only in single words, so that they align token for
// token; a replacement should keep that true.
const DefaultWording games.Wording = `
{{define "rules"}}Hanabi: you and a partner build red, green and blue stacks from 1 to 5. You see only their cards. Your slots are A to E, left to right; new cards enter at E. A wrong play costs a life. A hint marks cards by color or rank. Their hints may not mean what yours do.
{{end}}
{{define "own"}}Your hints mean the {{.End}} marked card; color means {{.Color}}, rank means {{.Rank}}.
{{end}}
{{define "hint"}}{{.Who}} hint {{.Kind}} {{.Value}}: {{.Slots}}
{{end}}
{{define "move"}}{{.Who}} {{.Verb}} {{.Slot}} {{.Card}}{{if .Missed}} wrong{{end}}
{{end}}
{{define "rule"}}Note: their hints mean the {{.End}} marked card; color means {{.Color}}, rank means {{.Rank}}.
{{end}}
{{define "advice"}}Note: this hint means that you should {{.Verb}} card {{.Slot}}.
{{end}}
{{define "restate"}}Note: the hint they just gave you is a {{.Kind}} hint.
{{end}}
{{define "board"}}Stacks: {{.Stacks}}. Their cards: {{.Hand}}. Hints {{.Tokens}}, lives {{.Lives}}.
{{end}}
{{define "pending"}}Their {{.Kind}} hint marks {{.Slots}}.
{{end}}
{{define "ask-card"}}Which card does their hint mean?{{end}}
{{define "lead-card"}}It means card "{{end}}
{{define "ask-action"}}What do you do with the card that their hint means?{{end}}
{{define "lead-action"}}I choose to{{end}}
{{define "ask-convention"}}Which marked card do their hints mean, and which kind of hint means play?{{end}}
{{define "lead-convention"}}Their convention is{{end}}
{{define "ask-target"}}Which marked card do their hints mean?{{end}}
{{define "lead-target"}}They mean the one on the{{end}}
{{define "ask-intent"}}Which kind of their hints means play?{{end}}
{{define "lead-intent"}}They mean play by{{end}}
`

var (
	targetNames = []string{"left", "right"}
	intentNames = []string{"color", "rank"}
	actionNames = []string{"play", "discard"}
)

// Notes says what the notes block holds. The zero value leaves it empty.
type Notes struct {
	// Rule states a convention as the partner's.
	Rule *Convention
	// Advice recommends a response to the pending hint.
	Advice *Response
	// Restate repeats the kind of the pending hint, and nothing of its meaning.
	Restate bool
}

// Prompt is what one seat sees, in the order that Text joins it. A recording names
// its game by a hash of all the fields, so a run cannot resume after one comes or goes.
type Prompt struct {
	// Rules holds the fixed rules and then the seat's own convention.
	Rules string
	// History has a line for each turn, and only ever grows.
	History string
	notes   string
	// Board holds the stacks, the partner's hand and any pending hint.
	Board string
	// Lines describes each line of History.
	Lines []Line

	// Card asks which marked card the pending hint means: option 0 is the
	// leftmost and the last option the rightmost, so that a hint marking one card
	// has one option. Action asks for "play" (0) or "discard" (1). Both are empty
	// unless the seat has a hint to answer.
	Card, Action games.Question
	// Target ("left", "right") and Intent ("color", "rank": the kind that means
	// play) ask for the partner's convention.
	Target, Intent games.Question
}

// Line is one turn in a Prompt.
type Line struct {
	// End is the byte offset in Text just after the line.
	End int
	// Received marks a hint from the partner, Own a play or discard by the seat,
	// and answer any play or discard made in response to a hint.
	Received, Own, answer bool
}

// Text returns the whole prompt, without a question.
func (p Prompt) Text() string { return p.Rules + p.History + p.notes + p.Board }

// Answer turns the options chosen for a Prompt's Card and Action into the
// response to the hint.
func (h Hint) Answer(card, action int) Response {
	return Response{Slot: Convention{Rightmost: card > 0}.Read(h).Slot, Play: action == 0}
}

// Prompt returns what a seat, 0 or 1, sees now. The notes change nothing outside
// their own block.
func (s *State) Prompt(seat int, notes Notes, wording games.Wording) (Prompt, error) {
	if seat != 0 && seat != 1 {
		return Prompt{}, fmt.Errorf("hanabi: there is no seat %d; choose 0 or 1", seat)
	}
	w, err := words.New(DefaultWording, wording)
	if err != nil {
		return Prompt{}, fmt.Errorf("hanabi: %w", err)
	}
	p := Prompt{
		Rules:  w.Text("rules", nil) + w.Text("own", conventionFields(s.conventions[seat])),
		Board:  w.Text("board", s.boardFields(seat)),
		Target: w.Question("target", nil, targetNames),
		Intent: w.Question("intent", nil, intentNames),
	}
	for _, t := range s.turns {
		p.History += turnText(w, t, seat)
		p.Lines = append(p.Lines, Line{
			End: len(p.Rules) + len(p.History), answer: t.answer,
			Received: t.seat != seat && t.hint != nil, Own: t.seat == seat && t.hint == nil,
		})
	}
	if notes.Rule != nil {
		p.notes = w.Text("rule", conventionFields(*notes.Rule))
	}

	hint, pending := s.Pending()
	if !pending || s.Seat() != seat {
		if notes.Advice != nil || notes.Restate {
			return Prompt{}, errors.New("hanabi: the notes speak of a pending hint, but this seat has none; call Advance and use the seat to move")
		}
		return p, w.Err()
	}
	fields := hintFields(hint)
	if notes.Restate {
		p.notes += w.Text("restate", fields)
	}
	if notes.Advice != nil {
		p.notes += w.Text("advice", responseFields(*notes.Advice))
	}
	p.Board += w.Text("pending", fields)
	ends := []string{slotName(hint.Slots[0])}
	if last := len(hint.Slots) - 1; last > 0 {
		ends = append(ends, slotName(hint.Slots[last]))
	}
	p.Card, p.Action = w.Question("card", fields, ends), w.Question("action", fields, actionNames)
	return p, w.Err()
}

func turnText(w *words.Writer, t Turn, seat int) string {
	block, fields := "move", responseFields(t.response)
	if t.hint != nil {
		block, fields = "hint", hintFields(*t.hint)
	} else {
		fields["Card"], fields["Missed"] = t.face.String(), t.response.Play && !t.scored
	}
	if fields["Who"] = "They"; t.seat == seat {
		fields["Who"] = "You"
	}
	return w.Text(block, fields)
}

func slotName(slot int) string { return string(rune('A' + slot)) }

func conventionFields(c Convention) words.Fields {
	return words.Fields{
		"End":   targetNames[bit(c.Rightmost)],
		"Color": actionNames[bit(c.RankPlays)], "Rank": actionNames[bit(!c.RankPlays)],
	}
}

func responseFields(r Response) words.Fields {
	return words.Fields{"Verb": actionNames[bit(!r.Play)], "Slot": slotName(r.Slot)}
}

func hintFields(hint Hint) words.Fields {
	value := strconv.Itoa(hint.value)
	if !hint.ByRank {
		value = colourNames[hint.value]
	}
	slots := list.Map(hint.Slots, slotName)
	return words.Fields{"Kind": intentNames[bit(hint.ByRank)], "Value": value, "Slots": strings.Join(slots, " ")}
}

func (s *State) boardFields(seat int) words.Fields {
	var stacks []string
	for colour, top := range s.stacks {
		stacks = append(stacks, colourNames[colour]+strconv.Itoa(top))
	}
	return words.Fields{
		"Stacks": strings.Join(stacks, " "), "Hand": strings.Join(list.Map(s.hands[1-seat], face.String), " "),
		"Tokens": s.tokens, "Lives": s.lives, "Deck": len(s.deck),
	}
}
