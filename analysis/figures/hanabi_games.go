package figures

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

func (v view) scores(condition string) stats.Sample {
	return v.under(condition).sample(convention.Scores)
}

// played lists the kinds of note that some game was played under.
func (v view) played() []string {
	return slices.DeleteFunc(schema.NoteConditions(), func(condition string) bool { return v.under(condition).Recording == nil })
}

// choices counts the answers to both questions under some conditions.
func (v view) choices(conditions ...string) (all []verdict.Answers) {
	for _, condition := range conditions {
		if games := v.under(condition); games.Recording != nil {
			all = append(append(all, games.answers("intent_agrees")...), verdict.Count(games.Recording, "target_agrees", "target_agrees", "target_mass"))
		}
	}
	return all
}

// translating is the effect of putting the true rule as a move.
func (v view) translating(measure string, premises ...verdict.Doubt) verdict.Effect {
	return verdict.Effect{
		Measure: measure, Published: "translating the rule helps much", Answers: v.choices(schema.ToldVerb, schema.Told),
		Contrast: v.between(v.scores(schema.ToldVerb), v.scores(schema.Told)), Expected: Above(smallestScore),
		Premises: append(premises, v.under(schema.ToldVerb).follows("intent_agrees", "a recommended move")),
		// Most hints mean play, so a note that only shifts the default moves the score too.
		Controls: func() []verdict.Doubt {
			sharper := v.value(convention.Sharper(v.Recording, schema.ToldVerb, schema.Told))
			return []verdict.Doubt{verdict.Mimicked.Doubt("a recommendation is not shown to tell play from discard better than a rule", "it may only shift the default").Unless(sharper, Above(0.5))}
		},
	}
}

func scoreChart(title string) chart.Chart {
	return chart.Chart{Title: title, Caption: "The same boards in every condition, with 95% intervals by board.", X: chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "score (of 15)"}}
}

var playsByNotes = picture[view]{playsChart, func(c canvas, _ subject, v view) {
	for _, condition := range v.played() {
		c.plays(v.under(condition), doing(convention.Intent), condition)
	}
}}

var gameConditions = append(schema.NoteConditions(), schema.Ceiling)

var doingFinding = finding[view]{
	id: "hanabi-doing", title: "A recommended move helps more than a rule", needs: named("hanabi"),
	tells: "it scores {own} with a recommended move and {null} with the true rule, a lead of {lead}", second: 1,
	says:    "Stating the convention as a rule helps little; translating it into a move helps much.",
	measure: func(s subject) (view, error) { return view{s}, nil },
	effects: func(s subject, v view) []verdict.Effect {
		translating, room := v.translating("score under told+verb minus told"), s.value(v.scores(schema.Ceiling).Lead(v.scores(schema.Raw)))
		return []verdict.Effect{translating, {
			Measure: "score under told minus raw", Published: "stating the rule helps little", Answers: v.choices(schema.Told),
			Contrast: s.between(v.scores(schema.Told), v.scores(schema.Raw)), Expected: Below(1),
			Premises: append(translating.Premises, verdict.Unable.Doubt("it scores near the ceiling without notes", "it has too little to gain").Unless(room, Above(1))),
		}}
	},
	pictures: []picture[view]{{scoreChart("Score by what the notes say"), func(c canvas, s subject, v view) {
		for _, condition := range gameConditions {
			c.level(bars, s.value(v.scores(condition).Mean()), chart.Point{Category: condition, Series: s.model}, "score, "+condition)
		}
	}}, {chart.Chart{
		Title: "Agreement with the sender's convention", Caption: "Most hints mean play, so always playing beats chance on intent. 95% intervals by board.",
		X: chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "share of choices", Max: 1}, Horizontal: true, Layers: baselines("chance", 0.5),
	}, func(c canvas, s subject, _ view) {
		for _, condition := range gameConditions {
			for _, axis := range hanabiAxes {
				c.level(bars, s.under(condition).mean(doing(axis)), chart.Point{Category: condition, Series: s.model, Facet: string(axis)}, fmt.Sprintf("%s agreement, %s", axis, condition))
			}
		}
	}}, playsByNotes, {chart.Chart{
		Title: "Score beside the paper's models", Caption: "The published models differ widely, so being near one of them shows no effect. 95% intervals by board.",
		X: chart.Axis{Title: "model"}, Y: chart.Axis{Title: "score (of 15)"}, Horizontal: true, Width: 200,
	}, func(c canvas, s subject, v view) {
		for _, condition := range []string{schema.Raw, schema.Told, schema.ToldVerb} {
			c.add(chart.Layer{Mark: chart.Dots, Name: "measured"}, s.value(v.scores(condition).Mean()), chart.Point{Category: s.model, Facet: condition})
			for _, p := range paperValues {
				if p.figure == "hanabi-doing" && p.measure == "score, "+condition {
					c.once(chart.Layer{Mark: chart.Published}, chart.Point{Category: p.source, Y: p.value, Facet: condition})
				}
			}
		}
	}}},
}

var crossplayFinding = finding[view]{
	id: "hanabi-crossplay", title: "That holds between different models", needs: named("hanabi-crossplay"),
	tells: "pairs score {own} with a recommended move and {null} with the true rule, a lead of {lead}", second: 1,
	says: "The order of the conditions holds when different models play together.",
	// It keeps the games of two different players.
	measure: func(s subject) (view, error) {
		receivers, errReceivers := s.Strings("player")
		senders, errSenders := s.Strings("partner")
		if err := errors.Join(errReceivers, errSenders); err != nil {
			return view{}, err
		}
		return view{s}.keep(func(row int) bool { return receivers[row] != senders[row] }), nil
	},
	effects: func(s subject, crossed view) []verdict.Effect {
		alone := verdict.Unrecorded.Doubt("it has one player", "").Mend(`record it with a partner, such as --set 'partners=["HuggingFaceTB/SmolLM2-1.7B-Instruct"]'`).If(crossed.Recording == nil)
		return []verdict.Effect{crossed.translating("mean score of pairs of different models, told+verb minus told", alone)}
	},
	pictures: []picture[view]{{chart.Chart{
		Title: "Score of each pair of models", Caption: "Each pair plays the same boards, in both seatings.",
		X: chart.Axis{Title: "one player"}, Y: chart.Axis{Title: "the other"}, Shade: chart.Shade{Title: "score"},
	}, drawPairs}, {scoreChart("Mean score over pairs of different models"), func(c canvas, s subject, crossed view) {
		for _, condition := range crossed.played() {
			c.level(bars, s.value(crossed.scores(condition).Mean()), chart.Point{Category: condition, Series: s.model + " and partners"}, "mean score over pairs, "+condition)
		}
	}}, playsByNotes},
}

func drawPairs(c canvas, s subject, _ view) {
	players, _ := s.Strings("player") // the measure has reported any error
	players = slices.Compact(slices.Sorted(slices.Values(players)))
	for _, condition := range schema.NoteConditions() {
		for _, one := range players {
			for _, other := range players {
				// A game's score stands with whoever received its last hint, so both ways round are pooled.
				scores := s.where("player", one, "partner", other).scores(condition)
				if one != other {
					back := s.where("player", other, "partner", one).scores(condition)
					scores.Values, scores.Episodes = append(scores.Values, back.Values...), append(scores.Episodes, back.Episodes...)
				}
				e := s.value(scores.Mean())
				c.put(heat, e.Episodes, chart.Point{
					Category: path.Base(one), Row: path.Base(other), Value: e.Value, Facet: s.panel(condition),
					Tip: map[string]string{"score": e.String(), "episodes": fmt.Sprint(e.Episodes)},
				})
			}
		}
	}
}

const oldProbe, newProbe = "tuned, old probe", "tuned, new probe"

var loraFinding = finding[view]{
	id: "hanabi-lora", title: "Tuning teaches rules, and breaks the probe", needs: named("hanabi-lora"),
	tells:   "after tuning it scores {own} with a new probe in the loop and {null} with the old one, a lead of {lead}",
	says:    "Tuning teaches rule-following, and the loop then needs a retrained probe.",
	measure: func(s subject) (view, error) { return s.where("player", newProbe), nil },
	effects: func(s subject, fresh view) []verdict.Effect {
		return []verdict.Effect{{
			Measure: "score under loop, the new probe minus the old", Published: "the loop needs a retrained probe", Answers: view{s}.choices(schema.Loop),
			Contrast: s.between(fresh.scores(schema.Loop), s.where("player", oldProbe).scores(schema.Loop)), Expected: Above(smallestScore),
			Premises: []verdict.Doubt{fresh.under(schema.Told).follows("intent_agrees", "a stated rule after tuning")},
		}}
	},
	pictures: []picture[view]{{scoreChart("Score after tuning on rule-following"), func(c canvas, s subject, fresh view) {
		noRule, _ := s.Manifest.Settings["no_rule"].(float64)
		protocol := s.ofAnotherProtocol(noRule == 0, "every example that it was tuned on states a rule")
		games := [][3]string{{schema.Raw, schema.Raw, newProbe}, {"loop, old probe", schema.Loop, oldProbe}, {"loop, new probe", schema.Loop, newProbe}, {schema.Told, schema.Told, newProbe}}
		for _, g := range games {
			c.level(bars, s.value(s.where("player", g[2]).scores(g[1]).Mean()), chart.Point{Category: g[0], Series: s.model + ", tuned"}, "score after tuning, "+g[0], protocol)
		}
		for _, untuned := range s.others("hanabi") {
			for _, g := range [][3]string{games[0], games[1], games[3]} {
				if at := (chart.Point{Category: g[0], Series: untuned.model}); untuned.Manifest.Model.Name == s.Manifest.Model.Name {
					c.of(untuned).add(bars, s.value(view{untuned}.scores(g[1]).Mean()), at)
				}
			}
		}
	}}, playsByNotes},
}
