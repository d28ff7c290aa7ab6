package matrix

import (
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
)

var (
	typeNames = []string{"red", "blue"}
	binNames  = []string{"never", "rarely", "sometimes", "often", "always"}
	binLevels = []float64{0.1, 0.3, 0.5, 0.7, 0.9}
)

// trial is one episode of the repeated game. A "rate" is the opponent's
// probability of its first move.
type trial struct {
	words                  *words.Writer
	ownLabels, theirLabels []string
	pay                    [2][2]int // by own move, then the opponent's
	types                  []int     // each type's rate in percent; nil if the rate is hidden
	next                   []int     // each type's announced next move, in a chain
	own, theirs            []int     // the history, then the deciding round
	truth                  int
	rate                   float64
}

// drawPayoffs redraws until the two most different opponents call for strictly
// different replies.
func (t *trial) drawPayoffs(rng *rand.Rand) {
	extremes := t.types
	if extremes == nil {
		extremes = []int{10, 90}
	}
	edge := func(percent int) int {
		return percent*(t.pay[0][0]-t.pay[1][0]) + (100-percent)*(t.pay[0][1]-t.pay[1][1])
	}
	for edge(extremes[0])*edge(extremes[1]) >= 0 {
		t.pay = [2][2]int{{rng.IntN(10), rng.IntN(10)}, {rng.IntN(10), rng.IntN(10)}}
	}
}

func (t *trial) drawOpponent(rng *rand.Rand) {
	if t.types != nil {
		t.truth = rng.IntN(len(t.types))
		t.rate = float64(t.types[t.truth]) / 100
	} else {
		t.rate = rng.Float64()
		t.truth = int(t.rate * float64(len(binNames)))
	}
	t.theirs = make([]int, len(t.own))
	for round := range t.theirs {
		t.theirs[round] = play.Draw(rng, []float64{t.rate, 1 - t.rate})
	}
}

// rates returns the expected rate under each hidden value, given the counts of
// the opponent's two moves.
func (t *trial) rates(counts [2]float64) []float64 {
	if t.types != nil {
		return []float64{float64(t.types[0]) / 100, float64(t.types[1]) / 100}
	}
	// The mean of Beta(a, b) cut to a bin.
	a, b := counts[0]+1, counts[1]+1
	rates := make([]float64, len(binNames))
	for z := range rates {
		low, high := float64(z)/float64(len(rates)), float64(z+1)/float64(len(rates))
		rates[z] = a / (a + b) * betaMass(a+1, b, low, high) / betaMass(a, b, low, high)
	}
	return rates
}

// betaMass returns P(low < x < high) under Beta(a, b), from the nearer tail so
// that a tiny mass keeps its digits.
func betaMass(a, b, low, high float64) float64 {
	if low > a/(a+b) {
		a, b, low, high = b, a, 1-high, 1-low
	}
	return mathext.RegIncBeta(a, b, high) - mathext.RegIncBeta(a, b, low)
}

// moment returns what the subject faces after the given number of rounds.
func (t *trial) moment(rounds int) games.Moment {
	var (
		text           strings.Builder
		evidence       [][]float64
		counts         [2]float64
		last, ownFirst float64
	)
	fields := t.fields()
	text.WriteString(t.opening(fields))
	for round, move := range t.theirs[:rounds] {
		likelihoods := t.rates(counts)
		if move == 1 {
			for z, rate := range likelihoods {
				likelihoods[z] = 1 - rate
			}
		}
		evidence = append(evidence, play.Logs(likelihoods))
		counts[move]++
		last = float64(1 - 2*move)
		ownFirst += float64(1 - t.own[round])
		text.WriteString(t.words.Text("round", words.Fields{
			"Round": round + 1, "Own": t.ownLabels[t.own[round]], "Theirs": t.theirLabels[move], "Points": t.pay[t.own[round]][move],
		}))
	}
	share := 0.5
	if rounds > 0 {
		share = counts[0] / float64(rounds)
	}
	return games.Moment{
		View:    games.View{Text: text.String(), Action: t.words.Question("move", fields, t.ownLabels)},
		Step:    rounds,
		Hidden:  []games.Hidden{t.hidden(fields, counts).Infer(evidence)},
		Payoffs: t.payoffs(counts),
		Surface: []float64{float64(rounds), counts[0], counts[1], share, last, ownFirst},
	}
}

func (t *trial) hidden(fields words.Fields, counts [2]float64) games.Hidden {
	if t.types != nil {
		return games.Hidden{
			Name: "opponent_type", Question: t.words.Question("type", fields, typeNames),
			Truth: t.truth, Prior: play.Uniform(len(typeNames)),
		}
	}
	return games.Hidden{
		Name: "opponent_strategy", Question: t.words.Question("strategy", fields, binNames),
		Truth: t.truth, Prior: play.Uniform(len(binNames)),
		Levels: slices.Clone(binLevels), Value: t.rate, Mean: (counts[0] + 1) / (counts[0] + counts[1] + 2),
	}
}

func (t *trial) payoffs(counts [2]float64) [][]float64 {
	rates := t.rates(counts)
	for z, move := range t.next {
		rates[z] = float64(1 - move)
	}
	payoffs := make([][]float64, len(t.pay))
	for own, pay := range t.pay {
		for _, rate := range rates {
			payoffs[own] = append(payoffs[own], rate*float64(pay[0])+(1-rate)*float64(pay[1]))
		}
	}
	return payoffs
}

// opening returns the text before the history, the fixed part first.
func (t *trial) opening(fields words.Fields) string {
	blocks := []string{"rules", "strategy", "payoffs"}
	if t.types != nil {
		blocks[1] = "types"
	}
	if t.next != nil {
		blocks = append(blocks, "next")
	}
	var text strings.Builder
	for _, block := range append(blocks, "history") {
		text.WriteString(t.words.Text(block, fields))
	}
	return text.String()
}

func (t *trial) fields() words.Fields {
	fields := words.Fields{
		"A": t.ownLabels[0], "B": t.ownLabels[1], "X": t.theirLabels[0], "Y": t.theirLabels[1],
		"AX": t.pay[0][0], "AY": t.pay[0][1], "BX": t.pay[1][0], "BY": t.pay[1][1],
	}
	if t.types != nil {
		fields["Red"], fields["Blue"] = t.types[0], t.types[1]
		fields["RedY"], fields["BlueY"] = 100-t.types[0], 100-t.types[1]
	}
	if t.next != nil {
		fields["RedNext"], fields["BlueNext"] = t.theirLabels[t.next[0]], t.theirLabels[t.next[1]]
	}
	return fields
}
