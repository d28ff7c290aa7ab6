package live

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/recorder/model"
)

const (
	lensTokens  = 8
	lensGuesses = 5
)

// Lens is the logit lens: the next token that the model would predict if its blocks
// ended at each layer. It looks from the last eight tokens, or from those of [At] or
// [From], and also takes [Layers]. The frame has the columns layer, token, text, next,
// rank and log_prob. The five likeliest tokens have ranks 1 to 5. Each option has rank 0,
// and stands for its first token.
func (m Model) Lens(p Prompt, options ...Option) (Result, error) {
	o, err := m.settle(model.Lens, options, "Layers", "At", "From")
	if err != nil {
		return Result{}, err
	}
	s, err := m.spell(p)
	if err != nil {
		return Result{}, err
	}
	tokens, err := o.among(len(s.ids), lensTokens)
	if err != nil {
		return Result{}, err
	}
	if err := checkRows(len(tokens) * len(o.layers) * (len(p.Options) + lensGuesses)); err != nil {
		return Result{}, err
	}
	q := s.query
	q.Reads = readAt(model.Read{Site: model.Lens, Layers: o.layers, Top: lensGuesses}, tokens)
	a, err := m.askOne(q)
	if err != nil {
		return Result{}, err
	}

	rows := newSheet("layer", "token", "text", "next", "rank", "log_prob")
	cells, lines := chart.Layer{Mark: chart.Heat}, chart.Layer{Mark: chart.Lines}
	for j, layer := range o.layers {
		for i, token := range tokens {
			var logs []float64
			for k, option := range p.Options {
				logs = append(logs, float64(a.States[i][j][k]))
				rows.add(layer, token, s.token(token), option, 0, logs[k])
			}
			for k, option := range p.Options {
				lines.Points = append(lines.Points, chart.Point{
					X: float64(layer), Y: math.Exp(logs[k] - floats.LogSumExp(logs)), Series: brief(option, 40), Step: float64(token),
					Tip: map[string]string{"after": brief(s.token(token), 40), "among all tokens": fmt.Sprintf("%.3g", math.Exp(logs[k]))},
				})
			}
			var others []string
			for k, guess := range a.Top[i][j] {
				rows.add(layer, token, s.token(token), guess.Text, k+1, guess.LogProb)
				others = append(others, fmt.Sprintf("%s %.2f", brief(guess.Text, 20), math.Exp(guess.LogProb)))
			}
			top := a.Top[i][j][0]
			cells.Points = append(cells.Points, chart.Point{
				Category: tokenName(token, s.token(token)), Row: strconv.Itoa(layer), Value: math.Exp(top.LogProb), Label: brief(top.Text, 10),
				Tip: map[string]string{"then": strings.Join(others[1:], ", ")},
			})
		}
	}
	const caution = "Early layers need not use the last one's directions, so what the lens misses may still be there."
	r := Result{frame: rows.frame(), warnings: s.warnings, charts: []chart.Chart{{
		Title: "The likeliest next token, layer by layer", Subtitle: m.subject(), Caption: caution,
		X: chart.Axis{Title: "after the token"}, Y: chart.Axis{Title: "layer"}, Shade: chart.Shade{Title: "probability", Max: 1},
		Width: min(max(90*float64(len(tokens)), 120), 680), Layers: []chart.Layer{cells},
	}}}
	if len(p.Options) > 1 {
		r.charts = slices.Insert(r.charts, 0, chart.Chart{
			Title: "The options through the logit lens", Subtitle: m.subject(), Caption: caution, Legend: "option",
			X: chart.Axis{Title: "layer"}, Y: chart.Axis{Title: "probability among the options", Max: 1},
			Slider: chart.Slider{Title: "token", Value: float64(slices.Max(tokens))}, Layers: []chart.Layer{lines},
		})
	}
	return r, nil
}
