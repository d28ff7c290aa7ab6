package live

import (
	"fmt"
	"slices"
	"strconv"

	"beliefscope/analysis/chart"
	"beliefscope/recorder/model"
)

// Attention gives the weight that each head puts on each token, from the last token
// or from those of [At] or [From]. It also takes [Layers]. The frame has the columns
// layer, head, token, to (the token attended to), text (that token's) and weight.
func (m Model) Attention(p Prompt, options ...Option) (Result, error) {
	o, err := m.settle(model.Attention, options, "Layers", "At", "From")
	if err != nil {
		return Result{}, err
	}
	s, err := m.spell(p)
	if err != nil {
		return Result{}, err
	}
	tokens, err := o.among(len(s.ids), 1)
	if err != nil {
		return Result{}, err
	}
	seen := 0
	for _, token := range tokens {
		seen += token + 1
	}
	if err := checkRows(seen * len(o.layers) * m.Info().Heads); err != nil {
		return Result{}, err
	}
	q := s.query
	q.Options, q.Reads = nil, readAt(model.Read{Site: model.Attention, Layers: o.layers}, tokens)
	a, err := m.askOne(q)
	if err != nil {
		return Result{}, err
	}

	names := make([]string, len(s.ids))
	for i := range names {
		names[i] = tokenName(i, s.token(i))
	}
	rows, cells := newSheet("layer", "head", "token", "to", "text", "weight"), chart.Layer{Mark: chart.Heat}
	for j, layer := range o.layers {
		for i, token := range tokens {
			for k, weight := range a.States[i][j] {
				head, to := k/(token+1), k%(token+1)
				rows.add(layer, head, token, to, s.token(to), float64(weight))
				cell := chart.Point{Category: strconv.Itoa(head), Row: names[to], Value: float64(weight), Step: float64(layer)}
				if len(tokens) > 1 {
					cell.Facet, cell.Category, cell.Row = "head "+cell.Category, names[to], names[token]
				}
				cells.Points = append(cells.Points, cell)
			}
		}
	}
	c := chart.Chart{
		Title: fmt.Sprintf("Where token %s looks", names[tokens[0]]), Subtitle: m.subject(),
		Caption: "A weight shows where a head reads, and not whether the answer depends on it: patch the head for that.",
		X:       chart.Axis{Title: "head"}, Y: chart.Axis{Title: "token attended to"}, Shade: chart.Shade{Title: "weight", Max: 1},
		Slider: chart.Slider{Title: "layer", Value: float64(slices.Max(o.layers))}, Layers: []chart.Layer{cells},
	}
	if len(tokens) > 1 {
		c.Title, c.X.Title, c.Y.Title = "Attention patterns", c.Y.Title, "token"
	}
	return Result{frame: rows.frame(), charts: []chart.Chart{c}, warnings: s.warnings}, nil
}
