package probe

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

const intervalNote = "95% intervals resample episodes."

// Summary gives the score and the probe in a sentence or two.
func (r *Result) Summary() string {
	text := fmt.Sprintf("Held-out %s %v for %s, from %s.", r.Metric, r.Score, r.Target, r.subtitle())
	if len(r.Layers) > 1 {
		return fmt.Sprintf("%s Each fold chose its own layer; all rows together choose the %v.", text, r.Probe)
	}
	return fmt.Sprintf("%s It is a %v.", text, r.Probe)
}

func (r *Result) subtitle() string { return describe(r.rec, len(r.Truth), r.Score.Episodes) }

func describe(rec *data.Recording, rows, episodes int) string {
	text := fmt.Sprintf("%d rows in %d episodes", rows, episodes)
	if rec != nil {
		return rec.Label() + ", " + text
	}
	return text
}

// String gives the summary, a table of the controls, and the warnings.
func (r *Result) String() string { return r.text(false) }

// String is that of the Result, with a table of the layers.
func (r *SweepResult) String() string { return r.text(true) }

func (r *Result) shuffledByLayer() bool {
	return len(r.Layers) > 0 && r.Layers[0].Shuffled.Episodes > 0
}

func (r *Result) text(byLayer bool) string {
	var text strings.Builder
	fmt.Fprintln(&text, r.Summary())
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	if byLayer {
		fmt.Fprintf(table, "\nlayer\t%s\tl2", r.Metric)
		if r.shuffledByLayer() {
			fmt.Fprint(table, "\t", Shuffled)
		}
		for _, layer := range r.Layers {
			fmt.Fprintf(table, "\n%d\t%v\t%g", layer.Layer, layer.Score, layer.L2)
			if r.shuffledByLayer() {
				fmt.Fprint(table, "\t", layer.Shuffled)
			}
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "\ncontrol\t%s\tprobe's gain\n", r.Metric)
	for _, control := range r.Controls {
		score := control.Score.String()
		if control.Name == Chance {
			score = fmt.Sprintf("%.3f", control.Score.Value)
		}
		fmt.Fprintf(table, "%s\t%s\t%v\n", control.Name, score, control.Gain)
	}
	_ = table.Flush() // a Builder accepts every write
	for _, warning := range r.Warnings() {
		fmt.Fprintf(&text, "\nWarning: %s", warning)
	}
	return strings.TrimRight(text.String(), "\n")
}

// estimateColumns returns the values, and their bounds under prefix+"low" and prefix+"high".
func estimateColumns(name, prefix string, estimates []stats.Estimate) []series.Series {
	return []series.Series{
		series.New(list.Map(estimates, func(e stats.Estimate) float64 { return e.Value }), series.Float, name),
		series.New(list.Map(estimates, func(e stats.Estimate) float64 { return e.Low }), series.Float, prefix+"low"),
		series.New(list.Map(estimates, func(e stats.Estimate) float64 { return e.High }), series.Float, prefix+"high"),
	}
}

// readouts lists the probe and then its controls.
func (r *Result) readouts() []Control {
	return append([]Control{{"probe", r.Score, undefined}}, r.Controls...)
}

// Frame has a row for the probe and for each control. For the predictions, see [Result.Rows].
func (r *Result) Frame() dataframe.DataFrame {
	rows := r.readouts()
	columns := []series.Series{series.New(list.Map(rows, func(c Control) string { return c.Name }), series.String, "readout")}
	columns = append(columns, estimateColumns(r.Metric, "", list.Map(rows, func(c Control) stats.Estimate { return c.Score }))...)
	columns = append(columns, estimateColumns("gain", "gain_", list.Map(rows, func(c Control) stats.Estimate { return c.Gain }))...)
	return dataframe.New(columns...)
}

// Frame has a row for each layer.
func (r *SweepResult) Frame() dataframe.DataFrame {
	columns := []series.Series{series.New(list.Map(r.Layers, func(l LayerScore) int { return l.Layer }), series.Int, "layer")}
	columns = append(columns, estimateColumns(r.Metric, "", list.Map(r.Layers, func(l LayerScore) stats.Estimate { return l.Score }))...)
	if r.shuffledByLayer() {
		columns = append(columns, estimateColumns("shuffled", "shuffled_", list.Map(r.Layers, func(l LayerScore) stats.Estimate { return l.Shuffled }))...)
	}
	columns = append(columns, series.New(list.Map(r.Layers, func(l LayerScore) float64 { return l.L2 }), series.Float, "l2"))
	return dataframe.New(columns...)
}

func scoreAxis(metric string) chart.Axis {
	if metric == "accuracy" {
		return chart.Axis{Title: "held-out accuracy", Max: 1}
	}
	return chart.Axis{Title: "held-out R²", Max: 1}
}

func point(x float64, e stats.Estimate) chart.Point {
	return chart.Point{X: x, Y: e.Value, Low: e.Low, High: e.High}
}

// Chart shows the probe beside its controls.
func (r *Result) Chart() chart.Chart {
	c := chart.Chart{
		Title: fmt.Sprintf("Reading %s with a %s probe", r.Target, r.Kind), Subtitle: r.subtitle(),
		Caption: intervalNote, Y: scoreAxis(r.Metric), Horizontal: true,
	}
	dots := chart.Layer{Mark: chart.Dots}
	for _, readout := range r.readouts() {
		if readout.Name == Chance {
			c.Layers = append(c.Layers, chart.Baseline(Chance, readout.Score.Value))
			continue
		}
		p := point(0, readout.Score)
		p.Category = readout.Name
		dots.Points = append(dots.Points, p)
	}
	return c.With(dots)
}

// Chart shows the score by layer, with the controls.
func (r *SweepResult) Chart() chart.Chart {
	c := chart.Chart{
		Title: fmt.Sprintf("Reading %s, layer by layer", r.Target), Subtitle: r.subtitle(),
		Caption: fmt.Sprintf("With the layer chosen inside the training folds: %v. %s", r.Score, intervalNote),
		X:       chart.Axis{Title: "layer"}, Y: scoreAxis(r.Metric),
	}
	mark := chart.Lines
	if len(r.Layers) == 1 {
		mark = chart.Dots
	}
	scores := chart.Layer{Mark: mark, Name: string(r.Kind) + " probe"}
	shuffled := chart.Layer{Mark: mark, Name: Shuffled, Dashed: true}
	for _, layer := range r.Layers {
		scores.Points = append(scores.Points, point(float64(layer.Layer), layer.Score))
		shuffled.Points = append(shuffled.Points, point(float64(layer.Layer), layer.Shuffled))
	}
	c.Layers = []chart.Layer{scores}
	if r.shuffledByLayer() {
		c.Layers = append(c.Layers, shuffled)
	}
	for _, control := range r.Controls {
		if control.Name == Majority || control.Name == Surface || control.Name == Ceiling || control.Name == Chance && !r.hard {
			c.Layers = append(c.Layers, chart.Baseline(control.Name, control.Score.Value))
		}
	}
	return c
}
