package matrix

import "beliefscope/games"

// DefaultWording is the text of the repeated game. The block "round" may also
// use .Round and .Points.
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
