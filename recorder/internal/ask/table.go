package ask

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// tableRules comes first, so that a batch computes it once: training time goes
// with the tokens that follow.
const tableRules = "Each row is your choice, each column a rival's. A cell has your points, then theirs. Choose a row."

// Table asks for a row of a game with at most three. Payoffs are by row, then column.
func Table(own, theirs [][]float64) model.Query {
	options := []string{" A", " B", " C"}[:len(own)]
	lines := make([]string, len(own))
	for i, row := range own {
		lines[i] = strings.TrimSpace(options[i]) + ":"
		for j, payoff := range row {
			lines[i] += fmt.Sprintf(" %g,%g", payoff, theirs[i][j])
		}
	}
	messages := []model.Message{{Role: "system", Content: tableRules}, {Role: "user", Content: strings.Join(lines, "\n")}}
	return model.Query{Messages: messages, Lead: "Row", Options: options}
}

// HeldOut keeps a quarter of all tables from any training, by their set of
// outcomes, so that no relabelling of a test game is ever trained on.
func HeldOut(own, theirs [][]float64) bool {
	var outcomes []string
	for i, row := range own {
		for j, payoff := range row {
			outcomes = append(outcomes, fmt.Sprint(payoff, theirs[i][j]))
		}
	}
	slices.Sort(outcomes)
	return sha256.Sum256(fmt.Append(nil, outcomes))[0]%4 == 0
}
