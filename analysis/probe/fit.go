package probe

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/cache"
)

// Fit cross-validates a probe for a column of a recording. Episodes are held
// out whole, and scaling, penalty and layer are chosen within the training folds.
func Fit(rec *data.Recording, target string, options ...Option) (*Result, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return nil, err
	}
	return s.run(false)
}

// Sweep is [Fit], with the shuffled control at every layer, shown layer by layer.
func Sweep(rec *data.Recording, target string, options ...Option) (*SweepResult, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return nil, err
	}
	if s.concatenate || s.features != nil {
		return nil, s.errorf("a sweep goes layer by layer: use Fit with Concatenate or Features")
	}
	result, err := s.run(true)
	if err != nil {
		return nil, err
	}
	return &SweepResult{result}, nil
}

// FitMatrix is [Fit] for a matrix with a row per case. Strings, bools and ints
// are classes; floats are numbers; lists are many numbers, or soft labels if they
// are distributions. Cases that are truly independent each get their own episode.
func FitMatrix[Y string | bool | int | float64 | []float64, E cmp.Ordered](x mat.Matrix, y []Y, episodes []E, options ...Option) (*Result, error) {
	s, err := matrixStudy(x, sliceColumn(y), episodeNumbers(episodes), options)
	if err != nil {
		return nil, err
	}
	return s.run(false)
}

// Train returns just the probe that [Fit] trains on all rows, with no score. It
// is for probes that are tested on other recordings, with [Probe.Test].
func Train(rec *data.Recording, target string, options ...Option) (*Probe, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return nil, err
	}
	return s.train()
}

// TrainMatrix is [Train] for the arguments of [FitMatrix].
func TrainMatrix[Y string | bool | int | float64 | []float64, E cmp.Ordered](x mat.Matrix, y []Y, episodes []E, options ...Option) (*Probe, error) {
	s, err := matrixStudy(x, sliceColumn(y), episodeNumbers(episodes), options)
	if err != nil {
		return nil, err
	}
	return s.train()
}

func episodeNumbers[E cmp.Ordered](episodes []E) []int {
	if numbers, ok := any(episodes).([]int); ok {
		return numbers
	}
	return ranks(episodes)
}

func (s *study) train() (*Probe, error) {
	s.finalOnly = true
	chosen, err := s.choose()
	if err != nil {
		return nil, err
	}
	choices := chosen.fits[chosen.best()].Choices
	return s.probe(s.inputs[chosen.best()], choices[len(choices)-1], -1), nil
}

// report is the costly part of a result, beside the fits.
type report struct {
	Score            stats.Estimate
	Metrics          map[string]float64
	Controls         []Control
	Layers, Shuffled []stats.Estimate
	Warnings         []string
}

func (s *study) run(sweep bool) (*Result, error) {
	chosen, err := s.choose()
	if err != nil {
		return nil, err
	}
	key := []any{"report", s.key(), s.target.name, s.target.soft, s.episodes, s.features, sweep, s.noControls, s.controlTask, s.leakyFolds, s.leakyLayer}
	for _, in := range s.inputs {
		key = append(key, in.key())
	}
	if s.rec != nil {
		key = append(key, s.rec.Fingerprint(), s.name)
	}
	found, err := cache.Do(cache.NewKey(key...), func() (report, error) { return s.report(chosen, sweep) })
	if err != nil {
		return nil, err
	}

	r := &Result{
		Target: s.target.name, Kind: s.kind, Classes: slices.Clone(s.target.classes), Metric: s.target.metric(),
		Score: found.Score, Metrics: found.Metrics, Controls: found.Controls, warnings: slices.Concat(s.remarks, found.Warnings),
		Predictions: restore(s, chosen.predictions), Truth: restore(s, s.target.values), Folds: make([]int, len(s.rows)),
		episodes: restore(s, s.episodes), rec: s.rec, hard: s.target.hard(), leakyFolds: s.leakyFolds,
	}
	for i, row := range s.rows {
		r.Folds[row] = s.fold(i)
	}
	r.probes = s.probes(chosen)
	r.Probe = r.probes[s.folds]
	for i, in := range s.inputs {
		if in.layer() < 0 || in.from != s.inputs[0].from {
			break
		}
		final := chosen.fits[i].Choices[s.folds]
		layer := LayerScore{Layer: in.layer(), Score: found.Layers[i], Predictions: restore(s, chosen.fits[i].Predictions), Probe: s.probe(in, final, -1)}
		if layer.L2 = final.L2; found.Shuffled != nil {
			layer.Shuffled = found.Shuffled[i]
		}
		r.Layers = append(r.Layers, layer)
	}
	return r, nil
}

func (s *study) report(chosen selection, sweep bool) (report, error) {
	c := compare(scorer{s.episodes, s.seed}, s.target, chosen.predictions)
	r := report{Score: c.crossValidated(s.target, chosen.predictions), Metrics: metrics(s.target, chosen.predictions)}
	r.Layers = []stats.Estimate{r.Score}
	if len(chosen.fits) > 1 {
		r.Layers = nil
		for _, f := range chosen.fits {
			r.Layers = append(r.Layers, c.crossValidated(s.target, f.Predictions))
		}
	}
	var missing []string
	var err error
	if !s.noControls {
		if r.Shuffled, missing, err = s.addFittedControls(c, chosen, sweep); err != nil {
			return r, err
		}
	}
	missing = append(missing, c.addCeiling(s.rec, s.rows)...)
	aboutFit, err := s.fitWarnings(chosen)
	r.Controls, r.Warnings = c.controls, slices.Concat(s.leakWarnings(), c.warnings(), aboutFit, missing)
	return r, err
}

// probes returns the probe of each fold, and then the one on all rows.
func (s *study) probes(c selection) (probes []*Probe) {
	for who, i := range c.chosen {
		probes = append(probes, s.probe(s.inputs[i], c.fits[i].Choices[who], who))
	}
	return probes
}

// probe wraps a model that was trained on all rows outside one fold.
func (s *study) probe(in input, c choice, heldOut int) *Probe {
	p := &Probe{
		Target: s.target.name, Kind: s.kind, Classes: slices.Clone(s.target.classes), Layers: slices.Clone(in.layers), L2: c.L2, Converged: c.Model.Converged,
		parts: parts{Model: c.Model, Link: s.link(), Soft: s.target.soft, Columns: s.features, Values: s.values},
	}
	if s.rec == nil {
		return p
	}
	if in.layers != nil {
		p.Read, p.Site, p.Model = in.from, s.rec.CurrentRead().Site, s.rec.Manifest.Model.Name
	}
	p.parts.Origin = originOf(s.rec)
	episodes := s.rec.Episodes()
	for i, row := range s.rows {
		if s.fold(i) != heldOut {
			p.parts.Episodes = append(p.parts.Episodes, episodes[row])
		}
	}
	slices.Sort(p.parts.Episodes)
	p.parts.Episodes = slices.Compact(p.parts.Episodes)
	return p
}
