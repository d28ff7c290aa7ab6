package belief

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// Success is 1 if the action moved toward the one under the real history, 0 if
// it moved away, and ½ if it did neither.
func (e Effect) Success() float64 {
	switch {
	case math.Abs(e.Closer) < 1e-6:
		return 0.5
	case e.Closer > 0:
		return 1
	}
	return 0
}

// Sample gives a measure in each episode in which it is not NaN.
func (es Effects) Sample(measure func(Effect) float64) stats.Sample {
	return stats.Collect("the intervention's effect", es.episodes(), func(i int) float64 { return measure(es[i]) })
}

// Mean averages a measure, such as [Effect.Success].
func (es Effects) Mean(measure func(Effect) float64) (stats.Estimate, error) {
	return es.Sample(measure).Mean()
}

// Lead is the mean of a measure minus its mean under another intervention, paired
// by episode.
func (es Effects) Lead(other Effects, measure func(Effect) float64) (stats.Estimate, error) {
	return es.Sample(measure).Minus(other.Sample(measure)).Mean()
}

// Captured is the payoff gained, as a share of what the best response to the
// target belief would have gained.
func (es Effects) Captured() (stats.Estimate, error) {
	room := list.Map(es, func(e Effect) float64 { return e.Room })
	if floats.Sum(room) < 1e-9 {
		return stats.Estimate{}, undefined("there is no payoff to gain")
	}
	return stats.Ratio(list.Map(es, func(e Effect) float64 { return e.Gain }), room, es.episodes())
}

// Recovered is the move toward the best response to the target belief, as a share
// of the move that the real history makes. It means little unless that move is real.
func (es Effects) Recovered() (stats.Estimate, error) {
	return es.share("the real history", func(e Effect) float64 { return e.Real })
}

// Followed is that move as a share of the one that is due to the change in the belief.
// It is 1 for a subject that acts on its belief, however little of it an edit changes.
func (es Effects) Followed() (stats.Estimate, error) {
	return es.share("the change in the decoded belief", func(e Effect) float64 { return e.Due })
}

func (es Effects) share(cause string, whole func(Effect) float64) (stats.Estimate, error) {
	moves := list.Map(es, whole)
	if floats.Sum(moves) < 1e-6 {
		return stats.Estimate{}, undefined("%s calls for no move toward the target's best response", cause)
	}
	return stats.Ratio(list.Map(es, func(e Effect) float64 { return e.Toward }), moves, es.episodes())
}

func (es Effects) episodes() []int { return list.Map(es, func(e Effect) int { return e.Episode }) }

// Chart plots, episode by episode, how much of the real history's effect the
// intervention reproduces.
func (es Effects) Chart() chart.Chart {
	var source string
	points := list.Map(es, func(e Effect) chart.Point {
		source = e.source.label
		return chart.Point{X: e.Gap, Y: e.Closer, Recording: e.source.address, Tip: map[string]string{"episode": strconv.Itoa(e.Episode), "id": e.source.id}}
	})
	return chart.Chart{
		Title: "The intervention beside the real history", Subtitle: fmt.Sprintf("%sn = %d episodes", source, len(es)),
		X: chart.Axis{Title: "how far the real history moves the action"}, Y: chart.Axis{Title: "how much of that way the intervention goes"},
		Layers: []chart.Layer{
			{Mark: chart.Diagonal, Name: "all the way"}, chart.Baseline("no effect", 0), {Mark: chart.Scatter, Name: "an episode", Points: points},
		},
	}
}
