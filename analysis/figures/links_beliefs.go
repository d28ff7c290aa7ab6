package figures

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/probe"
)

const internalProbe = "internal: probe"

func drawReadout(b *builder) (chart.Chart, error) {
	subjects, err := b.subjectsAndControls(needBeliefs)
	if err != nil {
		return chart.Chart{}, err
	}
	// The control goes last, so that a model has the same colour in every figure.
	trained := slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return isUntrained(s.Recording) })
	subjects = slices.Concat(trained, slices.DeleteFunc(subjects, func(s subject) bool { return !isUntrained(s.Recording) }))
	var points []chart.Point
	var unreadable []string
	var compared, ahead int
	chance := chart.Layer{Mark: chart.HRule, Name: "chance"}
	for _, s := range subjects {
		v, err := belief.About(s.Recording, "")
		if !b.ok(err) {
			continue
		}
		draw := func(category string, held belief.Belief, err error) bool {
			if !b.ok(err) {
				return false
			}
			e, err := held.Accuracy()
			if b.ok(err) {
				points = append(points, Estimated(e, chart.Point{Category: category, Series: s.model, Facet: s.game}))
			}
			return true
		}
		onePerPanel(&chance, chart.Point{Y: 1 / float64(len(v.Values())), Facet: s.game})
		internal, err := v.Internal()
		if !draw(internalProbe, internal, err) || isUntrained(s.Recording) {
			continue
		}
		if verbal, err := v.Verbal(); draw("verbal: forced choice", verbal, err) {
			if lead, err := internal.Lead(verbal); b.ok(err) {
				b.claim(s.Recording, s.Manifest.Experiment+": accuracy, internal less verbal", "far more accurate", lead, Above(0.1))
			}
		}
		stated := chart.Point{Category: "verbal: stated", Series: s.model, Facet: s.game, Y: math.NaN()}
		if held, err := v.Stated(); b.ok(err) {
			readable, asked := countStated(s, held)
			if e, err := held.Accuracy(); err == nil && e.Episodes >= fewestEpisodes {
				stated = Estimated(e, stated)
			}
			if readable < asked {
				unreadable = append(unreadable, fmt.Sprintf("%d of %d (%s)", asked-readable, asked, s.panel(trained)))
			}
		}
		points = append(points, stated)
		if surface, err := v.Surface(); draw("probe on counts", surface, err) {
			if lead, err := internal.Lead(surface); b.ok(err) {
				if compared++; lead.Low > 0 {
					ahead++
				}
			}
		}
		draw("majority", v.Majority(), nil)
		exact, err := v.Exact()
		draw("Bayes ceiling", exact, err)
	}
	b.warnOfControls(subjects, points)
	caption := fmt.Sprintf("Whiskers are 95%% intervals. Probes are held out by episode; the internal one clearly beats the one on counts in %d of %d recordings. "+
		"Stated answers are asked for only where the model acts.", ahead, compared)
	if len(unreadable) > 0 {
		caption += " Unreadable ones are left out: " + strings.Join(unreadable, "; ") + "."
	}
	return chart.Chart{
		Title: "Accuracy of internal and verbal beliefs", Caption: caption,
		Y: chart.Axis{Title: "accuracy", Min: 0, Max: 1, Percent: true}, Horizontal: true,
		Facets: chart.Facets{Columns: columnsFor(subjects)},
		Layers: []chart.Layer{{Mark: chart.Dots, Points: points}, chance},
	}, nil
}

// warnOfControls says where a probe on an untrained model is as good as a trained one's.
func (b *builder) warnOfControls(subjects []subject, points []chart.Point) {
	probed := func(s subject) (chart.Point, bool) {
		i := slices.IndexFunc(points, func(p chart.Point) bool {
			return p.Category == internalProbe && p.Series == s.model && p.Facet == s.game
		})
		if i < 0 {
			return chart.Point{}, false
		}
		return points[i], true
	}
	for _, control := range subjects {
		untrained, ok := probed(control)
		if !ok || !isUntrained(control.Recording) {
			continue
		}
		for _, s := range subjects {
			if p, ok := probed(s); ok && s.game == control.game && !isUntrained(s.Recording) && p.Low <= untrained.High {
				b.warn("in %s, the probe on %s (%.3f) does not clearly beat one on random weights (%.3f): it may be reading the history, and no conclusion drawn from it",
					s.game, s.model, p.Y, untrained.Y)
			}
		}
	}
}

// onePerPanel adds a reference point, unless its panel has one.
func onePerPanel(layer *chart.Layer, p chart.Point) {
	if !slices.ContainsFunc(layer.Points, func(other chart.Point) bool { return other.Facet == p.Facet }) {
		layer.Points = append(layer.Points, p)
	}
}

// countStated counts the rows in which a stated distribution was readable, and asked for.
func countStated(s subject, stated belief.Belief) (readable, asked int) {
	said, _ := s.Strings("said") // without the column, nothing is known to be unreadable
	for row, p := range stated.Probs() {
		if p != nil {
			readable++
		}
		if p != nil || said != nil && said[row] != "" {
			asked++
		}
	}
	return readable, asked
}

func drawLayers(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needStates)
	if err != nil {
		return chart.Chart{}, err
	}
	var scores curves
	var states []chart.Point
	var scales []string
	ceiling := chart.Layer{Mark: chart.HRule, Name: "Bayes ceiling"}
	for _, s := range subjects {
		v, err := belief.About(s.Recording, "")
		if err != nil {
			return chart.Chart{}, err
		}
		view, err := s.Read("")
		if err != nil {
			return chart.Chart{}, err
		}
		sweep, err := v.Layers()
		if err != nil {
			return chart.Chart{}, err
		}
		for _, l := range sweep.Layers {
			scores.add(false, l.Score, chart.Point{X: float64(l.Layer), Series: s.model, Facet: s.game})
			scores.add(true, l.Shuffled, chart.Point{X: float64(l.Layer), Series: s.model + ", shuffled labels", Facet: s.game})
		}
		if c, ok := sweep.Control(probe.Ceiling); ok {
			onePerPanel(&ceiling, chart.Point{Y: c.Score.Value, Facet: s.game})
		}
		if c, ok := sweep.Control(probe.Majority); ok {
			b.claim(s.Recording, s.Manifest.Experiment+": accuracy, probe less majority", "decodable", c.Gain, Above(0.05))
		}
		if hasModelOpponents(s.Recording) {
			continue
		}
		points, err := principalComponents(subject{view, s.panel(subjects), s.model}, v, sweep.Probe.Layers[0])
		if err != nil {
			return chart.Chart{}, err
		}
		states = append(states, points...)
		values := v.Values()
		if scale := fmt.Sprintf("%s to %s (%s)", values[0], values[len(values)-1], s.game); !slices.Contains(scales, scale) {
			scales = append(scales, scale)
		}
	}
	if len(states) > 0 {
		b.also(chart.Chart{
			Title: "The hidden states, coloured by the hidden variable",
			Caption: fmt.Sprintf("The last row of up to %d episodes. From dark to light, the values run from %s. Principal components ignore the labels, "+
				"so a variable that a probe reads well may not show in the first two.", mostStates, strings.Join(scales, ", ")),
			X: chart.Axis{Title: "first principal component"}, Y: chart.Axis{Title: "second principal component"},
			Shade:  chart.Shade{Title: "true value", Min: 0, Max: 1},
			Facets: chart.Facets{FreeX: true, FreeY: true, Columns: 2},
			Layers: []chart.Layer{{Mark: chart.Scatter, Shaded: true, Points: states}},
		})
	}
	return chart.Chart{
		Title:   "Where the belief can be read",
		Caption: "A probe at each recorded layer, held out by episode, with 95% intervals. Layer 0 is the embedding.",
		X:       chart.Axis{Title: "layer"}, Y: chart.Axis{Title: "held-out accuracy", Min: 0, Max: 1, Percent: true},
		Facets: chart.Facets{Columns: columnsFor(subjects)},
		Layers: scores.layers(ceiling),
	}, nil
}

// mostStates bounds the points of one panel, each of which is saved in a notebook.
const mostStates = 200

// principalComponents places the last row of each of the first episodes.
func principalComponents(s subject, v *belief.Variable, layer int) ([]chart.Point, error) {
	last := map[int]int{}
	for row, episode := range s.Episodes() {
		last[episode] = row
	}
	rows := slices.Sorted(maps.Values(last))
	view, err := s.Subset(rows[:min(len(rows), mostStates)])
	if err != nil {
		return nil, err
	}
	components, err := probe.PCA(view, layer, 2)
	if err != nil {
		return nil, err
	}
	labels, err := view.Strings(v.Column())
	if err != nil {
		return nil, err
	}
	var points []chart.Point
	values := v.Values()
	for row, episode := range view.Episodes() {
		points = append(points, chart.Point{
			X: components.Scores[row][0], Y: components.Scores[row][1], Facet: fmt.Sprintf("%s, layer %d", s.game, layer),
			Value: float64(slices.Index(values, labels[row])) / float64(len(values)-1),
			Tip:   map[string]string{"episode": fmt.Sprint(episode), "truth": labels[row]},
		})
	}
	return points, nil
}

func drawHops(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needHops)
	if err != nil {
		return chart.Chart{}, err
	}
	var scores curves
	for _, s := range subjects {
		hops := hopNames(s.Manifest)
		first := map[string]belief.Belief{}
		for hop, name := range hops {
			for _, held := range b.bothBeliefs(s, fmt.Sprint(name)) {
				if e, err := held.Scaled(); b.ok(err) {
					category := fmt.Sprintf("%d. %s", hop+1, strings.ReplaceAll(fmt.Sprint(name), "_", " "))
					scores.add(false, e, chart.Point{Category: category, Series: s.model + ", " + held.Name(), Facet: s.game})
				}
				start, started := first[held.Name()]
				if hop == 0 {
					first[held.Name()] = held
				} else if hop == len(hops)-1 && started {
					if fall, err := start.ScaledLead(held); b.ok(err) {
						b.claim(s.Recording, fmt.Sprintf("%s, %s belief: fall from hop 1 to %d", s.game, held.Name(), hop+1), "falls", fall, Above(0.1))
					}
				}
			}
		}
	}
	return chart.Chart{
		Title:   "Accuracy by steps of reasoning",
		Caption: "Each hop adds one lookup. Accuracy is scaled from the best blind guess (0) to Bayes (1), with 95% intervals.",
		X:       chart.Axis{Title: "hop"}, Y: chart.Axis{Title: "scaled accuracy", Min: 0, Max: 1},
		Facets: chart.Facets{FreeX: true},
		Layers: scores.layers(chart.Baseline("Bayes", 1), chart.Baseline("blind guess", 0)),
	}, nil
}
