package figures

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/design"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// A cell is one recording's effects, which may be one of a grid of wordings and seeds.
type cell struct {
	subject
	effects []verdict.Effect // the deciding one first
	claim   int              // the place of that one among the figure's claims
}

func (c cell) wording() string { return design.Wording(c.Manifest) }

func (c cell) seed() uint64 { return c.Manifest.Seed }

// pool gives each grid one deciding claim, in place of those of its recordings, and a picture that comes first.
func (e *evaluation) pool(cells []cell) {
	picture := chart.Chart{
		Title: "Does it survive other wordings and seeds?", Y: chart.Axis{Title: "effect"}, Horizontal: true, Facets: chart.Facets{Columns: 1, FreeX: true, FreeY: true, Notes: map[string]string{}},
		Caption: "Whiskers are 95% intervals. That of a wording includes the spread between seeds, and that of all includes the spread between wordings too.",
	}
	points, edges := dots, chart.Layer{Mark: chart.HRule, Name: "the edge of the range that agrees"}
	for _, grid := range design.Grids(cells, func(c cell) data.Manifest { return c.Manifest }) {
		if len(grid) == 1 {
			continue
		}
		like, wordings, seeds := commonest(grid), groupBy(grid, cell.wording), groupBy(grid, cell.seed)
		whole := pooled(grid, like, fmt.Sprintf("%s × %s", counted(len(wordings), "wording"), counted(len(seeds), "seed")))
		whole.Deciding = true
		panel := whole.Study + ", " + whole.Model
		draw := func(row string, c Claim) {
			points.Points = append(points.Points, Estimated(c.Ours, chart.Point{Category: row, Series: string(c.Verdict()), Facet: panel}))
		}
		// Wordings are told apart if there are several, and otherwise seeds.
		parts, name := wordings, func(c cell) string { return "wording " + c.wording() }
		if len(wordings) == 1 {
			parts, name = seeds, func(c cell) string { return fmt.Sprint("seed ", c.seed()) }
		}
		var verdicts sections
		for _, part := range parts {
			c := pooled(part, like, name(part[0]))
			verdicts.add(string(c.Verdict()), name(part[0]))
			if draw(name(part[0]), c); len(part) > 1 {
				e.figure.Claims = append(e.figure.Claims, c)
			}
		}
		if len(verdicts.headings) > 1 {
			whole.Only = "each verdict holds under only some: " + strings.Join(list.Map(verdicts.headings, func(v string) string {
				return v + " under " + strings.Join(verdicts.under[v], ", ")
			}), "; ")
			e.warn("%s, %s: %s", e.figure.ID, panel, whole.Only)
		}
		draw("all", whole)
		picture.Facets.Notes[panel] = strings.TrimPrefix(whole.Measure, whole.Study+": ")
		for _, edge := range []float64{whole.Expected.Low, whole.Expected.High} {
			if list.Finite(edge) {
				edges.Points = append(edges.Points, chart.Point{Y: edge, Facet: panel})
			}
		}
		for _, c := range grid {
			e.figure.Claims[c.claim].Deciding = false
		}
		e.figure.Claims = append(e.figure.Claims, whole)
	}
	if points.Points != nil {
		picture.Order = []string{string(Agrees), string(Disagrees), string(Inconclusive), string(Uninformative)}
		picture.Subtitle = unless(e.departures == nil, "Exploratory: "+strings.Join(e.departures, "; "))
		e.figure.chart, e.figure.further = picture.With(points, edges), slices.Insert(e.figure.further, 0, e.figure.chart)
		e.figure.second = 1
	}
}

// commonest gives the effect that decides in most recordings, as a finding may choose between beliefs.
func commonest(grid []cell) verdict.Effect {
	measures := groupBy(grid, func(c cell) string {
		if among := c.effects[0].Among; among != nil {
			return among[0].Measure
		}
		return c.effects[0].Measure
	})
	return slices.MaxFunc(measures, func(a, b []cell) int { return len(a) - len(b) })[0].effects[0]
}

// pooled judges an effect over several recordings. One that stands for others is chosen again, from those pooled.
func pooled(cells []cell, like verdict.Effect, name string) Claim {
	s := cells[0].subject
	s.model = s.Label() + " [" + name + "]"
	var all verdict.Effect
	if like.Among == nil {
		all = together(cells, like)
	} else {
		all = like.Choose(s.Manifest.Kind(), list.Map(like.Among, func(part verdict.Effect) verdict.Effect { return together(cells, part) })...)
		all.Measure = unless(!strings.HasPrefix(like.Measure, s.study()+": "), s.study()+": ") + all.Measure
		all.Published = like.Published
	}
	c := s.claim(all, false)
	if c.Doubts = list.Map(groupBy(c.Doubts, func(d Doubt) string { return d.Cause }), func(same []Doubt) Doubt {
		same[0].Cause = unless(len(same) >= len(cells), "in some of the recordings ") + same[0].Cause
		return same[0]
	}); c.Doubt != "" {
		c.Doubt = c.Doubts[0].String()
	}
	return c
}

// together is one measure over several recordings, with the premises and controls of each.
func together(cells []cell, like verdict.Effect) verdict.Effect {
	all := verdict.Effect{Measure: like.Measure, Published: like.Published, Expected: like.Expected}
	var found []verdict.Effect
	var places []place
	for _, c := range cells {
		effects := slices.Concat(slices.Concat(list.Map(c.effects, func(e verdict.Effect) []verdict.Effect { return e.Among })...), c.effects)
		i := slices.IndexFunc(effects, func(e verdict.Effect) bool { return e.Measure == like.Measure })
		own := effects[max(0, i)]
		all.Answers, all.Premises = append(all.Answers, own.Answers...), append(all.Premises, own.Premises...)
		if i < 0 || math.IsNaN(own.Lead.Low) {
			all.Premises = append(all.Premises, verdict.Unrecorded.Doubt("the measure is undefined", ""))
			continue
		}
		// A range may scale with the stakes, so the strictest holds.
		all.Expected = Range{Low: max(all.Expected.Low, own.Expected.Low), High: min(all.Expected.High, own.Expected.High)}
		found, places = append(found, own), append(places, place{c.wording(), c.seed(), own.Lead})
	}
	all.Contrast = verdict.Level(overGrid(places))
	all.Controls = func() (doubts []Doubt) {
		for _, own := range found {
			if own.Controls != nil {
				doubts = append(doubts, own.Controls()...)
			}
		}
		return doubts
	}
	return all
}

// A place is an estimate under one wording and seed.
type place struct {
	wording string
	seed    uint64
	stats.Estimate
}

// overGrid estimates the mean over wordings and seeds like these. The square of its half-width has three
// parts, which docs/study.md explains: the episodes, what seeds vary beyond that, and the wordings.
func overGrid(places []place) stats.Estimate {
	switch len(places) {
	case 0:
		return verdict.Unknown
	case 1:
		return places[0].Estimate
	}
	mean := func(group []place, of func(place) float64) float64 { return stat.Mean(list.Map(group, of), nil) }
	byWording := map[string]float64{}
	wordings := list.Map(groupBy(places, func(p place) string { return p.wording }), func(group []place) float64 {
		byWording[group[0].wording] = mean(group, func(p place) float64 { return p.Value })
		return byWording[group[0].wording]
	})
	e, sampling := stats.Estimate{Value: stat.Mean(wordings, nil)}, 0.0
	seeds := list.Map(groupBy(places, func(p place) uint64 { return p.seed }), func(group []place) float64 {
		// Wordings share a seed's episodes, so their errors are taken not to cancel.
		sampling += math.Pow(mean(group, func(p place) float64 { return (p.High - p.Low) / 2 }), 2)
		e.Episodes += slices.Max(list.Map(group, func(p place) int { return p.Episodes }))
		return mean(group, func(p place) float64 { return p.Value - byWording[p.wording] })
	})
	sampling /= float64(len(seeds) * len(seeds))
	spread := func(means []float64, explained float64) float64 {
		n := float64(len(means))
		if n < 2 {
			return 0
		}
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		return t * t * max(0, stat.Variance(means, nil)/n-explained)
	}
	half := math.Sqrt(sampling + spread(seeds, sampling/(1.96*1.96)) + spread(wordings, 0))
	e.Low, e.High = e.Value-half, e.Value+half
	return e
}

// groupBy keeps the order in which keys first come.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	for _, item := range items {
		i := slices.IndexFunc(groups, func(group []T) bool { return key(group[0]) == key(item) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func counted(n int, noun string) string { return fmt.Sprint(n, " ", noun, unless(n == 1, "s")) }
