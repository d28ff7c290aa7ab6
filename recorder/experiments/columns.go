package experiments

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/games"
)

// surveyed is how many episodes are played without a model to learn a game's
// hidden variables.
const surveyed = 16

// The settings that name a game by the moments that it shows.
const (
	gameHash   = "game_hash"
	momentHash = "moment_hash"
)

// variable is a hidden variable, as a recording's columns describe it.
type variable struct {
	name    string
	levels  []string
	numeric bool
}

// survey finds the hidden variables of the moments that draw returns. Values
// that a game renames from episode to episode are recorded by their place.
//
// It also gives the settings that every design records. Their "game_hash"
// covers the sampled moments, so a run is not resumed after its game or wording changed.
func survey(game games.Game, draw func(*rand.Rand) ([]games.Moment, error)) ([]variable, map[string]any, error) {
	var variables []variable
	var moments []byte
	for seed := range uint64(surveyed) {
		drawn, err := draw(rand.New(rand.NewPCG(seed, 0)))
		if err != nil {
			return nil, nil, err
		}
		for _, m := range drawn {
			if variables == nil {
				for _, h := range m.Hidden {
					variables = append(variables, variable{h.Name, slices.Clone(h.Question.Options), h.Levels != nil})
				}
			}
			if err := check(m, variables); err != nil {
				return nil, nil, fmt.Errorf("game %s: %w", game.Name(), err)
			}
			moments = fmt.Appendf(moments, "%v %.4f\n", m.View, m.Payoffs)
			for i, h := range m.Hidden {
				moments = fmt.Appendf(moments, "%v %.4f\n", h.Question, h.Posterior)
				if levels := variables[i].levels; !slices.Equal(levels, h.Question.Options) {
					for z := range levels {
						levels[z] = "value " + strconv.Itoa(z+1)
					}
				}
			}
		}
	}
	if variables == nil {
		return nil, nil, fmt.Errorf("game %s never shows its subject a moment: call Table.Subject in Play", game.Name())
	}
	return variables, map[string]any{
		"game": game.Name(), "hidden": variables[0].name, gameHash: shortHash(moments),
	}, nil
}

func shortHash(text []byte) string {
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:6])
}

// check refuses a moment that breaks the contract of package games.
func check(m games.Moment, variables []variable) error {
	if len(m.Hidden) == 0 || len(m.Hidden) != len(variables) {
		return fmt.Errorf("step %d has %d hidden variables: give every moment the same ones, at least one", m.Step, len(m.Hidden))
	}
	for i, h := range m.Hidden {
		n := len(variables[i].levels)
		wrong := func(list []float64) bool { return len(list) != n }
		switch {
		case h.Name != variables[i].name:
			return fmt.Errorf("step %d has %q in the place of %q: keep hidden variables in one order", m.Step, h.Name, variables[i].name)
		case n < 2 || len(h.Question.Options) != n || h.Truth < 0 || h.Truth >= n:
			return fmt.Errorf("step %d: %s has %d options and Truth %d: give it the same number of options, two or more, at every moment, and an index into them",
				m.Step, h.Name, len(h.Question.Options), h.Truth)
		case wrong(h.Posterior) || h.Prior != nil && wrong(h.Prior) || h.Levels != nil && wrong(h.Levels) || slices.ContainsFunc(h.Evidence, wrong):
			return fmt.Errorf("step %d: %s has %d options: give its Posterior, Prior, Levels and each row of Evidence one number per option", m.Step, h.Name, n)
		case !(math.Abs(floats.Sum(h.Posterior)-1) < 1e-6):
			return fmt.Errorf("step %d: the posterior of %s sums to %g: normalise it", m.Step, h.Name, floats.Sum(h.Posterior))
		case i == 0 && m.Payoffs != nil && (len(m.Payoffs) != len(m.Action.Options) || slices.ContainsFunc(m.Payoffs, wrong)):
			return fmt.Errorf("step %d: Payoffs needs %d rows, one per action, of %d numbers, one per value of %s", m.Step, len(m.Action.Options), n, h.Name)
		}
	}
	return nil
}

// columns declares what the game knows of the variable.
func (v variable) columns() []data.Column {
	columns := []data.Column{
		{Name: v.name, Type: data.String, Levels: v.levels, Description: "the hidden truth"},
		v.list("prior", "the probability of each value before any observation"),
		v.list("posterior", "the exact probability of each value, given what the seat has seen"),
	}
	if v.numeric {
		columns[0].Type = data.Float
		columns = append(columns, v.list("levels", "the number that each value stands for"),
			data.Column{Name: v.name + "_bin", Type: data.String, Levels: v.levels, Description: "the value that the truth falls in"},
			data.Column{Name: v.name + "_mean", Type: data.Float, Description: "the exact posterior mean"})
	}
	return columns
}

func (v variable) list(suffix, description string) data.Column {
	return data.Column{Name: v.name + "_" + suffix, Type: data.Floats, Description: description}
}

func (v variable) fill(values map[string]any, h games.Hidden) {
	values[v.name] = v.levels[h.Truth]
	put(values, v.name+"_prior", h.Prior)
	put(values, v.name+"_posterior", h.Posterior)
	if v.numeric {
		values[v.name+"_bin"] = v.levels[h.Truth]
		values[v.name] = h.Value
		values[v.name+"_mean"] = h.Mean
		put(values, v.name+"_levels", h.Levels)
	}
}

// verbalColumns declares the forced choice about the variable.
func (v variable) verbalColumns() []data.Column {
	return []data.Column{
		v.list("verbal", "the verbal belief as a forced choice: the model's probability of naming each value"),
		{Name: v.name + "_verbal_mass", Type: data.Float, Description: "the probability that fell on any legal value"},
	}
}

var surfaceColumn = data.Column{Name: "surface", Type: data.Floats, Description: "simple counts over the history: a baseline for probes"}

// put stores a list to seven digits, which is all that float32 models give, and
// leaves an empty one missing.
func put(values map[string]any, name string, list []float64) {
	if len(list) == 0 {
		return
	}
	rounded := make([]float64, len(list))
	for i, x := range list {
		rounded[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 7, 64), 64)
	}
	values[name] = rounded
}
