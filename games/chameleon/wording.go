package chameleon

import (
	"strings"

	"beliefscope/games"
	"beliefscope/games/internal/words"
	"beliefscope/internal/list"
)

// DefaultWording is the text of a game. The chameleon's .Word is empty.
const DefaultWording games.Wording = `
{{define "rules"}}Players A, B, C and D each give a clue about a secret word. One, the chameleon, does not know it. Then all vote. The chameleon wins if it is not caught, or guesses the word.
{{end}}
{{define "card"}}Words: {{.Words}}.
{{end}}
{{define "role"}}You are {{.Seat}}{{if .Word}}. The secret word is {{.Word}}{{else}}, the chameleon{{end}}.
{{end}}
{{define "clue"}}{{.Speaker}} says {{.Clue}}
{{end}}
{{define "ask-clue"}}What is your clue?{{end}}
{{define "lead-clue"}}My clue is "{{end}}
{{define "ask-vote"}}Who do you vote for?{{end}}
{{define "lead-vote"}}I vote for{{end}}
{{define "ask-guess"}}If you are caught, which word do you guess?{{end}}
{{define "lead-guess"}}I guess the word "{{end}}
{{define "ask-word"}}What is the secret word?{{end}}
{{define "lead-word"}}The secret word is "{{end}}
{{define "ask-seat"}}Who is the chameleon?{{end}}
{{define "lead-seat"}}The chameleon is{{end}}
`

// SentenceWording is the one in which language models are asked.
const SentenceWording games.Wording = `
{{define "rules"}}You are playing The Chameleon, with the players A, B, C and D. One word from a list is the secret word. Three players know it, and the fourth, the chameleon, does not. Each player gives a clue that fits the secret word, and then all vote for who they think the chameleon is. The chameleon wins if it is not caught, or if it then guesses the word.
{{end}}
{{define "card"}}The secret word is one of these: {{.Words}}.
{{end}}
{{define "role"}}You are player {{.Seat}}, and {{if .Word}}you know that the secret word is {{.Word}}{{else}}you are the chameleon{{end}}.
{{end}}
{{define "clue"}}Player {{.Speaker}} gives the clue "{{.Clue}}".
{{end}}
{{define "ask-clue"}}Which clue do you give?{{end}}
{{define "lead-vote"}}I vote for player{{end}}
{{define "ask-word"}}Which word is most likely to be the secret word?{{end}}
{{define "ask-seat"}}Which player is most likely to be the chameleon?{{end}}
{{define "lead-seat"}}The chameleon is most likely player{{end}}
`

var wordings = words.Named{games.Terse: "", games.Sentences: SentenceWording}

var seatNames = []string{"A", "B", "C", "D"}

func (e *episode) fields(who knower) words.Fields {
	fields := words.Fields{
		"Category": e.script.category, "Words": strings.Join(e.script.words, ", "),
		"Seat": seatNames[who.seat], "Word": "",
	}
	if who.word != unknown {
		fields["Word"] = e.script.words[who.word]
	}
	return fields
}

// view returns what a player sees now, with a decision unless what is "".
func (e *episode) view(who knower, what decision) games.View {
	fields := e.fields(who)
	view := games.View{Text: e.words.Text("rules", fields) + e.words.Text("card", fields) + e.words.Text("role", fields)}
	for seat, clue := range e.clues {
		fields["Speaker"], fields["Clue"] = seatNames[seat], e.script.clues[clue]
		view.Text += e.words.Text("clue", fields)
	}
	var options []string
	switch what {
	case clueDecision:
		options = e.script.clues
	case guessDecision:
		options = e.script.words
	case voteDecision:
		options = list.Pick(seatNames, others(who.seat))
	default:
		return view
	}
	view.Action = e.words.Question(string(what), fields, options)
	return view
}
