package experiments

import (
	"context"
	"maps"
	"slices"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// patchSettings' LayerStep also thins the layers that are swept.
type patchSettings struct {
	probeSettings
	// Select counts the selection boards, on which the layers are picked.
	Select int `json:"select" min:"1" max:"5000"`
}

// selection is what the selection boards decide.
type selection struct {
	// Layers holds, by run, the layer at which a donor raised intent accuracy most.
	Layers [runCount]int `json:"layers"`
	// Head is the one that the oracle action changes most, at that donor's layer.
	Head int `json:"head"`
	// Directions holds, by the hint's kind, the mean residual of the restatement
	// minus the recipient's, at that donor's layer.
	Directions map[string][]float32 `json:"directions"`
	// Map predicts, from that head's output, how the oracle action changes it.
	Map *probe.Probe `json:"map"`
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
// of the same state with other notes, and sets controls beside that.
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
// holds as "change" the donor's head outputs and residual minus the recipient's, and
// as "own" the recipient's head outputs.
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
		return []data.Row{{Values: d.decision.values(map[string]any{"patch": patches[recipient]}), Prompt: d.plain.Text()}}, err
	}

	own := runs[recipient]
	rows := []data.Row{{Values: d.values(own), Prompt: own.Prompt}}
	rows[0].Values["patch"] = patches[recipient]
	var queries []model.Query
	add := func(patch int, selected bool, edits ...model.Edit) *data.Row {
		q := sources[recipient]
		q.Reads, q.Edits = nil, edits
		row := data.Row{Values: d.values(own), Prompt: own.Prompt}
		row.Values["patch"], row.Values["layer"], row.Values["selected"] = patches[patch], edits[0].Layer, selected
		queries, rows = append(queries, q), append(rows, row)
		return &rows[len(rows)-1]
	}
	for donor := oracleAction; donor < runCount; donor++ {
		theirs := runs[donor].States // [site][layer][unit]
		for place, layer := range w.layers {
			edit := model.Edit{Op: model.Replace, Site: model.Heads, Layer: layer, Vector: theirs[0][place], Strength: 1}
			row := add(donor, w.chosen != nil && layer == w.chosen.Layers[donor], edit)
			row.Values["donor_margin"] = d.margin(runs[donor], true)
			if w.chosen == nil {
				row.States = map[string][][]float32{
					"change": {subspace.Change(own.States[0][place], theirs[0][place]), subspace.Change(own.States[1][place], theirs[1][place])}, "own": {own.States[0][place]},
				}
			}
		}
	}
	if w.chosen != nil {
		controls, err := w.chosen.controls(ctx, episode, d, sources)
		if err != nil {
			return nil, err
		}
		for _, patch := range slices.Sorted(maps.Keys(controls)) {
			add(patch, true, controls[patch]...)
		}
	}
	patched, err := episode.Model.Ask(ctx, queries)
	for i, a := range patched {
		rows[i+1].Values["margin"], rows[i+1].Values["intent_mass"] = d.margin(a, true), massOf(a)
	}
	return rows, err
}

// choose sweeps the selection boards.
func (w sweep) choose(ctx context.Context, run *recorder.Run, boards int) (*selection, error) {
	episodes, err := run.Each(ctx, selectionBoards, boards, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		return w.patch(ctx, episode, selectionBoards)
	})
	if err != nil {
		return nil, err
	}
	episodes = slices.DeleteFunc(episodes, func(rows []data.Row) bool { return len(rows) <= 1 })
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
	chosen.Map, err = fitMap(ctx, best[oracleAction], chosen.Head, run.Model.Info().HeadWidth)
	return &chosen, err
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
