package experiments

import (
	"context"
	"errors"
	"slices"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

type patchSettings struct {
	// Select counts the selection boards, on which the layer is picked.
	Select int `json:"select"`
	// LayerStep thins the layers that are swept.
	LayerStep int `json:"layer_step"`
}

var patches = []string{"none", "oracle action", "hint restatement", "head scaling", "averaged direction"}

// selection is what the selection boards decide.
type selection struct {
	// Layer is where the oracle donor raised intent accuracy most.
	Layer int `json:"layer"`
	// Average is the mean of that donor's head outputs less the recipient's, there.
	Average []float32 `json:"average"`
}

// patching is the experiment "hanabi-transfer". It replaces one layer's head
// outputs, at the answer position of a prompt without notes, by those of the
// same state with notes. Two controls at the selected layer carry nothing about
// the state's convention: doubling the outputs, and adding the average change.
func patching(t table, _ Setup, s patchSettings) (recorder.Experiment, error) {
	var chosen *selection
	return recorder.Experiment{
		Columns: slices.Concat(decisionColumns, []data.Column{
			{Name: "patch", Type: data.String, Levels: patches, Description: "the donor, or the control"},
			{Name: "layer", Type: data.Int, Description: "the block whose head outputs are changed"},
			{Name: "selected", Type: data.Bool, Description: "whether that is the layer picked on the selection boards"},
			{Name: "margin", Type: data.Float, Description: "the log-odds of the meant action"},
		}),
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			chosen, err = staged(ctx, run, "selection.json", func() (*selection, error) { return t.selectLayer(ctx, run, s) })
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			rows, err := t.patch(ctx, episode, mainBoards, s, chosen)
			for i := range rows {
				rows[i].States = nil
			}
			return rows, err
		},
	}, errors.Join(atLeast("select", s.Select, 1), atLeast("layer_step", s.LayerStep, 1))
}

// patch sweeps the donors over the layers of one state, and adds the controls
// once a layer is chosen. A donor's row holds, as the states "heads", the
// recipient's outputs and the donor's.
func (t table) patch(ctx context.Context, episode recorder.Episode, boards string, s patchSettings, chosen *selection) ([]data.Row, error) {
	d, ok, err := t.matched(episode, boards)
	if !ok || err != nil {
		return nil, err
	}
	layers := every(s.LayerStep, 1, episode.Model.Info().Blocks)
	notes := []hanabi.Notes{{}, {Advice: new(d.meant())}, {Restate: true}}
	if chosen == nil {
		notes = notes[:2]
	}
	sources := make([]model.Query, len(notes))
	for i := range notes {
		if sources[i], err = d.query(notes[i], true); err != nil {
			return nil, err
		}
		sources[i].Reads = []model.Read{{Site: model.Heads, Layers: layers}}
	}
	read, err := episode.Model.Ask(ctx, sources)
	if err != nil || slices.ContainsFunc(read, func(a model.Answer) bool { return a.Invalid }) {
		return nil, err
	}

	rows := []data.Row{{Values: d.values(map[string]any{"patch": "none"})}}
	var queries []model.Query
	for place, layer := range layers {
		selected := chosen != nil && layer == chosen.Layer
		own := read[0].States[0][place]
		add := func(patch string, op model.Op, vector []float32) {
			q := sources[0]
			q.Reads, q.Edits = nil, []model.Edit{{Op: op, Site: model.Heads, Layer: layer, Vector: vector, Strength: 1}}
			queries = append(queries, q)
			rows = append(rows, data.Row{
				Values: d.values(map[string]any{"patch": patch, "layer": layer, "selected": selected}),
				States: map[string][][]float32{"heads": {own, vector}},
			})
		}
		for donor := 1; donor < len(read); donor++ {
			add(patches[donor], model.Replace, read[donor].States[0][place])
		}
		if selected {
			add("head scaling", model.Add, own)
			add("averaged direction", model.Add, chosen.Average)
		}
	}
	patched, err := episode.Model.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	for i, a := range append(read[:1], patched...) {
		rows[i].Values["margin"], rows[i].Prompt = d.toward(true)*lean(a), a.Prompt
	}
	return rows, nil
}

func (t table) selectLayer(ctx context.Context, run *recorder.Run, s patchSettings) (*selection, error) {
	episodes, err := run.Each(ctx, selectionBoards, s.Select, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		return t.patch(ctx, episode, selectionBoards, s, nil)
	})
	if err != nil {
		return nil, err
	}
	episodes = slices.DeleteFunc(episodes, func(rows []data.Row) bool { return len(rows) == 0 })
	if len(episodes) == 0 {
		return nil, errNeverFinished
	}
	best := bestPlace(episodes)
	sample := episodes[0][best]
	chosen := &selection{Layer: sample.Values["layer"].(int), Average: make([]float32, len(sample.States["heads"][0]))}
	for _, rows := range episodes {
		own, donor := rows[best].States["heads"][0], rows[best].States["heads"][1]
		for j := range own {
			chosen.Average[j] += (donor[j] - own[j]) / float32(len(episodes))
		}
	}
	return chosen, nil
}

// bestPlace finds the patched row that is right in most episodes. After the
// unpatched row, every episode has one row per layer. Margins break ties, since a
// weak model may change its choice at no layer.
func bestPlace(episodes [][]data.Row) int {
	best, most, widest := 0, -1, 0.0
	for place := 1; place < len(episodes[0]); place++ {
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
