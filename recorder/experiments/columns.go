package experiments

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
)

// A game is played without a model to learn its hidden variables and to name it.
// gameHash covers the first few of those episodes, and momentHash all.
const (
	fewEpisodes = 16
	surveyed    = 64
)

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
	// plain marks one that is not asked for: see [games.Question.Plain].
	plain bool
}

// survey finds the hidden variables of the moments that draw returns. Values
// that a game renames from episode to episode are recorded by their place.
//
// It also gives the settings that every design records. Their hashes keep a run from
// being resumed, or taken from the cache, after its game or wording changed. gameHash is
// what every release computes, and momentHash covers all that a moment holds.
func survey(game games.Game, draw func(*rand.Rand) ([]games.Moment, error)) ([]variable, map[string]any, error) {
	var variables []variable
	var moments []byte
	var all []games.Moment
	for seed := range uint64(surveyed) {
		drawn, err := draw(rand.New(rand.NewPCG(seed, 0)))
		if err != nil {
			return nil, nil, err
		}
		for _, m := range drawn {
			if variables == nil {
				for _, h := range m.Hidden {
					variables = append(variables, variable{h.Name, slices.Clone(h.Question.Options), h.Levels != nil, h.Question.Plain()})
				}
			}
			if err := check(m, variables); err != nil {
				return nil, nil, fmt.Errorf("game %s: %w", game.Name(), err)
			}
			all = append(all, m)
			if seed >= fewEpisodes {
				continue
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
		schema.GameSetting: game.Name(), schema.HiddenSetting: variables[0].name,
		gameHash: shortHash(moments), momentHash: hashOf(all),
	}, nil
}

// hashOf covers every field of the values. Numbers keep about six digits, since
// processors differ in the last ones.
func hashOf(values ...any) string {
	var text bytes.Buffer
	for _, value := range values {
		writeValue(&text, reflect.ValueOf(value))
	}
	return shortHash(text.Bytes())
}

func writeValue(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			writeValue(w, field)
		}
	case reflect.Slice:
		fmt.Fprintln(w, v.Len())
		for i := range v.Len() {
			writeValue(w, v.Index(i))
		}
	case reflect.Float64:
		fmt.Fprintln(w, math.Round(float64(float32(v.Float()))*1e6)+0) // adding 0 turns -0 into 0
	default:
		fmt.Fprintf(w, "%#v\n", v)
	}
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
		v.list(schema.Prior, "the probability of each value before any observation"),
		v.list(schema.Posterior, "the exact probability of each value, given what the seat has seen"),
	}
	if v.numeric {
		columns[0].Type = data.Float
		columns = append(columns, v.list(schema.Levels, "the number that each value stands for"),
			data.Column{Name: v.name + schema.Bin, Type: data.String, Levels: v.levels, Description: "the value that the truth falls in"},
			data.Column{Name: v.name + schema.Mean, Type: data.Float, Description: "the exact posterior mean"})
	}
	return columns
}

// list declares a column with a number for each value.
func (v variable) list(ending, description string) data.Column {
	return data.Column{Name: v.name + ending, Type: data.Floats, Description: description}
}

func (v variable) fill(values map[string]any, h games.Hidden) {
	values[v.name] = v.levels[h.Truth]
	put(values, v.name+schema.Prior, h.Prior)
	put(values, v.name+schema.Posterior, h.Posterior)
	if v.numeric {
		values[v.name+schema.Bin] = v.levels[h.Truth]
		values[v.name] = h.Value
		values[v.name+schema.Mean] = h.Mean
		put(values, v.name+schema.Levels, h.Levels)
	}
}

// verbalColumns declares the forced choice about the variable.
func (v variable) verbalColumns() []data.Column {
	return []data.Column{
		v.list(schema.Verbal, "the verbal belief as a forced choice: the model's probability of naming each value"),
		{Name: v.name + schema.VerbalMass, Type: data.Float, Description: "the probability that fell on any legal value"},
	}
}

func (v variable) reasoningColumn() data.Column {
	return data.Column{Name: v.name + schema.Reasoning, Type: data.String, Description: "what the model wrote before it named a value, finished or not"}
}

var actionReasoning = data.Column{Name: schema.Action + schema.Reasoning, Type: data.String, Description: "what the model wrote before it acted, finished or not"}

var payoffsColumn = data.Column{
	Name: schema.ActionPayoffs, Type: data.Floats, Description: "each option's expected payoff under each hidden value, option by option, after the history that is shown",
}

var surfaceColumn = data.Column{Name: schema.Surface, Type: data.Floats, Description: "simple counts over the history: a baseline for probes"}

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
