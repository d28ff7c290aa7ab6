package probe

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"beliefscope/analysis/probe/internal/solver"
	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// Probe is a fitted probe. It takes raw states, and is safe for concurrent use.
type Probe struct {
	Target  string   `json:"target"`
	Kind    Kind     `json:"kind"`
	Classes []string `json:"classes,omitempty"` // nil for numbers

	// Model, Read, Site and Layers say which states it reads. They are empty for
	// a probe on a matrix or on columns.
	Model  string `json:"model,omitempty"`
	Read   string `json:"read,omitempty"`
	Site   string `json:"site,omitempty"`
	Layers []int  `json:"layers,omitempty"`

	L2        float64 `json:"l2"`
	Converged bool    `json:"converged"`

	parts parts
}

// parts is the working of a probe.
type parts struct {
	Model   solver.Model        `json:"model"`
	Link    link                `json:"link"`
	Soft    bool                `json:"soft,omitempty"`
	Columns []string            `json:"columns,omitempty"`
	Values  map[string][]string `json:"values,omitempty"`
	// Origin and Episodes are what it was trained on.
	Origin   string `json:"origin,omitempty"`
	Episodes []int  `json:"episodes,omitempty"`
}

// originOf is the same for all views of a recording.
func originOf(rec *data.Recording) string {
	m := rec.Manifest
	key := cache.NewKey(rec.Name, m.Experiment, m.Seed, m.Command)
	return fmt.Sprintf("%x", key[:8])
}

var errEmptyProbe = errors.New("probe: this probe is empty: get one from Fit or Load")

// width is the number of features, or 0 for an empty probe.
func (p *Probe) width() int {
	switch {
	case p == nil || len(p.parts.Model.Output.Weights) == 0:
		return 0
	case p.parts.Model.Hidden != nil:
		return len(p.parts.Model.Hidden.Weights[0])
	}
	return len(p.parts.Model.Output.Weights[0])
}

// String says what the probe reads, and from where.
func (p *Probe) String() string {
	text := fmt.Sprintf("%s probe for %s", p.Kind, p.Target)
	if len(p.Layers) == 1 {
		text += fmt.Sprintf(" at layer %d", p.Layers[0])
	} else if len(p.Layers) > 1 {
		text += fmt.Sprintf(" on %d layers concatenated", len(p.Layers))
	} else if p.parts.Columns != nil {
		text += fmt.Sprintf(" on columns %v", p.parts.Columns)
	}
	if p.L2 > 0 {
		text += fmt.Sprintf(", l2 %g", p.L2)
	}
	return text
}

func (p *Probe) outputs(state []float32) ([]float64, error) {
	if p.width() == 0 {
		return nil, errEmptyProbe
	}
	if len(state) != p.width() {
		return nil, fmt.Errorf("the %v takes %d numbers, not %d", p, p.width(), len(state))
	}
	outputs := p.parts.Model.Apply(state)
	if !list.Finite(list.Sum(outputs)) {
		return nil, fmt.Errorf("the %v was given a state that holds NaN or infinity", p)
	}
	return outputs, nil
}

// Predict returns a probability for each class, or the predicted numbers. The
// state holds the probe's layers one after another.
func (p *Probe) Predict(state []float32) ([]float64, error) {
	outputs, err := p.outputs(state)
	if err != nil {
		return nil, err
	}
	return p.parts.Link.decode(outputs), nil
}

// Logits is Predict before the softmax: a score for each class, of which only
// differences matter. They do not saturate, so they can be summed over states.
// A class that never occurred in training has minus infinity.
func (p *Probe) Logits(state []float32) ([]float64, error) {
	outputs, err := p.outputs(state)
	if err != nil || p.parts.Link.Classes == 0 {
		return outputs, err
	}
	link := p.parts.Link
	logits := slices.Repeat([]float64{math.Inf(-1)}, link.Classes)
	logits[link.Fitted[0]] = list.Indicator(link.Clipped) * (1 - outputs[0])
	for k, class := range link.outputs(0) {
		logits[class] = outputs[k]
	}
	return logits, nil
}

// Apply predicts each row of a recording or view, from the view's own read.
// For rows that the probe was trained on, use [Result.Apply].
func (p *Probe) Apply(rec *data.Recording) ([][]float64, error) {
	if rec == nil {
		return nil, errors.New("probe: the recording is nil")
	}
	in, err := p.input(rec)
	if err != nil {
		return nil, err
	}
	return p.predictRows(in, list.UpTo(rec.Len()))
}

func (p *Probe) input(rec *data.Recording) (input, error) {
	var in input
	switch {
	case p.width() == 0:
		return in, errEmptyProbe
	case rec.Len() == 0:
		return in, fmt.Errorf("%s: there are no rows to apply the probe to", rec.Name)
	case p.parts.Columns != nil:
		values := map[string][]string{}
		maps.Copy(values, p.parts.Values)
		x, err := columnFeatures(rec, p.parts.Columns, values)
		if err != nil {
			return in, err
		}
		in = inMemory(x)
	case p.Layers == nil:
		return in, errors.New("probe: a probe fitted on a matrix has no layer to read: call Predict on each row")
	default:
		if err := checkLayers(rec, p.Layers); err != nil {
			return in, err
		}
		if site := rec.CurrentRead().Site; site != p.Site && site != "" && p.Site != "" {
			return in, fmt.Errorf("%s: its states are from site %q, but the probe reads %q: choose another read", rec.Name, site, p.Site)
		}
		in = states(rec, p.Layers...)
	}
	if in.width != p.width() {
		return in, fmt.Errorf("%s gives %d features, but the %v takes %d: it was fitted on another model or other columns", rec.Name, in.width, p, p.width())
	}
	return in, nil
}

func (p *Probe) predictRows(in input, rows []int) ([][]float64, error) {
	const chunks = 16
	predictions, errs := make([][]float64, len(rows)), make([]error, chunks)
	linalg.Chunks(len(rows), chunks, func(chunk, from, to int) {
		state := simd.Dense(1, in.width, make([]float32, in.width))
		for i := from; i < to && errs[chunk] == nil; i++ {
			if errs[chunk] = in.read(state, rows[i:i+1]); errs[chunk] == nil {
				predictions[i], errs[chunk] = p.Predict(state.Data)
			}
		}
	})
	return predictions, cmp.Or(errs...)
}

// Test scores the probe on another recording or view that has its target column.
// It warns if the probe was trained on any of those episodes.
func (p *Probe) Test(rec *data.Recording) (*Result, error) {
	var left []string
	if rec != nil && p.width() > 0 {
		var err error
		if rec, left, err = labelled(rec, p.Target); err != nil {
			return nil, err
		}
	}
	predictions, err := p.Apply(rec)
	if err != nil {
		return nil, err
	}
	t, err := p.target(rec)
	if err != nil {
		return nil, err
	}
	c := compare(scorer{episodes: rec.Episodes()}, t, predictions)
	missing := c.addCeiling(rec, list.UpTo(rec.Len()))
	r := &Result{
		Target: p.Target, Kind: p.Kind, Classes: p.Classes, Metric: t.metric(), Probe: p,
		Score: c.fixed(t, predictions), Metrics: metrics(t, predictions), Controls: c.controls,
		Predictions: predictions, Truth: t.values, episodes: c.episodes, rec: rec, hard: t.hard(),
	}
	seen := 0
	for _, rows := range list.Groups(c.episodes) {
		if _, found := slices.BinarySearch(p.parts.Episodes, c.episodes[rows[0]]); found && originOf(rec) == p.parts.Origin {
			seen++
		}
	}
	if seen > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("The probe was trained on %d of these episodes, so this score is too high: test on others, or use Result.Apply.", seen))
	}
	if name := rec.Manifest.Model.Name; p.Model != "" && name != p.Model {
		r.warnings = append(r.warnings, fmt.Sprintf("The probe was fitted on states of %s, and these are from %s.", p.Model, name))
	}
	r.warnings = slices.Concat(left, r.warnings, c.warnings(), missing)
	return r, nil
}

// target reads the probe's target from another recording, with the probe's classes.
func (p *Probe) target(rec *data.Recording) (t target, err error) {
	c, err := readColumn(rec, p.Target)
	if err != nil {
		return t, err
	}
	width := max(p.parts.Link.Classes, len(p.parts.Model.Output.Bias))
	switch err = c.check(); {
	case err != nil:
	case p.parts.Link.Classes == 0:
		t, err = c.interpret(p.Target, Ridge, false)
	case p.parts.Soft:
		t, err = c.interpret(p.Target, Logistic, false)
	default:
		t, err = c.oneHot(p.Target, p.Classes)
	}
	if err == nil && (len(t.values) == 0 || len(t.values[0]) != width || !slices.Equal(t.classes, p.Classes)) {
		err = errors.New("its values do not line up with those that the probe was fitted on")
	}
	if err != nil {
		return t, fmt.Errorf("%s: target %q: %w", rec.Name, p.Target, err)
	}
	return t, nil
}
