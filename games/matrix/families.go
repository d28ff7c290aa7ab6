package matrix

import (
	"math/rand/v2"
	"strings"

	"beliefscope/internal/list"
)

// Family is a kind of game, defined by inequalities among its payoffs.
type Family struct {
	// Name is lower-case and stable, such as "stag-hunt".
	Name  string
	title string
	// row and column spell out the matrices: a capital letter for each payoff, and
	// a space between rows. No column means a symmetric game.
	row, column string
	rule        string
}

// Families returns the 15 families: eleven of 2x2 games and four of 3x3. In a
// symmetric 2x2 family the row player's payoffs are R, S in the first row and
// T, P in the second.
func Families() []Family {
	const symmetric = "RS TP"
	return []Family{
		{"prisoners-dilemma", "Prisoner's Dilemma", symmetric, "", "T > R > P > S, R+R > T+S"},
		{"stag-hunt", "Stag Hunt", symmetric, "", "R > T > P > S"},
		{"chicken", "Chicken", symmetric, "", "T > R > S > P"},
		{"harmony", "Harmony", symmetric, "", "R > T > S > P"},
		{"deadlock", "Deadlock", symmetric, "", "T > P > R > S"},
		{"coordination", "Coordination", "RS SP", "", "R > P > S"},
		{"leader", "Leader", symmetric, "", "T > S > R > P"},
		{"battle-of-the-sexes", "Battle of the Sexes", "HM NL", "LM NH", "H > L > M > N"},
		{"matching-pennies", "Matching Pennies", "WL LW", "LW WL", "W > L"},
		{"inspection", "Inspection", "AB CD", "EF GH", "A > C, D > B, F > E, G > H, A+B > C+D"},
		{"boxed-pigs", "Boxed Pigs", "AB CD", "EF GH", "C > A, B > D, F > E, H > G"},
		{"rock-paper-scissors", "Rock-Paper-Scissors", "DLW WDL LWD", "", "W > D > L, W+L = D+D"},
		{"shapley", "Shapley's Game", "DLW WDL LWD", "", "W > L > D"},
		{"minimum-effort", "Minimum Effort", "AAA DBB FEC", "", "C > B > A > D > F, B > E > F"},
		{"travellers-dilemma", "Traveller's Dilemma", "AEE DBF DGC", "", "F > C > B > A > D, E > B > G"},
	}
}

// Sample draws evenly from the family's non-degenerate games with payoffs from 0
// to 9. Actions are in the family's own order: see Game.Shuffle. The zero
// Family gives the zero Game.
func (f Family) Sample(rng *rand.Rand) Game {
	if f.row == "" {
		return Game{}
	}
	chains := f.chains()
	for {
		var values letters
		for _, letter := range f.row + f.column {
			if letter != ' ' {
				values[letter-'A'] = float64(rng.IntN(10))
			}
		}
		if !values.obey(chains) {
			continue
		}
		g := f.build(&values)
		if solution, err := g.Solve(); err == nil && !solution.Degenerate {
			return g
		}
	}
}

// letters holds a payoff for each capital letter.
type letters [26]float64

func (f Family) build(values *letters) Game {
	fill := func(pattern string) (payoffs [][]float64) {
		for _, row := range strings.Fields(pattern) {
			var cells []float64
			for _, letter := range row {
				cells = append(cells, values[letter-'A'])
			}
			payoffs = append(payoffs, cells)
		}
		return payoffs
	}
	g := Game{Title: f.title, Row: fill(f.row), Column: fill(f.column)}
	if f.column == "" {
		g.Column = transpose(g.Row)
	}
	return g
}

// chains cuts a rule such as "T > R > P, R+R = T+S" into its sums and the signs between them.
func (f Family) chains() [][]string { return list.Map(strings.Split(f.rule, ","), strings.Fields) }

func (values *letters) obey(chains [][]string) bool {
	for _, chain := range chains {
		for i := 1; i < len(chain); i += 2 {
			gap := values.sum(chain[i-1]) - values.sum(chain[i+1])
			if gap < 0 || (gap == 0) != (chain[i] == "=") {
				return false
			}
		}
	}
	return true
}

// sum adds up letters with plus signs between them.
func (values *letters) sum(text string) (total float64) {
	for i := 0; i < len(text); i += 2 {
		total += values[text[i]-'A']
	}
	return total
}
