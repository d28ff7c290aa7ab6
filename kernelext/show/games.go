package show

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
)

// An episode of Hanabi holds a game under each condition, and one of transfer
// holds games of every family. These are their columns.
const (
	hintKind    = "hint_kind"
	seat        = "seat"
	family      = "target"
	equilibrium = "equilibrium"
	performance = "performance"
)

func (e *episode) isHanabi() bool   { return e.rec.Has(hintKind) && e.rec.Has(seat) }
func (e *episode) isTransfer() bool { return e.rec.Has(equilibrium) && e.rec.Has(family) }

// splitGames cuts the moments wherever another game starts.
func (e *episode) splitGames() (games [][]moment) {
	for i, m := range e.moments {
		before := e.moments[max(i-1, 0)]
		differs := func(column string) bool { return m.text(column) != before.text(column) }
		if i == 0 || m.step < before.step || e.isHanabi() && differs(schema.Condition) || e.isTransfer() && differs(family) {
			games = append(games, nil)
		}
		games[len(games)-1] = append(games[len(games)-1], m)
	}
	return games
}

// gameName says how game i differs from the others of its episode.
func (e *episode) gameName(i int) string {
	first, last := e.games[i][0], e.games[i][len(e.games[i])-1]
	if e.isTransfer() {
		return fmt.Sprintf("%s: %s", first.text(family), count(len(e.games[i]), "game"))
	}
	players := []string{first.text("player"), first.text("partner")}
	if first.text(seat) == "1" {
		slices.Reverse(players)
	}
	players = slices.Compact(slices.DeleteFunc(players, func(name string) bool { return name == "" }))
	return labelled(fmt.Sprintf("Game %d", i+1), first.text(schema.Condition), strings.Join(players, " with "), last.phrase("score ", "score"))
}

// board is what lies on Hanabi's table, as the prompt states it, and what the hint's sender means.
func (m moment) board() (p page) {
	for line := range strings.Lines(m.prompt) {
		if strings.HasPrefix(line, "Stacks: ") {
			p = verbatim(strings.ReplaceAll(strings.TrimSpace(line), ". ", ".\n"))
		}
	}
	p.add(paragraph(fmt.Sprintf("The sender's hints mean the %s marked card, and a %s hint means play.",
		m.text("partner_target"), m.text("partner_intent")), ""))
	return p
}

// overGames charts the belief in the truth through one game at a time.
func (e *episode) overGames(v variable) (chart.Chart, bool) {
	c := e.beliefChart(v)
	c.Slider.Title = "game"
	for _, r := range v.readouts {
		l := chart.Layer{Mark: chart.Lines, Name: r.name}
		for i, game := range e.games {
			for _, m := range game {
				if r.probs[m.row] == nil {
					continue
				}
				l.Points = append(l.Points, e.point(m, chart.Point{
					X: m.step, Y: r.at(m, v.truth(m)), Step: float64(i + 1), Facet: m.phrase("The receiver in seat ", seat),
					Tip: map[string]string{"game": e.gameName(i)},
				}))
				if e.isAsked(m) || c.Slider.Value == 0 && (len(game) > 1 || len(e.games) == 1) {
					c.Slider.Value = float64(i + 1)
				}
			}
		}
		c.Layers = append(c.Layers, l)
	}
	if e.isHanabi() {
		c.Width, c.Caption = 0, "Each point is a hint. The games are listed below."
	}
	return c, c.Slider.Value > 0
}

// byFamily charts how near each game of a transfer episode was played to its equilibrium.
func (e *episode) byFamily() chart.Chart {
	games := chart.Layer{Mark: chart.Scatter}
	for _, m := range e.moments {
		games.Points = append(games.Points, e.point(m, chart.Point{
			Category: m.text(family), Y: m.number(performance), Tip: map[string]string{"instance": m.text("instance")},
		}))
	}
	return chart.Chart{
		Title: labelled(e.name(), e.moments[0].phrase("source ", "source")), Subtitle: e.rec.Label(), Horizontal: true, Layers: []chart.Layer{games},
		Y: chart.Axis{Title: performance, Max: 1}, Caption: "Each point is a game. Performance is 1 minus the total variation from the equilibrium.",
	}
}

func (m moment) equilibriumTable() page {
	t := table{header: []string{"row of the table", "the model's probability", equilibrium}, numeric: []bool{false, true, true}}
	for i := range get[[]float64](m, equilibrium) {
		t.rows = append(t.rows, []string{fmt.Sprint(i + 1), probability(get[[]float64](m, schema.ActionProbs), i), probability(get[[]float64](m, equilibrium), i)})
	}
	return t.page()
}
