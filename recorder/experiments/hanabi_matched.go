package experiments

import (
	"context"
	"slices"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// reversal is the experiment "hanabi-reversal": one state, with a true and a
// reversed note on each axis.
func reversal(t table, _ Setup, _ struct{}) (recorder.Experiment, error) {
	return recorder.Experiment{
		Columns: slices.Concat(decisionColumns, []data.Column{
			{Name: "axis", Type: data.String, Levels: axes, Description: "the part of the convention that is reversed and asked about"},
			{Name: "note", Type: data.String, Levels: []string{"rule", "recommendation"}, Description: "how the notes put it"},
			{Name: "margin", Type: data.Float, Description: "the log-odds of the meant answer under the true note"},
			{Name: "margin_reversed", Type: data.Float, Description: "the log-odds of the same answer under the reversed note"},
		}),
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			d, ok, err := t.matched(episode, mainBoards)
			if !ok || err != nil {
				return nil, err
			}
			var queries []model.Query
			for _, axis := range axes {
				if axis == "target" && !d.hasChoice() {
					continue
				}
				for _, note := range []string{"rule", "recommendation"} {
					pair, err := d.reversed(axis, note)
					if err != nil {
						return nil, err
					}
					queries = append(queries, pair[:]...)
					rows = append(rows, data.Row{Values: d.values(map[string]any{"axis": axis, "note": note})})
				}
			}
			answers, err := episode.Model.Ask(ctx, queries)
			if err != nil {
				return nil, err
			}
			for i, row := range rows {
				toward := d.toward(row.Values["axis"] == "intent")
				row.Values["margin"], row.Values["margin_reversed"] = toward*lean(answers[2*i]), toward*lean(answers[2*i+1])
				rows[i].Prompt = answers[2*i].Prompt
			}
			return rows, nil
		},
	}, nil
}

// reversed asks about an axis under a true note, and under one with that axis reversed.
func (d decision) reversed(axis, note string) (pair [2]model.Query, err error) {
	other := d.partner
	if axis == "target" {
		other.Rightmost = !other.Rightmost
	} else {
		other.RankPlays = !other.RankPlays
	}
	for i, convention := range []hanabi.Convention{d.partner, other} {
		notes := hanabi.Notes{Rule: &convention}
		if note == "recommendation" {
			notes = hanabi.Notes{Advice: new(convention.Read(d.hint))}
		}
		if pair[i], err = d.query(notes, axis == "intent"); err != nil {
			return pair, err
		}
	}
	return pair, nil
}

// readouts is the experiment "hanabi-readouts": the states from which the model,
// without notes, would choose between play and discard in a scripted game.
func readouts(t table, _ Setup, _ struct{}) (recorder.Experiment, error) {
	return recorder.Experiment{
		Columns: decisionColumns,
		Reads:   []data.Read{{Name: "answer", Site: string(model.Residual), Position: "the last token before play or discard is named"}},
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			decisions, err := t.scripted(episode, testBoards)
			if err != nil {
				return nil, err
			}
			queries := make([]model.Query, len(decisions))
			for i, d := range decisions {
				if queries[i], err = d.query(hanabi.Notes{}, true); err != nil {
					return nil, err
				}
				queries[i].Reads = []model.Read{{Site: model.Residual}}
			}
			answers, err := episode.Model.Ask(ctx, queries)
			for i, a := range answers {
				if !a.Invalid {
					rows = append(rows, data.Row{Values: decisions[i].values(nil), Prompt: a.Prompt, States: map[string][][]float32{"answer": a.States[0]}})
				}
			}
			return rows, err
		},
	}, nil
}
