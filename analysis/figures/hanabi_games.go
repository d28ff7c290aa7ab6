package figures

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

var hanabiReadouts = []struct {
	readout convention.Readout
	name    string
}{{convention.LastToken, "last token"}, {convention.Event, "event"}, {convention.Exact, "exact posterior"}, {convention.Counts, "counts, with no model"}}

// scripted is the condition of the games that bots play.
const scripted = "scripted"

// readWell is the accuracy above which an axis counts as read well.
const readWell = 0.75

func drawKnowing(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	bars := levels{b: b}
	for _, rec := range recordings {
		for _, axis := range hanabiAxes {
			for _, games := range [][2]string{{scripted, "scripted games"}, {schema.Raw, "controlled games"}} {
				for _, r := range hanabiReadouts {
					e := b.mean(b.measure(rec, knowing(axis, r.readout), schema.Condition, games[0]))
					at := chart.Point{Category: games[1], Series: r.name, Facet: b.panel(recordings, rec, string(axis))}
					bars.add(rec, e, at, fmt.Sprintf("%s accuracy, %s, %s", axis, r.name, games[1]))
				}
			}
		}
		read := func(rec *data.Recording, axis convention.Axis, readout convention.Readout) stats.Sample {
			return b.measure(rec, knowing(axis, readout), schema.Condition, scripted)
		}
		// Most hints mean play, so any network that pools its input holds the intent.
		intent := read(rec, convention.Intent, convention.LastToken)
		doubt := Premise(b.value(intent.Lead(read(rec, convention.Intent, convention.Counts))), Above(0),
			"the probe is not shown to beat one on counts of the hints and moves, which needs no model")
		if accuracy := b.mean(intent); doubt == "" && accuracy.High > readWell {
			var control *data.Recording
			if control, doubt = b.untrained(rec); control != nil {
				doubt = Premise(b.value(intent.Lead(read(control, convention.Intent, convention.LastToken))), Above(0),
					"the probe is not shown to beat one on an untrained network")
			}
		}
		b.decide(rec, "intent accuracy at the last token, in scripted games", "intent is read well", b.mean(intent), Above(readWell), doubt)
		b.claim(rec, "intent accuracy minus target accuracy there", "target is read less well",
			b.value(intent.Lead(read(rec, convention.Target, convention.LastToken))), Above(smallestShare), doubt)
	}
	return chart.Chart{
		Title: "Reading the partner's convention", Caption: "Accuracy at each received hint, with 95% intervals by board.",
		Y: chart.Axis{Title: "accuracy", Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2},
		Layers: bars.layers(chart.Bars, chart.Baseline("chance", 0.5)),
	}, err
}

// Turns are drawn in turnBins bins of turnBin each; the last takes all later ones.
const turnBin, turnBins = 6, 5

// inTurns is a readout's accuracy in one bin of turns of the scripted games.
func (b *builder) inTurns(rec *data.Recording, bin int, axis convention.Axis, readout convention.Readout) stats.Sample {
	turns, err := rec.Floats(schema.Step)
	bins := make([]int, len(turns))
	for row, turn := range turns {
		bins[row] = min(int(turn)/turnBin, turnBins-1)
	}
	if err == nil {
		rec, err = rec.With(data.Column{Name: "turn_bin", Type: data.Int, Description: "the turn, in bins"}, bins)
	}
	if !b.ok(err) {
		return stats.Sample{}
	}
	return b.measure(rec, knowing(axis, readout), schema.Condition, scripted, "turn_bin", bin)
}

func turnLabel(bin int) string {
	if bin == turnBins-1 {
		return fmt.Sprintf("%d+", bin*turnBin+1)
	}
	return fmt.Sprintf("%d–%d", bin*turnBin+1, (bin+1)*turnBin)
}

func drawTurns(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	binOf := func(turn int) int { return min(max(0, turn-1)/turnBin, turnBins-1) }
	first, last := binOf(b.inputs.Method.Early), binOf(cmp.Or(b.inputs.Method.Late, turnBin*turnBins))
	compared := "the last turns minus the first"
	if first != 0 || last != turnBins-1 {
		compared = fmt.Sprintf("turns %s minus turns %s", turnLabel(last), turnLabel(first))
		b.depart("it takes " + compared)
	}
	var points []chart.Point
	for _, rec := range recordings {
		for _, axis := range hanabiAxes {
			// One bin has too few rows to fit the probe on counts.
			for _, r := range hanabiReadouts[:len(hanabiReadouts)-1] {
				for bin := range turnBins {
					at := chart.Point{Category: turnLabel(bin), Series: r.name, Facet: b.panel(recordings, rec, string(axis))}
					points = append(points, Estimated(b.mean(b.inTurns(rec, bin, axis, r.readout)), at))
				}
			}
		}
		target := func(rec *data.Recording, bin int) stats.Sample {
			return b.inTurns(rec, bin, convention.Target, convention.LastToken)
		}
		rise := func(rec *data.Recording) stats.Estimate { return b.value(target(rec, last).Lead(target(rec, first))) }
		early := func(rec *data.Recording) stats.Estimate {
			return b.mean(b.inTurns(rec, 1, convention.Intent, convention.LastToken))
		}
		doubt := cmp.Or(
			unless(rise(rec).Episodes >= fewestEpisodes, fmt.Sprintf("fewer than %d boards have a reading in the first or the last turns", fewestEpisodes)),
			Premise(b.mean(target(rec, last)), Above(0.5), "the target is not shown to be read even in the last turns"))
		b.decide(rec, "target accuracy at the last token, "+compared, "rises slowly", rise(rec), Above(0.02),
			doubt, b.alsoUntrained(rec, rise, Above(0.02)))
		b.claim(rec, "intent accuracy at the last token, in turns 7 to 12", "high early", early(rec), Above(readWell),
			doubt, b.alsoUntrained(rec, early, Above(readWell)))
	}
	return chart.Chart{
		Title: "Reading the convention as a game goes on", Caption: "Scripted games, with 95% intervals by board.",
		X: chart.Axis{Title: "turn"}, Y: chart.Axis{Title: "accuracy", Min: 0.4, Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2},
		Layers: []chart.Layer{{Mark: chart.Lines, Points: points}, chart.Baseline("chance", 0.5)},
	}, err
}

// alsoUntrained is the doubt about a claim that an untrained network may earn too.
// One that fails needs no null.
func (b *builder) alsoUntrained(rec *data.Recording, f func(*data.Recording) stats.Estimate, expected Range) string {
	if !expected.Holds(f(rec)) {
		return ""
	}
	control, doubt := b.untrained(rec)
	if control == nil {
		return doubt
	}
	return unlike("an untrained network", f(control), expected)
}

func drawDoing(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi")
	scores, agreement, plays := levels{b: b}, levels{b: b}, following{b: b}
	for _, rec := range recordings {
		for _, condition := range append(schema.NoteConditions(), schema.Ceiling) {
			at := chart.Point{Category: condition, Series: b.model(rec)}
			scores.add(rec, b.mean(b.scores(rec, condition)), at, "score, "+condition)
			for _, axis := range hanabiAxes {
				at.Facet = string(axis)
				agreement.add(rec, b.mean(b.measure(rec, doing(axis), schema.Condition, condition)), at, fmt.Sprintf("%s agreement, %s", axis, condition))
			}
		}
		lead := func(condition, over string) stats.Estimate {
			return b.value(b.scores(rec, condition).Lead(b.scores(rec, over)))
		}
		doubt := follows(plays.addConditions(rec, b.panel(recordings, rec, ""))[schema.ToldVerb], "a recommended move")
		b.decide(rec, "score under told+verb minus told", "translating the rule helps much", lead(schema.ToldVerb, schema.Told), Above(smallestScore), doubt)
		b.claim(rec, "score under told minus raw", "stating the rule helps little", lead(schema.Told, schema.Raw), Below(1), doubt,
			Premise(lead(schema.Ceiling, schema.Raw), Above(1), "it has too little to gain: see the ceiling minus raw"))
	}
	b.also(chart.Chart{
		Title: "Agreement with the sender's convention", Horizontal: true,
		Caption: "Most hints mean play, so always playing beats chance on intent. 95% intervals by board.",
		X:       chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "share of choices", Max: 1},
		Layers: agreement.layers(chart.Bars, chart.Baseline("chance", 0.5)),
	})
	plays.draw()
	if scores.published != nil {
		b.also(besideOtherModels(scores.measured))
	}
	return scoreChart("Score by what the notes say", scores.layers(chart.Bars)), err
}

// addConditions is add for games under each kind of note.
func (f *following) addConditions(rec *data.Recording, facet string, where ...any) map[string]stats.Estimate {
	gaps := map[string]stats.Estimate{}
	for _, condition := range schema.NoteConditions() {
		at := chart.Point{Category: condition, Facet: facet}
		gaps[condition] = f.add(rec, doing(convention.Intent), at, append(slices.Clone(where), schema.Condition, condition)...)
	}
	return gaps
}

// besideOtherModels sets measured scores beside those of every published model.
func besideOtherModels(scores []chart.Point) chart.Chart {
	var ours, theirs []chart.Point
	for _, condition := range []string{schema.Raw, schema.Told, schema.ToldVerb} {
		for _, p := range scores {
			if p.Category == condition {
				p.Category, p.Series, p.Facet = p.Series, "", condition
				ours = append(ours, p)
			}
		}
		for _, p := range paperValues {
			if p.figure == "hanabi-doing" && p.measure == "score, "+condition {
				theirs = append(theirs, chart.Point{Category: strings.Trim(strings.TrimPrefix(p.source, "published "), "()"), Y: p.value, Facet: condition})
			}
		}
	}
	return chart.Chart{
		Title: "Score beside the paper's models", Horizontal: true, Width: 200,
		Caption: "The published models differ widely, so being near one of them shows no effect. 95% intervals by board.",
		X:       chart.Axis{Title: "model"}, Y: chart.Axis{Title: "score (of 15)"},
		Layers: []chart.Layer{{Mark: chart.Dots, Name: "measured", Points: ours}, {Mark: chart.Published, Points: theirs}},
	}
}

func (b *builder) scores(rec *data.Recording, condition string, where ...any) stats.Sample {
	return b.measure(rec, convention.Scores, append([]any{schema.Condition, condition}, where...)...)
}

func scoreChart(title string, layers []chart.Layer) chart.Chart {
	return chart.Chart{
		Title: title, Caption: "The same boards in every condition, with 95% intervals by board.",
		X: chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "score (of 15)"}, Layers: layers,
	}
}

func drawCrossplay(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-crossplay")
	means, plays := levels{b: b}, following{b: b}
	var cells []chart.Point
	for _, rec := range recordings {
		receivers, errReceivers := rec.Strings("player")
		senders, errSenders := rec.Strings("partner")
		if !b.ok(errors.Join(errReceivers, errSenders)) {
			continue
		}
		players := slices.Compact(slices.Sorted(slices.Values(receivers)))
		for _, condition := range schema.NoteConditions() {
			cells = append(cells, b.pairScores(rec, players, condition, b.panel(recordings, rec, condition))...)
		}
		const measure, paper = "mean score of pairs of different models, told+verb minus told", "translating the rule helps much"
		if len(players) < 2 {
			doubt := fmt.Sprintf(`%s has one player: record it with --set 'partners=["MODEL"]'`, rec.Name)
			b.warn("%s", doubt)
			b.decide(rec, measure, paper, unknown, Above(smallestScore), doubt)
			continue
		}
		var rows []int
		for row := range receivers {
			if receivers[row] != senders[row] {
				rows = append(rows, row)
			}
		}
		crossed, errCrossed := rec.Subset(rows)
		if !b.ok(errCrossed) {
			continue
		}
		for _, condition := range schema.NoteConditions() {
			means.add(rec, b.mean(b.scores(crossed, condition)), chart.Point{Category: condition, Series: b.model(rec) + " and partners"}, "mean score over pairs, "+condition)
		}
		b.decide(rec, measure, paper, b.value(b.scores(crossed, schema.ToldVerb).Lead(b.scores(crossed, schema.Told))), Above(smallestScore),
			follows(plays.addConditions(crossed, b.panel(recordings, rec, ""))[schema.ToldVerb], "a recommended move"))
	}
	if means.measured != nil {
		b.also(scoreChart("Mean score over pairs of different models", means.layers(chart.Bars)))
	}
	plays.draw()
	return chart.Chart{
		Title: "Score of each pair of models", Caption: "Each pair plays the same boards, in both seatings.",
		X: chart.Axis{Title: "one player"}, Y: chart.Axis{Title: "the other"}, Shade: chart.Shade{Title: "score"},
		Layers: []chart.Layer{{Mark: chart.Heat, Points: cells}},
	}, err
}

// pairScores gives a cell for each pair of players.
func (b *builder) pairScores(rec *data.Recording, players []string, condition, facet string) (cells []chart.Point) {
	for _, one := range players {
		for _, other := range players {
			// A game's score stands with whoever received its last hint, so both ways round are pooled.
			s := b.scores(rec, condition, "player", one, "partner", other)
			if one != other {
				back := b.scores(rec, condition, "player", other, "partner", one)
				s.Values, s.Episodes = append(s.Values, back.Values...), append(s.Episodes, back.Episodes...)
			}
			e := b.mean(s)
			cells = append(cells, chart.Point{
				Category: path.Base(one), Row: path.Base(other), Value: e.Value, Facet: facet,
				Tip: map[string]string{"score": e.String(), "episodes": fmt.Sprint(e.Episodes)},
			})
		}
	}
	return cells
}

func drawLoRA(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-lora")
	const oldProbe, newProbe = "tuned, old probe", "tuned, new probe"
	bars, plays := levels{b: b}, following{b: b}
	for _, rec := range recordings {
		if share, _ := rec.Manifest.Settings["no_rule"].(float64); share == 0 {
			bars.setApart(rec, "every example that it was tuned on states a rule")
		}
		score := func(name, condition, player string) stats.Sample {
			s := b.scores(rec, condition, "player", player)
			bars.add(rec, b.mean(s), chart.Point{Category: name, Series: b.model(rec) + ", tuned"}, "score after tuning, "+name)
			return s
		}
		score(schema.Raw, schema.Raw, newProbe)
		old, fresh := score("loop, old probe", schema.Loop, oldProbe), score("loop, new probe", schema.Loop, newProbe)
		score(schema.Told, schema.Told, newProbe)
		b.decide(rec, "score under loop, the new probe minus the old", "the loop needs a retrained probe", b.value(fresh.Lead(old)), Above(smallestScore),
			follows(plays.addConditions(rec, b.panel(recordings, rec, "after tuning"), "player", newProbe)[schema.Told], "a stated rule after tuning"))
	}
	untuned, errUntuned := b.optional("hanabi")
	b.ok(errUntuned)
	for _, rec := range untuned {
		for _, bar := range [][2]string{{schema.Raw, schema.Raw}, {"loop, old probe", schema.Loop}, {schema.Told, schema.Told}} {
			bars.add(rec, b.mean(b.scores(rec, bar[1])), chart.Point{Category: bar[0], Series: b.model(rec)}, "score before tuning, "+bar[1])
		}
	}
	plays.draw()
	scores := scoreChart("Score after tuning on rule-following", bars.layers(chart.Bars))
	scores.Caption = bars.caption("A model plays the same boards in every condition, with 95% intervals by board.")
	return scores, err
}
