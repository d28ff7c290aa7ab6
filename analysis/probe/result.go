package probe

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// Result is a probe's score on rows it was not trained on, beside its controls.
type Result struct {
	Target  string
	Kind    Kind
	Classes []string // the declared levels, else the values in order; nil for numbers

	// Metric is "accuracy" for classes, and "r2" for numbers and distributions.
	// Score is pooled over held-out rows, with a 95% interval by episode.
	Metric string
	Score  stats.Estimate
	// Metrics holds accuracy, balanced_accuracy, auc, log_loss, brier and
	// calibration_error for classes; r2 and rmse for numbers; and those two with
	// total_variation and log_loss for distributions.
	Metrics  map[string]float64
	Controls []Control
	Layers   []LayerScore // nil unless single layers were probed

	// Predictions and Truth have a row for each row of the data that has the target,
	// in its order: a probability for each class, or the numbers. Folds is nil after [Probe.Test].
	Predictions, Truth [][]float64
	Folds              []int

	// Probe is trained on all rows, for use on other data.
	Probe *Probe

	probes           []*Probe // by fold
	episodes         []int
	rec              *data.Recording
	hard, leakyFolds bool
	warnings         []string
}

// LayerScore is the probe at one layer. The best of these scores is too high,
// being the best of many: report [Result.Score].
type LayerScore struct {
	Layer       int
	Score       stats.Estimate
	Shuffled    stats.Estimate // the score on shuffled labels; zero except in a sweep with controls
	L2          float64
	Predictions [][]float64 // held out
	Probe       *Probe      // trained on all rows
}

// SweepResult is a [Result] that shows itself layer by layer.
type SweepResult struct{ *Result }

// Warnings says, in plain words, what stands in the way of trusting the score.
func (r *Result) Warnings() []string {
	if r.rec == nil {
		return slices.Clone(r.warnings)
	}
	return slices.Concat(r.rec.Warnings(), r.warnings)
}

// Control finds a control by name, such as [Surface], and reports whether it was run.
func (r *Result) Control(name string) (Control, bool) {
	for _, control := range r.Controls {
		if control.Name == name {
			return control, true
		}
	}
	return Control{}, false
}

// ProbeFor returns a probe that was not trained on the episode: that of its
// fold, or [Result.Probe] for an episode outside the data.
func (r *Result) ProbeFor(episode int) *Probe {
	if row := slices.Index(r.episodes, episode); row >= 0 && r.Folds != nil && !r.leakyFolds {
		return r.probes[r.Folds[row]]
	}
	return r.Probe
}

// Apply predicts each row of another view or recording with [Result.ProbeFor]
// its episode. Use it on edited or later rows of the episodes that were fitted.
func (r *Result) Apply(rec *data.Recording) ([][]float64, error) {
	if rec == nil {
		return nil, errors.New("probe: the recording is nil")
	}
	rows := map[*Probe][]int{}
	episodes := rec.Episodes()
	for _, group := range list.Groups(episodes) {
		p := r.ProbeFor(episodes[group[0]])
		rows[p] = append(rows[p], group...)
	}
	predictions := make([][]float64, rec.Len())
	for p, group := range rows {
		in, err := p.input(rec)
		if err != nil {
			return nil, err
		}
		part, err := p.predictRows(in, group)
		if err != nil {
			return nil, err
		}
		for i, row := range group {
			predictions[row] = part[i]
		}
	}
	return predictions, nil
}

// Rows returns the held-out predictions as a frame: id (for a recording),
// episode and fold; then truth, predicted, correct and p_CLASS for classes, or
// truth and predicted for numbers, with a suffix each if there are several.
func (r *Result) Rows() dataframe.DataFrame {
	var columns []series.Series
	episodes := r.episodes
	if r.rec != nil {
		episodes = r.rec.Episodes()
		if ids, err := r.rec.Strings("id"); err == nil {
			columns = append(columns, series.New(ids, series.Int, "id"))
		}
	}
	columns = append(columns, series.New(episodes, series.Int, "episode"))
	if r.Folds != nil {
		columns = append(columns, series.New(r.Folds, series.Int, "fold"))
	}
	add := func(name string, rows [][]float64, k int) {
		columns = append(columns, series.New(list.Map(rows, func(row []float64) float64 { return row[k] }), series.Float, name))
	}
	if r.hard {
		class := func(p []float64) string { return r.Classes[stats.ArgMax(p)] }
		correct := list.Map(merits(target{values: r.Truth, classes: r.Classes}, r.Predictions), func(m float64) bool { return m == 1 })
		columns = append(columns, series.New(list.Map(r.Truth, class), series.String, "truth"),
			series.New(list.Map(r.Predictions, class), series.String, "predicted"), series.New(correct, series.Bool, "correct"))
		for k, name := range r.Classes {
			add("p_"+name, r.Predictions, k)
		}
		return dataframe.New(columns...)
	}
	for k := range r.Truth[0] {
		suffix := ""
		if r.Classes != nil {
			suffix = "_" + r.Classes[k]
		} else if len(r.Truth[0]) > 1 {
			suffix = "_" + strconv.Itoa(k)
		}
		add("truth"+suffix, r.Truth, k)
		add("predicted"+suffix, r.Predictions, k)
	}
	return dataframe.New(columns...)
}

// Compare returns this result's score minus another's, paired by row. Both must
// be of the same target and rows.
func (r *Result) Compare(other *Result) (stats.Estimate, error) {
	if other == nil || r.Metric != other.Metric || !slices.EqualFunc(r.Truth, other.Truth, slices.Equal) {
		return undefined, fmt.Errorf("probe: results can be compared only on the same rows of the same target, here %q", r.Target)
	}
	episodes := r.episodes
	if r.rec != nil {
		episodes = r.rec.Episodes()
	}
	t := target{values: r.Truth, classes: r.Classes, soft: !r.hard}
	return stats.Difference(merits(t, r.Predictions), merits(t, other.Predictions), episodes)
}
