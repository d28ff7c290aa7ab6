package probe

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/data"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

const maxComponents = 100

// Components are the principal components of a layer's raw, centred states.
type Components struct {
	Scores     [][]float64 // for each row, its place along each component
	Explained  []float64   // each component's share of the variance
	directions []Direction // of unit length, with the largest weight positive

	rec *data.Recording
}

// Warnings says what is in doubt about the recording.
func (c *Components) Warnings() []string { return c.rec.Warnings() }

// PCA finds the first few principal components of a layer, at most 100.
func PCA(rec *data.Recording, layer, count int) (*Components, error) {
	if rec == nil {
		return nil, errors.New("probe: the recording is nil")
	}
	if err := checkLayers(rec, []int{layer}); err != nil {
		return nil, err
	}
	if limit := min(maxComponents, rec.Len(), rec.Width()); count < 1 || count > limit {
		return nil, fmt.Errorf("%s: cannot find %d principal components: its rows and width allow 1 to %d", rec.Name, count, limit)
	}
	x, err := states(rec, layer).load(list.UpTo(rec.Len()))
	if err != nil {
		return nil, err
	}
	centre(x)
	total := 0.0
	for i := range x.Rows {
		total += float64(simd.Dot(x.Row(i), x.Row(i)))
	}
	vectors, values := linalg.Leading(x, count+30, 8)
	c := &Components{rec: rec}
	for k := range count {
		v := vectors.Row(k)
		if -slices.Min(v) > slices.Max(v) {
			linalg.Scale(v, -1)
		}
		c.Explained = append(c.Explained, values[k]/max(total, math.SmallestNonzeroFloat64))
		c.directions = append(c.directions, Direction{rec.CurrentRead().Site, layer, v})
	}
	for i := range x.Rows {
		c.Scores = append(c.Scores, list.Map(c.directions, func(d Direction) float64 { return float64(simd.Dot(d.Vector, x.Row(i))) }))
	}
	return c, nil
}

// centre subtracts the mean row from x, and returns it.
func centre(x linalg.Matrix) []float32 {
	sums, mean := make([]float64, x.Cols), make([]float32, x.Cols)
	for i := range x.Rows {
		for j, value := range x.Row(i) {
			sums[j] += float64(value)
		}
	}
	for j := range mean {
		mean[j] = float32(sums[j] / float64(x.Rows))
	}
	for i := range x.Rows {
		simd.Axpy(-1, mean, x.Row(i))
	}
	return mean
}

func (c *Components) ids() []string {
	ids, _ := c.rec.Strings("id") // every recording has the column
	return ids
}

// Frame has the episode of each row, its scores as pc1, pc2 and so on, and its id.
func (c *Components) Frame() dataframe.DataFrame {
	columns := []series.Series{series.New(c.rec.Episodes(), series.Int, "episode")}
	for k := range c.Explained {
		columns = append(columns, series.New(list.Map(c.Scores, func(row []float64) float64 { return row[k] }), series.Float, fmt.Sprint("pc", k+1)))
	}
	return dataframe.New(append(columns, series.New(c.ids(), series.Int, "id"))...)
}

// Chart scatters the rows over the first two components.
func (c *Components) Chart() chart.Chart {
	episodes, ids := c.rec.Episodes(), c.ids()
	points := make([]chart.Point, len(c.Scores))
	for i, row := range c.Scores {
		points[i] = chart.Point{X: row[0], Tip: map[string]string{"episode": fmt.Sprint(episodes[i]), "id": ids[i]}}
		if len(row) > 1 {
			points[i].Y = row[1]
		}
	}
	axis := func(k int) (a chart.Axis) {
		if k < len(c.Explained) {
			a.Title = fmt.Sprintf("component %d (%.0f%% of variance)", k+1, 100*c.Explained[k])
		}
		return a
	}
	return chart.Chart{
		Title:    fmt.Sprintf("Principal components of layer %d", c.directions[0].Layer),
		Subtitle: describe(c.rec, len(points), len(list.Groups(episodes))),
		X:        axis(0), Y: axis(1), Layers: []chart.Layer{{Mark: chart.Scatter, Points: points}},
	}.Of(c.rec)
}

// ChartBy is Chart, coloured by a column of classes or numbers.
func (c *Components) ChartBy(column string) (chart.Chart, error) {
	by, err := readColumn(c.rec, column)
	if err != nil {
		return chart.Chart{}, err
	}
	if by.labels == nil {
		return chart.Chart{}, fmt.Errorf("%s: column %q holds lists, and a colour needs a class or a number", c.rec.Name, column)
	}
	plot := c.Chart()
	layer := &plot.Layers[0]
	// A few whole numbers are more likely the codes of classes than amounts.
	distinct := by.distinct()
	layer.Shaded = !by.text && by.levels == nil && len(distinct) > 2 &&
		(len(distinct) > fewValues || slices.ContainsFunc(by.vectors, func(v []float64) bool { return len(v) > 0 && math.Mod(math.Abs(v[0]), 1) > 0 }))
	for i := range layer.Points {
		if layer.Shaded {
			plot.Shade.Title, layer.Points[i].Value = column, by.vectors[i][0]
		} else {
			plot.Legend, layer.Points[i].Series = column, by.labels[i]
		}
	}
	return plot, nil
}
