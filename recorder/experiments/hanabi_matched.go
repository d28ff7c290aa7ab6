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
func reversal(_ Setup, t table) (recorder.Experiment, error) {
	return recorder.Experiment{
		Columns: slices.Concat(decisionColumns, []data.Column{
			{Name: "axis", Type: data.String, Levels: axes, Description: "the part of the convention that is reversed and asked about"},
			{Name: "note", Type: data.String, Levels: []string{"rule", "recommendation"}, Description: "how the notes put it"},
			{Name: "margin", Type: data.Float, Description: "the log-odds of the meant answer under the true note"},
			{Name: "margin_reversed", Type: data.Float, Description: "the log-odds of the same answer under the reversed note"},
			massColumn("target"), massColumn("intent"),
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
				acting := row.Values["axis"] == "intent"
				row.Values["margin"], row.Values["margin_reversed"] = d.margin(answers[2*i], acting), d.margin(answers[2*i+1], acting)
				row.Values[row.Values["axis"].(string)+"_mass"] = massOf(answers[2*i], answers[2*i+1])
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

// looped is a decision with the convention that the probes read in it.
type looped struct {
	decision
	predicted hanabi.Convention
	// known is false if the model gave no states to read it from.
	known bool
}

var loopedColumns = slices.Concat(decisionColumns, []data.Column{
	{Name: "predicted_intent", Type: data.String, Levels: kinds, Description: "the kind of hint that means play in the probe's rule, which the notes state"},
	{Name: "margin", Type: data.Float, Description: "the log-odds of the meant action"},
	{Name: "donor_margin", Type: data.Float, Description: "the same in the donor's own run"},
	massColumn("intent"),
})

// loop reads the convention from the prompt without notes.
func (r *reader) loop(ctx context.Context, m model.Model, d decision) (looped, error) {
	predicted, known, err := r.read(ctx, m, d, map[string]any{})
	return looped{d, predicted, known}, err
}

// values gives the loopedColumns, but for the donor's margin.
func (d looped) values(a model.Answer) map[string]any {
	return d.decision.values(map[string]any{"predicted_intent": pick(kinds, d.predicted.RankPlays), "margin": d.margin(a, true), "intent_mass": massOf(a)})
}

// The runs of one state: the recipient, with the probe's rule, and the donors.
const (
	recipient = iota
	oracleAction
	restatement
	oracleRule
	runCount
)

// runs asks what to do in the first n runs. It gives no answers if one is invalid.
func (d looped) runs(ctx context.Context, m model.Model, n int, reads ...model.Read) (queries []model.Query, answers []model.Answer, err error) {
	notes := [runCount]hanabi.Notes{
		recipient:    {Rule: &d.predicted},
		oracleAction: {Advice: new(d.meant())},
		restatement:  {Rule: &d.predicted, Restate: true},
		oracleRule:   {Rule: &d.partner},
	}
	queries = make([]model.Query, n)
	for run := range queries {
		if queries[run], err = d.query(notes[run], true); err != nil {
			return nil, nil, err
		}
		queries[run].Reads = reads
	}
	answers, err = m.Ask(ctx, queries)
	if !d.known || slices.ContainsFunc(answers, func(a model.Answer) bool { return a.Invalid }) {
		answers = nil
	}
	return queries, answers, err
}

// readouts is the experiment "hanabi-readouts": the attention outputs from which
// the model chooses between play and discard in a scripted game, under the
// probe's rule and, as a positive control, under the true recommendation.
func readouts(_ Setup, s probeSettings) (recorder.Experiment, error) {
	var probes *conventionProbes
	const position = "the last token before play or discard is named"
	return recorder.Experiment{
		NeedsStates: true,
		Columns:     loopedColumns,
		Reads: []data.Read{
			{Name: "answer", Site: string(model.Heads), Position: position + ", under the probe's rule"},
			{Name: "oracle", Site: string(model.Heads), Position: position + ", under the true recommendation"},
		},
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			probes, err = s.stageProbes(ctx, run, ownProbes, nil)
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
			decisions, err := s.scripted(episode, testBoards)
			r := reader{probes: probes}
			for _, plain := range decisions {
				d, err := r.loop(ctx, episode.Model, plain)
				if err != nil {
					return nil, err
				}
				_, runs, err := d.runs(ctx, episode.Model, oracleAction+1, model.Read{Site: model.Heads})
				if err != nil {
					return nil, err
				}
				if runs == nil {
					rows = append(rows, data.Row{Values: d.decision.values(nil), Prompt: d.plain.Text()})
					continue
				}
				own, oracle := runs[recipient], runs[oracleAction]
				row := data.Row{Values: d.values(own), Prompt: own.Prompt, States: map[string][][]float32{"answer": own.States[0], "oracle": oracle.States[0]}}
				row.Values["donor_margin"] = d.margin(oracle, true)
				rows = append(rows, row)
			}
			return rows, err
		},
	}, nil
}
