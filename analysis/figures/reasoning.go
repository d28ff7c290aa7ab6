package figures

import (
	"fmt"
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

func init() { declare(noPaper, reasoningFinding, repairFinding) }

func reasoned(m data.Manifest) bool {
	think, _ := m.Settings["think"].(float64)
	return think > 0 || m.Settings[schema.ReasonSetting] != nil
}

// A link is one step from knowing to doing, as the share of the attainable payoff that it holds.
type link struct {
	name          string
	atOnce, after stats.Sample
	// missing counts the episodes without an answer after reasoning. They keep the one given at once.
	missing int
	// ignoring is the share of the best play that ignores the observations.
	ignoring stats.Sample
}

var reasoningFinding = finding[[]link]{
	id: "link-reasoning", title: "Reasoning first improves the play", says: "A model that works its answer out takes more of the payoff than one that answers at once.",
	tells: "its actions take a share {null} of the attainable payoff at once and {own} after reasoning, a gain of {lead}",
	needs: need{experiments: playedGames[:1], lacks: all(needPayoffs.lacks, func(m data.Manifest) string {
		return unless(reasoned(m), "no reasoning (record it with --reason N)")
	}), rare: "it needs two recordings of one seed, one of them made with --reason N"},
	measure: measureLinks,
	effects: func(s subject, links []link) (effects []verdict.Effect) {
		for _, l := range slices.Backward(links) {
			effects = append(effects, verdict.Effect{
				Measure: "share of the attainable payoff in what it " + l.name + ", after reasoning minus at once", Published: "no paper says",
				Contrast: s.between(l.after, l.atOnce), Expected: Above(0.1),
				Premises: []verdict.Doubt{verdict.Unable.Doubt("most of its reasoning did not finish", "").Mend("raise --reason").If(2*l.missing > len(l.after.Values))},
			})
		}
		does := links[len(links)-1]
		return append(effects, verdict.Effect{
			Measure: "share of the attainable payoff in what it does after reasoning, minus that of the " + ignoring, Published: "no paper says",
			Contrast: s.between(does.after, does.ignoring), Expected: Above(0.1), Premises: effects[0].Premises,
		})
	},
	pictures: []picture[[]link]{{chart.Chart{
		Title: "What a model knows, says and does, at once and after reasoning",
		Caption: "The share of the payoff between a coin's and the best that is taken by the best response to the probe's belief (knows), by that to the belief that it names (says), " +
			"and by its likeliest action (does). The first decision of the same episodes, with 95% intervals.",
		Y: chart.Axis{Title: "share of the attainable payoff"}, Layers: baselines("a coin", 0),
	}, func(c canvas, s subject, links []link) {
		for _, l := range links {
			c.add(bars, s.value(l.atOnce.Mean()), chart.Point{Category: l.name, Series: "at once", Facet: s.panel(s.game)})
			c.add(bars, s.value(l.after.Mean()), chart.Point{Category: l.name, Series: "after reasoning", Facet: s.panel(s.game)})
		}
		c.rule(ignoring, s.value(links[0].ignoring.Mean()).Value, s.panel(s.game))
		if does := links[len(links)-1]; does.missing > 0 {
			c.Caption += fmt.Sprintf(" In %s, %d of %d actions are missing after reasoning, and count as they were at once.", s.panel(s.game), does.missing, len(does.after.Values))
		}
	}}},
}

// measureLinks pairs a subject that reasons with its recording of the same episodes at once.
func measureLinks(s subject) (links []link, err error) {
	m := s.Manifest
	i := slices.IndexFunc(s.sources, func(other source) bool {
		o := other.manifest
		return !reasoned(o) && o.Model == m.Model && o.Seed == m.Seed && sameExperiment(m, o)
	})
	if i < 0 {
		return nil, fmt.Errorf("%s has no twin that answers at once (run its command again without --reason or --think, in another folder), so %w", s.Name, stats.ErrUndefined)
	}
	twin, err := s.sources[i].open()
	if err != nil {
		return nil, err
	}
	// Both probes learn from the same episodes.
	n := min(len(episodesOf(twin)), len(episodesOf(s.Recording)))
	var sides [2]map[string]belief.Decisions
	for side, rec := range []*data.Recording{twin, s.Recording} {
		if rec, err = firstEpisodes(rec, n); err == nil {
			sides[side], err = subject{rec, s.evaluation, s.game, s.model}.decisions()
		}
		if err != nil {
			return nil, err
		}
	}
	blind, _, _ := sides[0]["ignores"].Shares(nil, false)
	for _, name := range []string{"knows", "says", "does"} {
		if sides[0][name] != nil && sides[1][name] != nil {
			l := link{name: name, ignoring: blind}
			l.atOnce, l.after, l.missing = sides[0][name].Shares(sides[1][name], name == "does")
			links = append(links, l)
		}
	}
	if links == nil {
		return nil, fmt.Errorf("%s has no decision beside one of %s, so %w", s.Name, twin.Name, stats.ErrUndefined)
	}
	return links, nil
}

// decisions gives those of the probe's belief, of the verbal one, of the action alone, and of the prior.
func (s subject) decisions() (map[string]belief.Decisions, error) {
	v, err := belief.About(s.Recording, "")
	if err != nil {
		return nil, err
	}
	all := map[string]belief.Decisions{}
	blind := func(v *belief.Variable) (belief.Belief, bool) { return v.Majority(), true }
	prior := func(v *belief.Variable) (belief.Belief, bool) {
		held, err := v.Prior()
		return held, s.ok(err)
	}
	for name, read := range map[string]func(*belief.Variable) (belief.Belief, bool){"knows": s.internal, "says": s.verbal, "does": blind, "ignores": prior} {
		if held, ok := read(v); ok {
			if all[name], err = held.Decisions(); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}
