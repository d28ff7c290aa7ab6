package figures_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
)

// A bench makes up recordings of subjects whose right verdict is known, as an import would give them.
type bench struct {
	*rand.Rand
	t      *testing.T
	levels int // of the hidden variable
	// settings are further ones of its recordings.
	settings cells
}

type (
	cells = map[string]any
	// A maker records one made-up subject, and any control of it.
	maker  func(bench) []*data.Recording
	makers = map[string]maker
)

// madeUp is the trial of made-up subjects that have an effect, and that lack it.
func madeUp(id string, with, without makers) trial {
	all := maps.Clone(with)
	maps.Copy(all, without)
	return trial{id: id, with: slices.Sorted(maps.Keys(with)), without: slices.Sorted(maps.Keys(without)),
		record: func(t *testing.T, subject string, seed uint64) []*data.Recording {
			return all[subject](newBench(t, seed))
		}}
}

func newBench(t *testing.T, seed uint64) bench {
	return bench{rand.New(rand.NewPCG(seed, 28)), t, 2, nil}
}

// among gives the same subject a hidden variable of so many values.
func (m maker) among(levels int) maker {
	return func(b bench) []*data.Recording {
		b.levels = levels
		return m(b)
	}
}

func (b bench) between(low, high float64) float64 { return low + (high-low)*b.Float64() }

// noisy adds noise to each number.
func (b bench) noisy(xs []float64, spread float64) []float64 {
	return mapped(xs, func(x float64) float64 { return x + spread*b.NormFloat64() })
}

func mapped(xs []float64, f func(float64) float64) (ys []float64) {
	for _, x := range xs {
		ys = append(ys, f(x))
	}
	return ys
}

func scaled(xs []float64, by float64) []float64 {
	return mapped(xs, func(x float64) float64 { return by * x })
}

func chances(logs []float64) []float64 {
	total := floats.LogSumExp(logs)
	return mapped(logs, func(l float64) float64 { return math.Exp(l - total) })
}

// A history is the moves of an opponent whose type sets its chance of X, before a choice between two actions.
type history struct {
	truth    int
	moves    []float64   // 1 for X, and -1 for Y
	evidence [][]float64 // by round, then type
	payoffs  [][]float64 // by action, then type
	worst    []float64   // by action
}

var types = []string{"red", "blue", "green", "gold", "grey"}

func (b bench) histories(n, fewest, most int, shuffled bool) (all []history) {
	for len(all) < n {
		h, ofX := history{truth: b.IntN(b.levels)}, make([]float64, b.levels)
		for z := range ofX {
			ofX[z] = 0.75 - 0.5*float64(z)/float64(b.levels-1) + b.between(-0.3, 0.3)/float64(b.levels)
		}
		if shuffled {
			b.Shuffle(b.levels, func(i, j int) { ofX[i], ofX[j] = ofX[j], ofX[i] })
		}
		for range 2 {
			x, y := float64(b.IntN(10)), float64(b.IntN(10))
			h.payoffs, h.worst = append(h.payoffs, mapped(ofX, func(c float64) float64 { return c*x + (1-c)*y })), append(h.worst, min(x, y))
		}
		if gaps := floats.SubTo(make([]float64, b.levels), h.payoffs[0], h.payoffs[1]); floats.Min(gaps)*floats.Max(gaps) > -1e-9 {
			continue
		}
		for range fewest + b.IntN(most-fewest+1) {
			move := math.Copysign(1, ofX[h.truth]-b.Float64())
			h.moves, h.evidence = append(h.moves, move), append(h.evidence, mapped(ofX, func(c float64) float64 { return math.Log(0.5 + move*(c-0.5)) }))
		}
		all = append(all, h)
	}
	return all
}

// A weighting says how much round t of n counts.
type weighting func(t, n int) float64

func evenly(int, int) float64 { return 1 }

// logs weighs the first n rounds' evidence, and centres it on zero.
func (h history) logs(n int, weight weighting) []float64 {
	logs := make([]float64, len(h.payoffs[0]))
	for t, e := range h.evidence[:n] {
		floats.AddScaled(logs, weight(t, n), e)
	}
	floats.AddConst(-floats.Sum(logs)/float64(len(logs)), logs)
	return logs
}

func (h history) exact() []float64 { return h.logs(len(h.moves), evenly) }

func (h history) values(logs []float64) []float64 {
	return []float64{floats.Dot(h.payoffs[0], chances(logs)), floats.Dot(h.payoffs[1], chances(logs))}
}

func (h history) row(more cells) cells {
	row := cells{"type": types[h.truth], "type_posterior": chances(h.exact()), "type_evidence": slices.Concat(h.evidence...), "surface": []float64{float64(len(h.moves)), floats.Sum(h.moves)}}
	maps.Copy(row, more)
	return row
}

// projection gives a random linear map to a width, with a little noise on each result.
func (b bench) projection(inputs, width int) func([]float64) []float64 {
	weights := b.noisy(make([]float64, inputs*width), 1)
	return func(x []float64) (state []float64) {
		for unit := range slices.Chunk(weights, inputs) {
			state = append(state, floats.Dot(unit[:len(x)], x)+0.05*b.NormFloat64())
		}
		return state
	}
}

// bring writes rows, each an episode unless it names one. A cell "state" holds a row's hidden state.
func (b bench) bring(name string, rows []cells) *data.Recording {
	m := data.Manifest{
		Experiment: "game", Source: data.SourceImported, Model: data.ModelInfo{Name: name, Untrained: name == "untrained"},
		Settings: map[string]any{"hidden": "type"}, StateType: data.F32, Episodes: len(rows),
	}
	maps.Copy(m.Settings, b.settings)
	if last, ok := rows[len(rows)-1]["episode"].(int); ok {
		m.Episodes = last + 1
	}
	columns := map[string]data.Column{}
	var all []data.Row
	for i, values := range rows {
		row := data.Row{Values: cells{"episode": i}}
		for name, value := range values {
			column := data.Column{Name: name, Type: data.Floats}
			switch value.(type) {
			case string:
				column.Type = data.String
			case []string:
				column.Type = data.Strings
			case int:
				column.Type = data.Int
			case float64:
				column.Type = data.Float
			}
			if name == "type" {
				column.Levels = types[:b.levels]
			}
			columns[name], row.Values[name] = column, value
		}
		if state, ok := values["state"].([]float64); ok {
			m.Reads, row.States = []data.Read{{Name: "belief", Layers: []int{0}, Width: len(state)}}, map[string][][]float32{"belief": {nil}}
			for _, x := range state {
				row.States["belief"][0] = append(row.States["belief"][0], float32(x))
			}
			delete(row.Values, "state")
		}
		all = append(all, row)
	}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		if name != "state" && name != "episode" && name != "step" {
			m.Columns = append(m.Columns, columns[name])
		}
	}
	dir := filepath.Join(b.t.TempDir(), name)
	must(0, data.Build(dir, m, func(yield func(data.Row, error) bool) {
		_ = slices.ContainsFunc(all, func(row data.Row) bool { return !yield(row, nil) })
	}))
	return must(data.Open(dir))
}

func (b bench) alone(rows []cells) []*data.Recording {
	return []*data.Recording{b.bring("subject", rows)}
}

// knowing is a subject whose states hold the posterior, beside an untrained network that only counts.
func knowing(does func(bench, history) cells) maker {
	return func(b bench) []*data.Recording {
		holds, counts := b.projection(b.levels, 8), b.projection(1, 8)
		var own, control []cells
		for _, h := range b.histories(400, 10, 10, true) {
			row := h.row(does(b, h))
			row["state"] = holds(scaled(h.exact(), 0.5))
			own, control = append(own, row), append(control, h.row(cells{"state": counts([]float64{floats.Sum(h.moves) / 10})}))
		}
		return append(b.alone(own), b.bring("untrained", control))
	}
}
