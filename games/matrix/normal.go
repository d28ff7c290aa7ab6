package matrix

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"beliefscope/internal/list"
)

// Game is a two-player game in normal form.
type Game struct {
	Title string
	// Row[i][j] and Column[i][j] are the two players' payoffs when the row player
	// picks action i and the column player action j.
	Row, Column [][]float64
	// Players and Actions hold names, the row player's first. They are optional.
	Players [2]string
	Actions [2][]string
}

// Size returns the number of actions of the row and of the column player.
func (g Game) Size() (rows, columns int) {
	if len(g.Row) == 0 {
		return 0, 0
	}
	return len(g.Row), len(g.Row[0])
}

// Check returns an error unless the payoffs are two finite matrices of one shape.
func (g Game) Check() error {
	rows, columns := g.Size()
	if rows == 0 || columns == 0 {
		return errors.New("the game has no payoffs; give each player at least one action")
	}
	for player, payoffs := range [][][]float64{g.Row, g.Column} {
		name := [2]string{"Row", "Column"}[player]
		if len(payoffs) != rows {
			return fmt.Errorf("%s has %d rows and Row has %d; give both the same shape", name, len(payoffs), rows)
		}
		for i, row := range payoffs {
			if len(row) != columns {
				return fmt.Errorf("%s[%d] has %d payoffs and Row[0] has %d; give every row the same length", name, i, len(row), columns)
			}
			for j, payoff := range row {
				if !list.Finite(payoff) {
					return fmt.Errorf("%s[%d][%d] is %v; payoffs must be finite", name, i, j, payoff)
				}
			}
		}
	}
	return nil
}

// Action returns the name of an action of player 0 (row) or 1 (column), or its
// number from 1 if it has none.
func (g Game) Action(player, action int) string {
	if names := g.Actions[player]; action < len(names) && names[action] != "" {
		return names[action]
	}
	return strconv.Itoa(action + 1)
}

// Swap returns the game as the column player sees it.
func (g Game) Swap() Game {
	return Game{
		Title: g.Title, Row: transpose(g.Column), Column: transpose(g.Row),
		Players: [2]string{g.Players[1], g.Players[0]}, Actions: [2][]string{g.Actions[1], g.Actions[0]},
	}
}

// Shuffle returns the game with each player's actions in a random order. A
// symmetric game stays symmetric: both players get the same order.
func (g Game) Shuffle(rng *rand.Rand) Game {
	rows, columns := g.Size()
	rowOrder, columnOrder := rng.Perm(rows), rng.Perm(columns)
	if g.symmetric() {
		columnOrder = rowOrder
	}
	out := Game{Title: g.Title, Players: g.Players}
	for _, i := range rowOrder {
		out.Row, out.Column = append(out.Row, list.Pick(g.Row[i], columnOrder)), append(out.Column, list.Pick(g.Column[i], columnOrder))
	}
	for player, order := range [][]int{rowOrder, columnOrder} {
		if len(g.Actions[player]) == len(order) {
			out.Actions[player] = list.Pick(g.Actions[player], order)
		}
	}
	return out
}

func (g Game) symmetric() bool {
	return slices.EqualFunc(g.Row, transpose(g.Column), slices.Equal)
}

func transpose(m [][]float64) [][]float64 {
	if len(m) == 0 {
		return nil
	}
	t := make([][]float64, len(m[0]))
	for j := range t {
		for _, row := range m {
			t[j] = append(t[j], row[j])
		}
	}
	return t
}
