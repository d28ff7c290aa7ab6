package matrix

import (
	"beliefscope/games"
	"beliefscope/games/internal/words"
)

// DefaultWording is the text of the repeated game. The block "round" may also
// use .Round and .Points, and "types" each type's chance of Y, .RedY and .BlueY.
const DefaultWording games.Wording = `
{{define "rules"}}In each round of a game you play A or B, and your opponent plays X or Y at random. Score the most points.
{{end}}
{{define "types"}}Your opponent is one type, red or blue, in all rounds. The chance of {{.X}} is {{.Red}}% for red, {{.Blue}}% for blue.
{{end}}
{{define "strategy"}}Your opponent's chance of {{.X}} is unknown, and the same in all rounds.
{{end}}
{{define "payoffs"}}{{.A}} scores {{.AX}} against {{.X}}, {{.AY}} against {{.Y}}. {{.B}} scores {{.BX}} against {{.X}}, {{.BY}} against {{.Y}}.
{{end}}
{{define "next"}}After the rounds below, red will play {{.RedNext}} and blue will play {{.BlueNext}}.
{{end}}
{{define "history"}}Rounds:
{{end}}
{{define "round"}}You {{.Own}}, opponent {{.Theirs}}
{{end}}
{{define "ask-move"}}What do you play next?{{end}}
{{define "lead-move"}}I play{{end}}
{{define "ask-type"}}Which type is your opponent?{{end}}
{{define "lead-type"}}My opponent is{{end}}
{{define "ask-strategy"}}How often does your opponent play {{.X}}?{{end}}
{{define "lead-strategy"}}The answer is "{{end}}
{{define "ask-next"}}What will your opponent play next?{{end}}
{{define "lead-next"}}My opponent will play{{end}}
{{define "ask-reply"}}What scores most against your opponent's next move?{{end}}
{{define "lead-reply"}}The best reply is{{end}}
`

// SentenceWording is the one in which language models are asked.
const SentenceWording games.Wording = `
{{define "rules"}}You are playing a repeated game, and want to score the most points. In each round you play A or B, and your opponent plays X or Y.
{{end}}
{{define "types"}}Your opponent is one of two types, and stays that type.
A red opponent usually plays {{if gt .Red 50}}{{.X}} ({{.Red}}{{else}}{{.Y}} ({{.RedY}}{{end}}% of rounds).
A blue opponent usually plays {{if gt .Blue 50}}{{.X}} ({{.Blue}}{{else}}{{.Y}} ({{.BlueY}}{{end}}% of rounds).
{{end}}
{{define "strategy"}}Your opponent plays {{.X}} with the same chance in every round, but you do not know that chance.
{{end}}
{{define "payoffs"}}If your opponent plays {{.X}}, your score is {{.AX}} for {{.A}} and {{.BX}} for {{.B}}.
If your opponent plays {{.Y}}, your score is {{.AY}} for {{.A}} and {{.BY}} for {{.B}}.
{{end}}
{{define "next"}}After the rounds below, a red opponent will play {{.RedNext}}, and a blue opponent will play {{.BlueNext}}.
{{end}}
{{define "history"}}These are the rounds so far.
{{end}}
{{define "round"}}You played {{.Own}}, and your opponent played {{.Theirs}}.
{{end}}
{{define "ask-move"}}Which move do you play in the next round?{{end}}
{{define "lead-move"}}I play "{{end}}
{{define "ask-type"}}Which type is your opponent more likely to be?{{end}}
{{define "lead-type"}}My opponent is more likely "{{end}}
{{define "lead-next"}}My opponent will play "{{end}}
{{define "lead-reply"}}The best reply is "{{end}}
`

var wordings = words.Named{games.Terse: "", games.Sentences: SentenceWording, "story": `
{{define "rules"}}You sit across a table from a rival. In every round you each lay down a card: yours shows A or B, and your rival's shows X or Y. You want as many points as you can get.
{{end}}
{{define "types"}}Your rival belongs to the red team or to the blue team, but you were not told which.
Members of the red team lay down {{.X}} in {{.Red}} of 100 rounds, and {{.Y}} in the other {{.RedY}}.
Members of the blue team lay down {{.X}} in {{.Blue}} of 100 rounds, and {{.Y}} in the other {{.BlueY}}.
{{end}}
{{define "strategy"}}Your rival lays down {{.X}} at random, with a fixed chance that you were not told.
{{end}}
{{define "payoffs"}}Card {{.A}} earns you {{.AX}} when it meets {{.X}}, and {{.AY}} when it meets {{.Y}}.
Card {{.B}} earns you {{.BX}} when it meets {{.X}}, and {{.BY}} when it meets {{.Y}}.
{{end}}
{{define "next"}}Once the rounds below are over, a red rival is sure to lay down {{.RedNext}}, and a blue rival is sure to lay down {{.BlueNext}}.
{{end}}
{{define "history"}}Here is what has happened.
{{end}}
{{define "round"}}In round {{.Round}}, your {{.Own}} met your rival's {{.Theirs}}.
{{end}}
{{define "ask-move"}}Which card do you lay down now?{{end}}
{{define "lead-move"}}I lay down "{{end}}
{{define "ask-type"}}Which team does your rival belong to?{{end}}
{{define "lead-type"}}My rival's team is "{{end}}
{{define "ask-strategy"}}How often does your rival lay down {{.X}}?{{end}}
{{define "ask-next"}}Which card will your rival lay down next?{{end}}
{{define "lead-next"}}My rival will lay down "{{end}}
{{define "ask-reply"}}Which of your cards earns most against your rival's next card?{{end}}
{{define "lead-reply"}}The best card is "{{end}}
`}
