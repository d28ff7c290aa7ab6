package live

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/probe"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/recorder/model"
)

// Belief applies a probe to every token of a prompt, and to what the model writes if
// the prompt thinks or generates. Given a sweep's Result it uses each layer's probe; for
// a saved one, give &probe.Result{Probe: saved}. It takes [Layers], and draws the first class.
//
// The frame has the columns layer, token, text, part, class, belief, exact and fitted.
// Exact is the posterior of a game's prompt, as of the last moment that has been read,
// and else NaN. Fitted marks the token at which the probe was fitted.
func (m Model) Belief(p Prompt, fitted *probe.Result, options ...Option) (Result, error) {
	o, err := m.settle(model.Residual, options, "Layers")
	if err != nil {
		return Result{}, err
	}
	probes, err := m.probesOf(fitted, o.layers)
	if err != nil {
		return Result{}, err
	}
	first := probes[0]
	classes := outputsOf(first)
	s, err := m.spell(p)
	if err == nil {
		err = checkRows(len(s.ids) * (len(probes) + 1))
	}
	if err != nil {
		return Result{}, err
	}
	q := s.query
	q.Options = nil
	for _, one := range probes {
		q.Reads = append(q.Reads, model.Read{Site: model.Site(one.Site), At: model.Token(0), Onward: true, Layers: one.Layers})
	}
	a, err := m.askOne(q)
	if err != nil {
		return Result{}, err
	}

	t := trace{spelt: s, exact: exactByToken(p, s, first), home: -1}
	if first.Read == cueRead {
		t.home = s.cue
	}
	rows := newSheet("layer", "token", "text", "part", "class", "belief", "exact", "fitted")
	for j, one := range probes {
		for i, states := range slices.Collect(slices.Chunk(a.States[j], len(one.Layers))) {
			belief, err := one.Predict(slices.Concat(states...))
			if err == nil && len(belief) != len(classes) {
				err = fmt.Errorf("the %v gives %d numbers with no names: fit it on a class, or on one number", one, len(belief))
			}
			if err != nil {
				return Result{}, err
			}
			for k, class := range classes {
				rows.add(topLayer(one), i, s.token(i), s.parts[i], class, belief[k], t.exact[i][k], i == t.home)
			}
			t.probed = append(t.probed, t.point(i, belief[0], topLayer(one)))
		}
	}
	what := first.Target
	if first.Classes != nil {
		what = "probability of " + classes[0]
	}
	base := chart.Chart{Subtitle: m.subject(), Slider: chart.Slider{Title: "layer", Value: float64(topLayer(cmp.Or(fitted.Probe, first)))}}
	return Result{frame: rows.frame(), charts: t.charts(base, what, first.Classes != nil), warnings: append(s.warnings, t.caution(first))}, nil
}

// outputsOf names what a probe predicts: its classes, or its one number.
func outputsOf(p *probe.Probe) []string {
	if p.Classes == nil {
		return []string{p.Target}
	}
	return p.Classes
}

func topLayer(p *probe.Probe) int { return slices.Max(append([]int{0}, p.Layers...)) }

func (m Model) probesOf(fitted *probe.Result, layers []int) (probes []*probe.Probe, err error) {
	if fitted == nil {
		return nil, errors.New("there is no probe: fit one with probe.Sweep or probe.Fit")
	}
	for _, layer := range fitted.Layers {
		probes = append(probes, layer.Probe)
	}
	if probes == nil {
		probes = []*probe.Probe{fitted.Probe}
	}
	for _, p := range probes {
		if err := m.checkProbe(p); err != nil {
			return nil, err
		}
	}
	if probes = slices.DeleteFunc(probes, func(p *probe.Probe) bool { return !slices.Contains(layers, topLayer(p)) }); len(probes) == 0 {
		return nil, fmt.Errorf("no probe was fitted at the layers %v: sweep those, or leave live.Layers out", layers)
	}
	return probes, nil
}

// exactByToken gives, for each token, the exact value of each of a probe's outputs.
func exactByToken(p Prompt, s spelt, fitted *probe.Probe) [][]float64 {
	exact := slices.Repeat([][]float64{exactOf(games.Moment{}, fitted)}, len(s.ids))
	if p.moments == nil {
		return exact
	}
	history := strings.TrimSpace(p.moments[len(p.moments)-1].Text)
	start := strings.Index(s.text, history)
	if start < 0 { // The text was edited, so the game's posteriors are not its own.
		return exact
	}
	for _, moment := range p.moments {
		// A moment's text may end in words that the next one drops.
		read := start + sharedStart([]byte(strings.TrimSpace(moment.Text)), []byte(history))
		values := exactOf(moment, fitted)
		for i, end := range s.ends {
			if end >= read {
				exact[i] = values
			}
		}
	}
	return exact
}

func sharedStart[T comparable](a, b []T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// exactOf is NaN unless the probe's target is a hidden variable of the moment, or its posterior.
func exactOf(moment games.Moment, p *probe.Probe) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, max(len(p.Classes), 1))
	for _, h := range moment.Hidden {
		if suffix, ok := strings.CutPrefix(p.Target, h.Name); !ok || !slices.Contains([]string{"", schema.Posterior, schema.Mean}, suffix) {
			continue
		}
		if p.Classes == nil && h.Levels != nil {
			values[0] = h.Mean
		}
		for k, class := range p.Classes {
			if z := slices.Index(h.Question.Options, class); z >= 0 {
				values[k] = h.Posterior[z]
			}
		}
	}
	return values
}

// trace is a belief, token by token.
type trace struct {
	spelt
	probed []chart.Point
	exact  [][]float64 // by token and class
	// home is the token at which the probe was fitted, or -1 if that is not known.
	home int
}

func (t trace) point(token int, value float64, layer int) chart.Point {
	return chart.Point{X: float64(token), Y: value, Value: value, Step: float64(layer), Tip: map[string]string{"token": strconv.Itoa(token)}}
}

func (t trace) caution(p *probe.Probe) string {
	const away = "it is applied away from where it was trained, and may read something else"
	if t.home < 0 {
		return fmt.Sprintf("The probe was fitted on a recording's %q states, one for each prompt. Token by token %s.", p.Read, away)
	}
	return fmt.Sprintf("The probe was fitted at the cue, which is token %s. At the other %d tokens %s.", tokenName(t.home, t.token(t.home)), len(t.ids)-1, away)
}

// charts draws the first class as shaded text, and as lines.
func (t trace) charts(base chart.Chart, what string, probability bool) []chart.Chart {
	const probeName, exactName = "the probe's belief", "the exact posterior"
	series := map[string][]chart.Point{probeName: t.probed}
	if slices.ContainsFunc(t.exact, func(values []float64) bool { return !math.IsNaN(values[0]) }) {
		for i, values := range t.exact {
			series[exactName] = append(series[exactName], t.point(i, values[0], 0))
		}
	}
	base.Caption = "The probe is applied away from where it was trained."
	if t.home >= 0 {
		base.Caption = fmt.Sprintf("The probe was trained only at the cue, token %d, and may read something else elsewhere.", t.home)
	}
	text, lines := base, base
	text.Title, text.Shade = "The belief, token by token", chart.Shade{Title: what}
	lines.Title, lines.X, lines.Y = "The same, as lines", chart.Axis{Title: "token"}, chart.Axis{Title: what}
	if probability {
		text.Shade, lines.Y.Max = chart.Shade{Title: what, Max: 1, Diverging: true, Mid: 0.5}, 1
	}
	for _, name := range []string{probeName, exactName} {
		if series[name] == nil {
			continue
		}
		words := slices.Clone(series[name])
		for i := range words {
			words[i].Label, words[i].Facet = t.token(int(words[i].X)), name
			series[name][i].Tip = map[string]string{"text": brief(words[i].Label, 40)}
		}
		text.Layers = append(text.Layers, chart.Layer{Mark: chart.Words, Points: words, Fixed: name == exactName})
		lines.Layers = append(lines.Layers, chart.Layer{Mark: chart.Lines, Name: name, Points: series[name], Fixed: name == exactName, Dashed: name == exactName})
	}
	rule := func(name string, token int) {
		if token >= 0 {
			lines.Layers = append(lines.Layers, chart.Layer{Mark: chart.VRule, Name: name, Points: []chart.Point{{X: float64(token)}}})
		}
	}
	rule("the cue", t.home)
	rule("reasoning starts", slices.Index(t.parts, reasoningPart))
	rule("the model's own text starts", slices.Index(t.parts, generatedPart))
	return []chart.Chart{text, lines}
}
