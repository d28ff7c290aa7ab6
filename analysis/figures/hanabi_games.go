package figures

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/data"
)

var hanabiReadouts = []struct {
	readout convention.Readout
	name    string
}{{convention.LastToken, "last token"}, {convention.Event, "event"}, {convention.Exact, "exact posterior"}}

func drawKnowing(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	// By axis, then scripted or controlled games, then readout.
	paper := [2][2][3]float64{
		{{0.638, 0.659, math.NaN()}, {0.569, 0.607, math.NaN()}},
		{{0.921, 0.964, math.NaN()}, {0.814, 0.869, math.NaN()}},
	}
	c := comparison{b: b}
	for _, rec := range recordings {
		for a, axis := range hanabiAxes {
			for g, games := range [][2]string{{"scripted", "scripted games"}, {"raw", "controlled games"}} {
				for r, readout := range hanabiReadouts {
					e := b.mean(b.measure(rec, knowing(axis, readout.readout), "condition", games[0]))
					at := chart.Point{Category: games[1], Series: readout.name, Facet: b.panel(recordings, rec, string(axis))}
					c.add(rec, e, at, fmt.Sprintf("%s accuracy, %s, %s", axis, readout.name, games[1]), paper[a][g][r], accuracyTolerance)
				}
			}
		}
	}
	return chart.Chart{
		Title: "Reading the partner's convention", Caption: "Accuracy at each received hint, with 95% intervals by board.",
		Y: chart.Axis{Title: "accuracy", Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2},
		Layers: c.layers(chart.Bars, hanabiPublished, chart.Baseline("chance", 0.5)),
	}, err
}

// turnBin is how many turns share a point.
const turnBin = 6

func drawTurns(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	var points []chart.Point
	for _, rec := range recordings {
		turns, err := rec.Floats("step")
		if err != nil {
			return chart.Chart{}, err
		}
		bins := make([]int, len(turns))
		for row, turn := range turns {
			bins[row] = min(int(turn)/turnBin, 4)
		}
		binned, err := rec.With(data.Column{Name: "turn_bin", Type: data.Int, Description: "the turn, in bins"}, bins)
		if err != nil {
			return chart.Chart{}, err
		}
		for _, axis := range hanabiAxes {
			in := func(bin int, readout convention.Readout) convention.Sample {
				return b.measure(binned, knowing(axis, readout), "condition", "scripted", "turn_bin", bin)
			}
			for _, readout := range hanabiReadouts {
				for bin := range 5 {
					label := fmt.Sprintf("%d–%d", bin*turnBin+1, (bin+1)*turnBin)
					if bin == 4 {
						label = fmt.Sprintf("%d+", bin*turnBin+1)
					}
					at := chart.Point{Category: label, Series: readout.name, Facet: b.panel(recordings, rec, string(axis))}
					points = append(points, Estimated(b.mean(in(bin, readout.readout)), at))
				}
			}
			if axis == convention.Intent {
				b.claim(rec, "intent accuracy in turns 7 to 12", "high early", b.mean(in(1, convention.LastToken)), Above(0.75))
			} else {
				rise := in(4, convention.LastToken).Minus(in(0, convention.LastToken))
				b.claim(rec, "rise of target accuracy from the first turns to the last", "rises slowly", b.mean(rise), Above(0.02))
			}
		}
	}
	return chart.Chart{
		Title: "Reading the convention as a game goes on", Caption: "Scripted games, with 95% intervals by board.",
		X: chart.Axis{Title: "turn"}, Y: chart.Axis{Title: "accuracy", Min: 0.4, Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2},
		Layers: []chart.Layer{{Mark: chart.Lines, Points: points}, chart.Baseline("chance", 0.5)},
	}, err
}

func drawDoing(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	// Score, target and intent, by condition.
	paper := [][3]float64{
		{5.63, 0.515, 0.591}, {5.80, 0.531, 0.612}, {6.14, 0.510, 0.760}, {6.16, 0.821, 0.599}, {7.78, 0.962, 0.867},
		{8.45, math.NaN(), math.NaN()},
	}
	scores, agreement := comparison{b: b}, comparison{b: b}
	always := chart.Layer{Mark: chart.HRule, Name: "always playing"}
	caption := "With 95% intervals by board."
	for _, rec := range recordings {
		meant, played := b.playShare(rec, "best_action"), b.playShare(rec, "action")
		always.Points = append(always.Points, chart.Point{Y: meant, Facet: string(convention.Intent)})
		caption += fmt.Sprintf(" %s plays the card after %.0f%% of hints, and %.0f%% mean play.", b.model(rec), 100*played, 100*meant)
		b.claimTranslationHelps(rec, "score under told+verb less told", "+1.62")
		for i, condition := range append(slices.Clone(hanabiConditions), "ceiling") {
			at := chart.Point{Category: condition, Series: b.model(rec)}
			scores.add(rec, b.mean(b.scores(rec, condition)), at, "score, "+condition, paper[i][0], scoreTolerance)
			for a, axis := range hanabiAxes {
				at.Facet = string(axis)
				e := b.mean(b.measure(rec, doing(axis), "condition", condition))
				agreement.add(rec, e, at, fmt.Sprintf("%s agreement, %s", axis, condition), paper[i][a+1], accuracyTolerance)
			}
		}
	}
	b.also(chart.Chart{
		Title: "Agreement with the sender's convention", Caption: caption,
		X: chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "share of choices", Max: 1}, Horizontal: true,
		Layers: agreement.layers(chart.Bars, hanabiPublished, chart.Baseline("chance", 0.5), always),
	})
	return scoreChart("Score by what the notes say", scores.layers(chart.Bars, hanabiPublished)), err
}

func (b *builder) scores(rec *data.Recording, condition string) convention.Sample {
	return b.measure(rec, convention.Scores, "condition", condition)
}

// claimTranslationHelps judges whether a recommended move scores more than the stated rule.
func (b *builder) claimTranslationHelps(rec *data.Recording, measure, paper string) {
	b.claim(rec, measure, paper, b.mean(b.scores(rec, "told+verb").Minus(b.scores(rec, "told"))), Above(0.25))
}

// playShare is how often a column says "play" where a model answered the hint.
func (b *builder) playShare(rec *data.Recording, column string) float64 {
	conditions, errConditions := rec.Strings("condition")
	verbs, errVerbs := rec.Strings(column)
	if !b.ok(errors.Join(errConditions, errVerbs)) {
		return math.NaN()
	}
	var plays, hints float64
	for row, verb := range verbs {
		if slices.Contains(hanabiConditions, conditions[row]) {
			if hints++; verb == "play" {
				plays++
			}
		}
	}
	return plays / hints
}

func scoreChart(title string, layers []chart.Layer) chart.Chart {
	return chart.Chart{
		Title: title, Caption: "The same boards in every condition, with 95% intervals by board.",
		X: chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "score (of 15)"}, Layers: layers,
	}
}

func drawCrossplay(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-crossplay")
	means := comparison{b: b}
	var cells []chart.Point
	for _, rec := range recordings {
		receivers, errReceivers := rec.Strings("player")
		if !b.ok(errReceivers) {
			continue
		}
		players := slices.Compact(slices.Sorted(slices.Values(receivers)))
		if len(players) < 2 {
			b.warn(`%s has one player: record it with --set 'partners=["MODEL"]'`, rec.Name)
		}
		b.claimTranslationHelps(rec, "mean score over pairs, told+verb less told", "+1.6")
		for i, condition := range hanabiConditions {
			e := b.mean(b.scores(rec, condition))
			paper := []float64{5.1, 5.3, 5.9, 5.4, 7.0}[i]
			means.add(rec, e, chart.Point{Category: condition, Series: b.model(rec) + " and partners"}, "mean score over pairs, "+condition, paper, scoreTolerance)
			for _, one := range players {
				for _, other := range players {
					// A game's score stands with whoever received its last hint, so both ways round are pooled.
					s := b.measure(rec, convention.Scores, "condition", condition, "player", one, "partner", other)
					if one != other {
						back := b.measure(rec, convention.Scores, "condition", condition, "player", other, "partner", one)
						s.Values, s.Episodes = append(s.Values, back.Values...), append(s.Episodes, back.Episodes...)
					}
					e := b.mean(s)
					cells = append(cells, chart.Point{
						Category: path.Base(one), Row: path.Base(other), Value: e.Value, Facet: b.panel(recordings, rec, condition),
						Tip: map[string]string{"score": e.String(), "episodes": fmt.Sprint(e.Episodes)},
					})
				}
			}
		}
	}
	b.also(scoreChart("Mean score over all pairs", means.layers(chart.Bars, "published (eight models)")))
	return chart.Chart{
		Title: "Score of each pair of models", Caption: "Each pair plays the same boards, in both seatings.",
		X: chart.Axis{Title: "one player"}, Y: chart.Axis{Title: "the other"}, Shade: chart.Shade{Title: "score"},
		Layers: []chart.Layer{{Mark: chart.Heat, Points: cells}},
	}, err
}

func drawLoRA(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-lora")
	c := comparison{b: b}
	for _, rec := range recordings {
		for _, bar := range []struct {
			name, condition, probe string
			paper                  float64
		}{
			{"raw", "raw", "new", 6.21}, {"loop, old probe", "loop", "old", 4.98}, {"loop, new probe", "loop", "new", 6.47}, {"told", "told", "new", 8.43},
		} {
			e := b.mean(b.measure(rec, convention.Scores, "condition", bar.condition, "player", "tuned, "+bar.probe+" probe"))
			c.add(rec, e, chart.Point{Category: bar.name, Series: b.model(rec) + ", tuned"}, "score after tuning, "+bar.name, bar.paper, scoreTolerance)
		}
	}
	untuned, errUntuned := b.optional("hanabi")
	b.ok(errUntuned)
	for _, rec := range untuned {
		for _, bar := range [][2]string{{"raw", "raw"}, {"loop, old probe", "loop"}, {"told", "told"}} {
			e := b.mean(b.scores(rec, bar[1]))
			c.add(rec, e, chart.Point{Category: bar[0], Series: b.model(rec)}, "", math.NaN(), 0)
		}
	}
	scores := scoreChart("Score after tuning on rule-following", c.layers(chart.Bars, hanabiPublished))
	scores.Caption = "A model plays the same boards in every condition, with 95% intervals by board."
	return scores, err
}
