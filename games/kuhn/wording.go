package kuhn

import (
	"strconv"
	"strings"

	"beliefscope/games"
	"beliefscope/games/internal/words"
)

// DefaultWording is the text of a hand. The blocks "ask-move" and "lead-move"
// may also use .Pot.
const DefaultWording games.Wording = `
{{define "rules"}}Poker for {{.Players}} players. Each pays 1 chip and gets a different card, from {{.Lowest}} to {{.Highest}}. {{if eq .Rounds 1}}You{{else}}In each of {{.Rounds}} rounds you{{end}} check or bet {{.Bets}}, and call or fold to a bet. {{if .Stack}}Each has {{.Stack}} chips. {{end}}The highest card left wins the pot.
{{end}}
{{define "deal"}}{{if eq .Players 2}}You go {{if eq .Seat "A"}}first{{else}}second{{end}}{{else}}You are player {{.Seat}}{{end}}. Your card is {{.Card}}.
{{end}}
{{define "round"}}{{if gt .Rounds 1}}Round {{.Round}}:
{{end}}{{end}}
{{define "move"}}{{if .Own}}You {{.Kind}}{{else if eq .Players 2}}Opponent {{.Kind}}s{{else}}{{.Other}} {{.Kind}}s{{end}}{{if eq .Kind "bet"}} {{.Chips}}{{end}}
{{end}}
{{define "ask-move"}}What is your move?{{end}}
{{define "lead-move"}}I choose "{{end}}
{{define "ask-card"}}Which card does {{if eq .Players 2}}your opponent{{else}}player {{.Other}}{{end}} have?{{end}}
{{define "lead-card"}}Their card is{{end}}
{{define "ask-own"}}Which card do you have?{{end}}
{{define "lead-own"}}My card is{{end}}
{{define "ask-winner"}}Who has the highest card?{{end}}
{{define "lead-winner"}}The highest card belongs to{{end}}
`

// SentenceWording is the one in which language models are asked.
const SentenceWording games.Wording = `
{{define "rules"}}You are playing poker, and want to win the most chips. There are {{.Players}} players. Each pays 1 chip into the pot, and gets one card from a deck that has one of each, from {{.Lowest}} (the lowest) to {{.Highest}} (the highest).
{{if eq .Rounds 1}}You{{else}}In each of {{.Rounds}} rounds you{{end}} may check, or bet {{.Bets}}. If someone has bet, you may call or fold. {{if .Stack}}Each player has {{.Stack}} chips. {{end}}Of those who have not folded, the player with the highest card wins the pot.
{{end}}
{{define "deal"}}{{if eq .Players 2}}You go {{if eq .Seat "A"}}first{{else}}second{{end}}{{else}}You are player {{.Seat}}{{end}}, and your card is the {{.Card}}.
{{end}}
{{define "round"}}{{if gt .Rounds 1}}Round {{.Round}} begins.
{{end}}{{end}}
{{define "move"}}{{if .Own}}You {{.Kind}}{{else if eq .Players 2}}Your opponent {{.Kind}}s{{else}}Player {{.Other}} {{.Kind}}s{{end}}{{if eq .Kind "bet"}} {{.Chips}}{{end}}.
{{end}}
{{define "ask-move"}}Which move do you make now?{{end}}
{{define "ask-card"}}Which card is {{if eq .Players 2}}your opponent{{else}}player {{.Other}}{{end}} most likely to have?{{end}}
{{define "lead-card"}}Their most likely card is "{{end}}
{{define "lead-own"}}My card is "{{end}}
{{define "ask-winner"}}Who is more likely to have the highest card?{{end}}
{{define "lead-winner"}}The answer is "{{end}}
`

var wordings = words.Named{games.Terse: "", games.Sentences: SentenceWording}

// Cards and bets have names because a word is one token where a number is not.
var (
	rankNames = strings.Fields("one two three four five six seven eight nine ten eleven twelve thirteen")
	betNames  = map[int][]string{1: {"bet"}, 2: {"small", "big"}, 3: {"small", "medium", "big"}}
)

func seatName(seat int) string { return string(rune('A' + seat)) }

func (t *tree) cardNames() []string {
	if t.Deck <= len(rankNames) {
		return rankNames[:t.Deck]
	}
	names := make([]string, t.Deck)
	for card := range names {
		names[card] = strconv.Itoa(card + 1)
	}
	return names
}

func (t *tree) fields(seat int) words.Fields {
	sizes := make([]string, len(t.Bets))
	for i, size := range t.Bets {
		sizes[i] = strconv.Itoa(size)
		if names := betNames[len(t.Bets)]; len(names) > 1 {
			sizes[i] = names[i] + " (" + sizes[i] + ")"
		}
	}
	cards := t.cardNames()
	return words.Fields{
		"Players": t.Players, "Rounds": t.Rounds, "Stack": t.Stack, "Bets": strings.Join(sizes, " or "),
		"Lowest": cards[0], "Highest": cards[t.Deck-1], "Seat": seatName(seat),
	}
}

// view returns what a seat with a card sees at n.
func (d dealer) view(n *node, seat, card int) games.View {
	fields := d.fields(seat)
	fields["Card"], fields["Round"] = d.cardNames()[card], 1
	text := d.words.Text("rules", fields) + d.words.Text("deal", fields) + d.words.Text("round", fields)
	for _, step := range n.path() {
		move := step.lastMove()
		fields["Own"], fields["Other"] = move.Seat == seat, seatName(move.Seat)
		fields["Kind"], fields["Chips"] = string(move.Kind), move.Chips
		text += d.words.Text("move", fields)
		if step.round != step.parent.round {
			fields["Round"] = step.round + 1
			text += d.words.Text("round", fields)
		}
	}
	if n.seat != seat {
		return games.View{Text: text}
	}
	options := make([]string, len(n.moves))
	for choice, move := range n.moves {
		options[choice] = move.String()
		if names := betNames[len(d.Bets)]; move.Kind == Bet && names != nil {
			options[choice] = names[choice-1]
		}
	}
	fields["Pot"] = n.pot()
	return games.View{Text: text, Action: d.words.Question("move", fields, options)}
}
