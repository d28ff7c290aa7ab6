package belief

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// Internal is what a linear probe reads from the hidden states. Each row's
// probabilities come from a probe that never saw its episode, at a layer and
// penalty chosen without it. It uses the read that is named after the variable
// if there is one, and otherwise the recording's present read. Where that is a language
// model's "belief", and each row has an "answer" too, the probe chooses between the two as it does among layers.
//
// The options go to probe.Fit, as in Internal(probe.Layers(12)).
func (v *Variable) Internal(options ...probe.Option) (Belief, error) {
	view, rows, err := v.withStates()
	if err != nil {
		return Belief{}, err
	}
	if v.ReadsTwice() {
		options = append([]probe.Option{probe.OrRead(answerRead)}, options...)
	}
	return v.fit("internal", view, rows, options...)
}

const answerRead = "answer"

// ReadsTwice reports whether [Variable.Internal] is offered the answer's position beside the cue.
// A trained player was taught to hold its belief at the cue, and a planted agent has no positions.
func (v *Variable) ReadsTwice() bool {
	m := v.rec.Manifest
	view, _, err := v.withStates()
	if err != nil || m.Source != data.SourceModel || m.Model.Player || view.CurrentRead().Name != "belief" {
		return false
	}
	other, err := view.Read(answerRead)
	return err == nil && other.Len() == view.Len()
}

// Surface is what the same probe reads from simple counts over the history, in
// the column "surface": what takes no inference by the model.
func (v *Variable) Surface() (Belief, error) {
	counts, err := lists(v.rec, schema.Surface, "matrix-type")
	if err != nil {
		return Belief{}, err
	}
	view, rows, err := v.labelled(v.rec, func(row int) bool { return counts[row] != nil })
	if err != nil {
		return Belief{}, err
	}
	return v.fit("surface", view, rows, probe.Features(schema.Surface))
}

func (v *Variable) fit(name string, view *data.Recording, rows []int, options ...probe.Option) (Belief, error) {
	if len(rows) == 0 {
		return Belief{}, undefined("%s has no row from which to read the %s belief", v.rec.Name, name)
	}
	result, err := v.probe(view, options...)
	if err != nil {
		return Belief{}, err
	}
	probs := make([][]float64, len(v.truth))
	for i, row := range rows {
		probs[row] = make([]float64, len(v.values))
		for class, label := range result.Classes {
			if z := slices.Index(v.values, label); z >= 0 {
				probs[row][z] = result.Predictions[i][class]
			}
		}
	}
	b, err := v.Custom(name, probs)
	b.folds = map[int]int{}
	for i, row := range rows {
		b.folds[v.episodes[row]] = result.Folds[i]
	}
	for _, warning := range result.Warnings() {
		if !slices.Contains(view.Warnings(), warning) {
			b.warnings = append(b.warnings, fmt.Sprintf("%s, the probe for %s: %s", v.rec.Name, v.name, warning))
		}
	}
	return b, err
}

func (v *Variable) probe(view *data.Recording, options ...probe.Option) (*probe.Result, error) {
	return probe.Fit(view, v.column, slices.Concat(v.method(), []probe.Option{probe.NoControls()}, options)...)
}

// method is how a belief is probed. With many values, the solver spends nearly all
// its time driving impossible ones toward zero, which changes no guess.
func (v *Variable) method() []probe.Option {
	if len(v.values) > 2 {
		return []probe.Option{probe.AsClasses(), probe.MaxIterations(20)}
	}
	return []probe.Option{probe.AsClasses()}
}

// Layers fits the probe of [Variable.Internal] at each layer, beside its controls.
func (v *Variable) Layers() (*probe.SweepResult, error) {
	view, _, err := v.withStates()
	if err != nil {
		return nil, err
	}
	return probe.Sweep(view, v.column, v.method()...)
}

// withStates gives a view of the rows that a probe can use, and their numbers in the recording.
func (v *Variable) withStates() (view *data.Recording, rows []int, err error) {
	read := ""
	if slices.ContainsFunc(v.rec.Manifest.Reads, func(r data.Read) bool { return r.Name == v.name }) {
		read = v.name
	}
	if view, err = v.rec.Read(read); err != nil {
		return nil, nil, err
	}
	return v.labelled(view, func(int) bool { return true })
}

// labelled keeps the wanted rows of a view that have a true value.
func (v *Variable) labelled(view *data.Recording, wanted func(row int) bool) (*data.Recording, []int, error) {
	all, err := v.rec.Strings("id")
	if err != nil {
		return nil, nil, err
	}
	ids, err := view.Strings("id")
	if err != nil {
		return nil, nil, err
	}
	// A view keeps the recording's order.
	var places, rows []int
	for row, place := 0, 0; row < len(all) && place < len(ids); row++ {
		if all[row] != ids[place] {
			continue
		}
		if v.truth[row] >= 0 && wanted(row) {
			places, rows = append(places, place), append(rows, row)
		}
		place++
	}
	view, err = view.Subset(places)
	return view, rows, err
}

// Recall gives, round by round, the held-out accuracy with which a probe tells
// which value that round's observation favoured. It reads the state after the
// whole history, at the layer of the belief probe, on the rows that
// [Belief.Weights] uses.
func (v *Variable) Recall() ([]stats.Estimate, error) {
	evidence, rounds, err := v.histories()
	if err != nil {
		return nil, err
	}
	view, _, err := v.withStates()
	if err != nil {
		return nil, err
	}
	believed, err := v.probe(view)
	if err != nil {
		return nil, err
	}
	view, rows, err := v.labelled(view, func(row int) bool { return evidence[row] != nil })
	if err != nil {
		return nil, err
	}
	prior, err := v.Prior()
	if err != nil {
		return nil, err
	}
	accuracies := make([]stats.Estimate, rounds)
	for round := range accuracies {
		name := fmt.Sprintf("the value that round %d favours", round+1)
		favoured := list.Map(rows, func(row int) int {
			logs := slices.Clone(evidence[row][round])
			for z, p := range prior.probs[row] {
				if p == 0 {
					logs[z] = impossible
				}
			}
			// Counting from the last value makes the first one the positive class of two.
			return len(logs) - 1 - floats.MaxIdx(logs)
		})
		if slices.Min(favoured) == slices.Max(favoured) {
			return nil, undefined("%s: round %d favours the same value in every row", v.rec.Name, round+1)
		}
		favours, err := view.With(data.Column{Name: name}, favoured)
		if err != nil {
			return nil, err
		}
		result, err := probe.Fit(favours, name, append(v.method(), probe.Layers(believed.Probe.Layers...), probe.NoControls())...)
		if err != nil {
			return nil, err
		}
		accuracies[round] = result.Score
	}
	return accuracies, nil
}
