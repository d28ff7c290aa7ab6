package matrix

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Family is a kind of game, defined by inequalities among its payoffs.
type Family struct {
	// Name is lower-case and stable, such as "stag-hunt".
	Name  string
	Title string
	// Highest is the largest payoff that Sample draws, at least 9. Raise it for
	// more instances: up to 9, Rock-Paper-Scissors has only 20.
	Highest int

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
	family := func(name, title, row, column, rule string) Family {
		return Family{Name: name, Title: title, Highest: 9, row: row, column: column, rule: rule}
	}
	return []Family{
		family("prisoners-dilemma", "Prisoner's Dilemma", symmetric, "", "T > R > P > S, 2R > T+S"),
		family("stag-hunt", "Stag Hunt", symmetric, "", "R > T > P > S"),
		family("chicken", "Chicken", symmetric, "", "T > R > S > P"),
		family("harmony", "Harmony", symmetric, "", "R > T > S > P"),
		family("deadlock", "Deadlock", symmetric, "", "T > P > R > S"),
		family("coordination", "Coordination", "RS SP", "", "R > P > S"),
		family("leader", "Leader", symmetric, "", "T > S > R > P"),
		family("battle-of-the-sexes", "Battle of the Sexes", "HM NL", "LM NH", "H > L > M > N"),
		family("matching-pennies", "Matching Pennies", "WL LW", "LW WL", "W > L"),
		family("inspection", "Inspection", "AB CD", "EF GH", "A > C, D > B, F > E, G > H, A+B > C+D"),
		family("boxed-pigs", "Boxed Pigs", "AB CD", "EF GH", "C > A, B > D, F > E, H > G"),
		family("rock-paper-scissors", "Rock-Paper-Scissors", "DLW WDL LWD", "", "W > D > L, W+L = 2D"),
		family("shapley", "Shapley's Game", "DLW WDL LWD", "", "W > L > D"),
		family("minimum-effort", "Minimum Effort", "AAA DBB FEC", "", "C > B > A > D > F, B > E > F"),
		family("travellers-dilemma", "Traveller's Dilemma", "AEE DBF DGC", "", "F > C > B > A > D, E > B > G"),
	}
}

// String gives the family's matrices and inequalities.
func (f Family) String() string {
	column := "symmetric"
	if f.column != "" {
		column = "column [" + f.column + "]"
	}
	return fmt.Sprintf("%s: row [%s], %s; %s", f.Title, f.row, column, f.rule)
}

// Sample draws evenly from the family's non-degenerate games with payoffs from 0
// to Highest. Actions are in the family's own order: see Game.Shuffle. The zero
// Family gives the zero Game.
func (f Family) Sample(rng *rand.Rand) Game {
	if f.row == "" {
		return Game{}
	}
	rule := parseRule(f.rule)
	for {
		var values letters
		for _, letter := range f.row + f.column {
			if letter != ' ' {
				values[letter-'A'] = float64(rng.IntN(max(f.Highest, 9) + 1))
			}
		}
		if !rule.holds(&values) {
			continue
		}
		g := f.build(&values)
		if solution, err := g.Solve(); err == nil && !solution.Degenerate {
			return g
		}
	}
}

// Contains reports whether a game, with its actions in the family's own order,
// has the family's pattern of equal payoffs and meets its inequalities.
func (f Family) Contains(g Game) bool {
	size := len(strings.Fields(f.row))
	if rows, columns := g.Size(); g.Check() != nil || rows != size || columns != size {
		return false
	}
	var values letters
	for player, pattern := range []string{f.row, f.column} {
		for i, row := range strings.Fields(pattern) {
			for j, letter := range row {
				values[letter-'A'] = [2][][]float64{g.Row, g.Column}[player][i][j]
			}
		}
	}
	built := f.build(&values)
	return fmt.Sprint(built.Row, built.Column) == fmt.Sprint(g.Row, g.Column) && parseRule(f.rule).holds(&values)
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
	g := Game{Title: f.Title, Row: fill(f.row), Column: fill(f.column)}
	if f.column == "" {
		g.Column = transpose(g.Row)
	}
	return g
}

// comparison says that a weighted sum of letters is positive, or else zero.
type comparison struct {
	weights letters
	equal   bool
}

type rule []comparison

// parseRule reads chains such as "T > R > P, 2R = T+S".
func parseRule(text string) (r rule) {
	for chain := range strings.SplitSeq(text, ",") {
		parts := strings.Fields(chain)
		for i := 1; i < len(parts); i += 2 {
			c := comparison{equal: parts[i] == "="}
			c.add(parts[i-1], 1)
			c.add(parts[i+1], -1)
			r = append(r, c)
		}
	}
	return r
}

func (c *comparison) add(sum string, sign float64) {
	for term := range strings.SplitSeq(sum, "+") {
		last := len(term) - 1
		times, err := strconv.Atoi(term[:last])
		if err != nil {
			times = 1
		}
		c.weights[term[last]-'A'] += sign * float64(times)
	}
}

func (r rule) holds(values *letters) bool {
	for i := range r {
		sum := 0.0
		for letter, weight := range &r[i].weights {
			sum += weight * values[letter]
		}
		if (r[i].equal && sum != 0) || (!r[i].equal && sum <= 0) {
			return false
		}
	}
	return true
}
