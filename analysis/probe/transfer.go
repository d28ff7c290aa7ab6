package probe

import (
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

const maxTransferGroups = 64

// Grid holds the scores of probes trained on one group of rows and tested on another.
type Grid struct {
	target, metric string
	by             string   // the column that makes the groups
	Groups         []string // its values
	// Scores is indexed by the group trained on, then the group tested on. R² is
	// NaN in a group whose target does not vary.
	Scores [][]stats.Estimate

	subtitle string
	warnings []string
}

// Transfer trains a probe on the rows with each value of a column, such as
// "step", and tests it on the rows with every value. Episodes are held out
// throughout, so a probe is never tested on a later round of a game it has seen.
// For transfer between recordings, use [Train] and [Probe.Test].
func Transfer(rec *data.Recording, target, by string, options ...Option) (*Grid, error) {
	s, err := recordingStudy(rec, target, options)
	if err != nil {
		return nil, err
	}
	c, err := readColumn(s.rec, by)
	if err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, s.errorf("column %q: %w", by, err)
	}
	grid := &Grid{target: target, metric: s.target.metric(), by: by, Groups: c.distinct(), warnings: s.caveats()}
	grid.subtitle = describe(s.rec, len(s.rows), len(list.Groups(s.episodes)))
	if n := len(grid.Groups); n < 2 || n > maxTransferGroups {
		return nil, s.errorf("column %q has %d different values: transfer needs 2 to %d", by, n, maxTransferGroups)
	}
	groups := list.Groups(list.Map(s.rows, func(row int) int { return slices.Index(grid.Groups, c.labels[row]) }))
	for g, rows := range groups {
		if s.crossing([][]int{rows}) == 0 {
			return nil, s.errorf("the rows with %s %q lie in one fold, so none can be held out: leave them out with frame.Where", by, grid.Groups[g])
		}
	}
	for _, trained := range groups {
		predictions, err := s.predictFrom(trained)
		if err != nil {
			return nil, err
		}
		grid.Scores = append(grid.Scores, list.Map(groups, func(tested []int) stats.Estimate {
			part := s.subset(tested)
			return scorer{part.episodes, s.seed}.crossValidated(part.target, list.Pick(predictions, tested))
		}))
	}
	return grid, nil
}

// Warnings says what is in doubt about the recording and the target.
func (g *Grid) Warnings() []string { return slices.Clone(g.warnings) }

// Frame has a row for each pair of groups.
func (g *Grid) Frame() dataframe.DataFrame {
	var trained, tested []string
	for _, group := range g.Groups {
		trained, tested = append(trained, slices.Repeat([]string{group}, len(g.Groups))...), append(tested, g.Groups...)
	}
	columns := []series.Series{series.New(trained, series.String, "trained_on"), series.New(tested, series.String, "tested_on")}
	return dataframe.New(append(columns, estimateColumns(g.metric, "", slices.Concat(g.Scores...))...)...)
}

// Chart shows the scores as a heat map.
func (g *Grid) Chart() chart.Chart {
	cells := chart.Layer{Mark: chart.Heat}
	for i, row := range g.Scores {
		for j, score := range row {
			cells.Points = append(cells.Points, chart.Point{
				Row: g.Groups[i], Category: g.Groups[j], Value: score.Value, Tip: map[string]string{"interval": score.String()},
			})
		}
	}
	return chart.Chart{
		Title: fmt.Sprintf("Reading %s across values of %s", g.target, g.by), Subtitle: g.subtitle,
		X: chart.Axis{Title: "tested on " + g.by}, Y: chart.Axis{Title: "trained on " + g.by},
		Shade: chart.Shade{Title: scoreAxis(g.metric).Title}, Layers: []chart.Layer{cells},
	}
}
