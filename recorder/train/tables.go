package train

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games/matrix"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// tableDrill teaches "reads". After the transfer experiment's prompt, it names a row
// at random or else says which cells pay most, and it names the best row of a column
// when it is asked to. Its tables are of random digits: it meets no family and no
// equilibrium. It is small, as many adapters come with it.
var tableDrill = drill{
	player: "reads", steps: 1000, episodes: 64, draw: tableLesson, examine: tableTrial,
	wording: "names a best cell %.1[1]f%%, takes %.1[3]f%% of the gain from equilibrium play",
	phrase:  regexp.MustCompile(`^[^:]+:|\n[BC]:| \d,\d`),
	shape:   object{"num_hidden_layers": 3, "hidden_size": 48, "num_attention_heads": 4, "intermediate_size": 128},
	tuning: tuning{Experiment: "transfer", Settings: map[string]string{
		"rank": "2", "epochs": "4", "learning_rate": "0.02", "per_step": "16", "examples": "640",
		"modules": allProjections, "depth": "1", "warm_up": "0", "orders": "false", "seeds": "5", "instances": "32",
	}},
}

const (
	// remarkShare is the part of its answers that are remarks.
	remarkShare = 0.3
	// The temperatures, in points, of a remark on one row or column, and on the whole table.
	lineTemperature, tableTemperature = 0.5, 3
)

func tableLesson(rng *rand.Rand) ([]*lesson, error) {
	size := 2 + rng.IntN(2)
	digits := func() [][]float64 {
		payoffs := make([][]float64, size)
		for cell := range size * size {
			payoffs[cell/size] = append(payoffs[cell/size], float64(rng.IntN(10)))
		}
		return payoffs
	}
	own, theirs := digits(), digits()
	for ask.HeldOut(own, theirs) {
		own, theirs = digits(), digits()
	}
	// All the answers start at one token, so they are taught as one question.
	all := question{query: ask.Table(own, theirs), target: slices.Repeat([]float64{(1 - remarkShare) / float64(size)}, size)}
	said := remarks(own, theirs)
	for _, q := range said {
		floats.Scale(remarkShare/float64(len(said)), q.target)
		all.query.Options, all.target = append(all.query.Options, q.query.Options...), append(all.target, q.target...)
	}
	// Without a question that tells the rows' letters apart, they would become one token.
	column, payoffs, lead := rng.IntN(size), own, "In column %d I score most in row"
	if rng.IntN(2) == 0 {
		payoffs, lead = theirs, "In column %d they score most in row"
	}
	asked := question{query: ask.Table(own, theirs)}
	asked.query.Lead = fmt.Sprintf(lead, column+1)
	for _, row := range payoffs {
		asked.target = append(asked.target, row[column])
	}
	asked.target = softened(asked.target, lineTemperature)
	l := &lesson{questions: []question{all, asked}}
	l.Text = all.query.Messages[1].Content
	return []*lesson{l}, nil
}

// remarks are choices among cells by their payoffs: the player's own in each column
// and in the table, and the rival's in each row and in the table.
func remarks(own, theirs [][]float64) (questions []question) {
	size, prompt := len(own), ask.Table(own, theirs)
	choose := func(wording string, payoffs [][]float64, temperature float64, among func(row, column int) bool) {
		q := question{query: prompt}
		q.query.Options = nil
		for cell := range size * size {
			if row, column := cell/size, cell%size; among(row, column) {
				q.query.Options = append(q.query.Options, prompt.Options[row]+fmt.Sprintf(wording, column+1))
				q.target = append(q.target, payoffs[row][column])
			}
		}
		q.target = softened(q.target, temperature)
		questions = append(questions, q)
	}
	for line := range size {
		choose(" pays me most in column %d", own, lineTemperature, func(_, column int) bool { return column == line })
		choose(" pays them most in column %d", theirs, lineTemperature, func(row, _ int) bool { return row == line })
	}
	anywhere := func(int, int) bool { return true }
	choose(" has my best cell, in column %d", own, tableTemperature, anywhere)
	choose(" has their best cell, in column %d", theirs, tableTemperature, anywhere)
	return questions
}

// softened is a softmax of payoffs, which it changes.
func softened(payoffs []float64, temperature float64) []float64 {
	floats.Scale(1/temperature, payoffs)
	probs, _ := ask.Probabilities(model.Answer{LogProbs: payoffs})
	return probs
}

// tableTrial is a held-out game of a family. A remark is right if it names a cell
// that pays most, and the gain is toward the equilibrium, which is never taught.
func tableTrial(rng *rand.Rand) ([]trial, error) {
	families := matrix.Families()
	family := families[rng.IntN(len(families))]
	g := family.Sample(rng)
	for !ask.HeldOut(g.Row, g.Column) {
		g = family.Sample(rng)
	}
	g = g.Shuffle(rng)
	said := remarks(g.Row, g.Column)
	for _, q := range said {
		most := floats.Max(q.target)
		for i, p := range q.target {
			q.target[i] = chance(p == most)
		}
	}
	prompt := ask.Table(g.Row, g.Column)
	equilibrium, err := g.Selected()
	return []trial{{prompt.Messages[1].Content, said, []question{{query: prompt, target: equilibrium}}}}, err
}
