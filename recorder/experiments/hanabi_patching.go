package experiments

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// patchSettings' LayerStep also thins the layers that are swept.
type patchSettings struct {
	probeSettings
	// Select counts the selection boards, on which the layers are picked.
	Select int `json:"select" min:"1" max:"5000"`
}

// The controls, which follow the runs in patches.
const (
	headScaling = runCount + iota
	averagedDirection
	randomVector
)

var patches = []string{
	recipient: "none", oracleAction: "oracle action", restatement: "hint restatement", oracleRule: "oracle rule",
	headScaling: "head scaling", averagedDirection: "averaged direction", randomVector: "random vector",
}

const (
	// headScale multiplies one head's output.
	headScale = 1.5
	// randomLength is that of a random vector, in lengths of the outputs that it is added to.
	randomLength = 4
)

// selection is what the selection boards decide.
type selection struct {
	// Layers holds, by run, the layer at which a donor raised intent accuracy most.
	Layers [runCount]int `json:"layers"`
	// Head is the one that the oracle action changes most, at that donor's layer.
	Head int `json:"head"`
	// Directions holds, by the hint's kind, the mean residual of the restatement
	// minus the recipient's, at that donor's layer.
	Directions map[string][]float32 `json:"directions"`
}

// sweep patches one state at a time.
type sweep struct {
	table
	probes *conventionProbes
	layers []int
	// chosen is nil on the selection boards.
	chosen *selection
}

// patching is the experiment "hanabi-transfer". It replaces one layer's head
// outputs, at the answer position of the prompt with the probe's rule, by those
// of the same state with other notes. Two controls carry nothing about the state,
// and a large random vector shows that the patched place can move the answer.
func patching(_ Setup, s patchSettings) (recorder.Experiment, error) {
	w := sweep{table: s.table}
	return recorder.Experiment{
		NeedsStates: true,
		Columns: slices.Concat(loopedColumns, []data.Column{
			{Name: "patch", Type: data.String, Levels: patches, Description: "the donor, or the control"},
			{Name: "layer", Type: data.Int, Description: "the block that is changed"},
			{Name: "selected", Type: data.Bool, Description: "whether that is the layer picked for this patch on the selection boards"},
		}),
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			w.layers, w.chosen = every(s.LayerStep, 1, run.Model.Info().Blocks), nil
			if w.probes, err = s.stageProbes(ctx, run, ownProbes, nil); err != nil {
				return err
			}
			w.chosen, err = staged(ctx, run, "selection.json", func() (*selection, error) { return w.choose(ctx, run, s.Select) })
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			return w.patch(ctx, episode, mainBoards)
		},
	}, nil
}

// patch gives the unpatched row of one state, then each donor's row at each layer,
// then the controls. On a selection board there are no controls, and a donor's row
// holds as "change" the donor's head outputs and residual minus the recipient's.
func (w sweep) patch(ctx context.Context, episode recorder.Episode, boards string) ([]data.Row, error) {
	plain, ok, err := w.matched(episode, boards)
	if !ok || err != nil {
		return nil, err
	}
	d, err := (&reader{probes: w.probes}).loop(ctx, episode.Model, plain)
	if err != nil {
		return nil, err
	}
	sources, runs, err := d.runs(ctx, episode.Model, runCount, model.Read{Site: model.Heads, Layers: w.layers}, model.Read{Site: model.Residual, Layers: w.layers})
	if runs == nil || err != nil {
		return nil, err
	}

	own := runs[recipient]
	rows := []data.Row{{Values: d.values(own), Prompt: own.Prompt}}
	rows[0].Values["patch"] = patches[recipient]
	var queries []model.Query
	add := func(patch int, edit model.Edit, selected bool) *data.Row {
		q := sources[recipient]
		q.Reads, q.Edits = nil, []model.Edit{edit}
		row := data.Row{Values: d.values(own), Prompt: own.Prompt}
		row.Values["patch"], row.Values["layer"], row.Values["selected"] = patches[patch], edit.Layer, selected
		queries, rows = append(queries, q), append(rows, row)
		return &rows[len(rows)-1]
	}
	for donor := oracleAction; donor < runCount; donor++ {
		theirs := runs[donor].States // [site][layer][unit]
		for place, layer := range w.layers {
			edit := model.Edit{Op: model.Replace, Site: model.Heads, Layer: layer, Vector: theirs[0][place], Strength: 1}
			row := add(donor, edit, w.chosen != nil && layer == w.chosen.Layers[donor])
			row.Values["donor_margin"] = d.margin(runs[donor], true)
			if w.chosen == nil {
				row.States = map[string][][]float32{"change": {change(own.States[0][place], theirs[0][place]), change(own.States[1][place], theirs[1][place])}}
			}
		}
	}
	if c := w.chosen; c != nil {
		layer, width := c.Layers[oracleAction], episode.Model.Info().HeadWidth
		heads := own.States[0][slices.Index(w.layers, layer)]
		one := make([]float32, len(heads))
		copy(one[c.Head*width:], heads[c.Head*width:][:width])
		add(headScaling, model.Edit{Op: model.Add, Site: model.Heads, Layer: layer, Vector: one, Strength: headScale - 1}, true)
		if direction, met := c.Directions[pick(kinds, d.hint.ByRank)]; met {
			add(averagedDirection, model.Edit{Op: model.Add, Site: model.Residual, Layer: c.Layers[restatement], Vector: direction, Strength: 1}, true)
		}
		add(randomVector, model.Edit{Op: model.Add, Site: model.Heads, Layer: layer, Vector: asLongAs(heads, episode.Rand("random vector")), Strength: randomLength}, true)
	}
	patched, err := episode.Model.Ask(ctx, queries)
	for i, a := range patched {
		rows[i+1].Values["margin"] = d.margin(a, true)
	}
	return rows, err
}

func vector(x []float32) blas32.Vector { return blas32.Vector{N: len(x), Inc: 1, Data: x} }

func change(from, to []float32) []float32 {
	difference := slices.Clone(to)
	blas32.Axpy(-1, vector(from), vector(difference))
	return difference
}

// asLongAs draws a vector of x's length, in any direction.
func asLongAs(x []float32, rng *rand.Rand) []float32 {
	drawn := make([]float32, len(x))
	for j := range drawn {
		drawn[j] = float32(rng.NormFloat64())
	}
	blas32.Scal(blas32.Nrm2(vector(x))/blas32.Nrm2(vector(drawn)), vector(drawn))
	return drawn
}

// choose sweeps the selection boards.
func (w sweep) choose(ctx context.Context, run *recorder.Run, boards int) (*selection, error) {
	episodes, err := run.Each(ctx, selectionBoards, boards, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		return w.patch(ctx, episode, selectionBoards)
	})
	if err != nil {
		return nil, err
	}
	episodes = slices.DeleteFunc(episodes, func(rows []data.Row) bool { return len(rows) == 0 })
	if len(episodes) == 0 {
		return nil, errNeverFinished
	}
	var chosen selection
	var best [runCount][]data.Row // [donor][episode], at the donor's layer
	for donor := oracleAction; donor < runCount; donor++ {
		swept := make([][]data.Row, len(episodes)) // [episode][layer]
		for i, rows := range episodes {
			swept[i] = rows[1+(donor-oracleAction)*len(w.layers):][:len(w.layers)]
		}
		place := bestPlace(swept)
		chosen.Layers[donor] = w.layers[place]
		for _, rows := range swept {
			best[donor] = append(best[donor], rows[place])
		}
	}
	chosen.Head, chosen.Directions = mostChanged(best[oracleAction], run.Model.Info()), meanDirections(best[restatement])
	return &chosen, nil
}

// bestPlace finds the layer whose row is right in most episodes. Margins break
// ties, since a weak model may change its choice at no layer.
func bestPlace(episodes [][]data.Row) int {
	best, most, widest := 0, -1, 0.0
	for place := range episodes[0] {
		right, total := 0, 0.0
		for _, rows := range episodes {
			margin := rows[place].Values["margin"].(float64)
			if total += margin; margin > 0 {
				right++
			}
		}
		if right > most || right == most && total > widest {
			best, most, widest = place, right, total
		}
	}
	return best
}

// mostChanged is the head whose outputs have the largest summed squared change.
func mostChanged(rows []data.Row, info model.Info) int {
	squares := make([]float32, info.Heads)
	for _, row := range rows {
		for j, v := range row.States["change"][0] {
			squares[j/info.HeadWidth] += v * v
		}
	}
	return slices.Index(squares, slices.Max(squares))
}

// meanDirections averages the residual's change by the hint's kind.
func meanDirections(rows []data.Row) map[string][]float32 {
	means, counts := map[string][]float32{}, map[string]float32{}
	for _, row := range rows {
		kind, residual := row.Values["hint_kind"].(string), row.States["change"][1]
		if counts[kind]++; means[kind] == nil {
			means[kind] = make([]float32, len(residual))
		}
		blas32.Axpy(1, vector(residual), vector(means[kind]))
	}
	for kind, sum := range means {
		blas32.Scal(1/counts[kind], vector(sum))
	}
	return means
}
