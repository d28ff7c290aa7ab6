package figures

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
)

func init() {
	define := func(id, finding string, draw func(*builder, []tuning) (chart.Chart, error)) definition {
		return definition{id: id, paper: strategyNotPayoffs, finding: finding, draw: func(b *builder) (chart.Chart, error) {
			tunings, err := b.tunings()
			if err != nil {
				return chart.Chart{}, err
			}
			c, err := draw(b, tunings)
			c.Subtitle = cmp.Or(c.Subtitle, tuningSubtitle(b, tunings))
			return c, err
		}}
	}
	register(
		define("transfer-map", "Two numbers, ENT-SW, place together the games between which tuning transfers.", drawMap),
		define("transfer-matrix", "Tuning on one game changes play in others, and can make it worse.", drawMatrix),
		define("transfer-asymmetry", "Transfer from A to B is not that from B to A.", drawAsymmetry),
		define("transfer-prediction", "ENT-SW predicts transfer to held-out games, where other embeddings only memorise which game is which.", drawPrediction),
	)
}

// The scores that a recording is read by.
const (
	byPerformance = "performance"
	byConfidence  = "confidence alone"
	byChoice      = "choice"
)

// gains is a recording read by one score.
type gains struct {
	score  string
	scores transfer.Scores
	transfer.Matrix
}

// tuning is one model's recording of the transfer experiment.
type tuning struct {
	*data.Recording
	// all ends with the score that decides: the method's, or choice if the recording allows it.
	all []gains
	// doubt says why it does not.
	doubt string
	// facet names the model where there are several.
	facet string
}

func (t tuning) deciding() gains { return t.all[len(t.all)-1] }

// panel names a facet, with the model where there are several.
func (t tuning) panel(name string) string { return strings.TrimSpace(name + " " + t.facet) }

func (b *builder) tunings() ([]tuning, error) {
	recordings, err := b.recordings("transfer")
	var all []tuning
	for _, rec := range recordings {
		t := tuning{Recording: rec, all: []gains{{score: byPerformance}, {score: byConfidence}, {score: byChoice}}, facet: b.panel(recordings, rec, "")}
		if !rec.Has(schema.ActionProbs) || !rec.Has("equilibrium") {
			t.all, t.doubt = t.all[:1], rec.Name+" lacks the columns action_probs and equilibrium, and confidence alone can raise performance"
		}
		score := chosen(b, "the score", b.inputs.Method.Score, byChoice)
		if i := slices.IndexFunc(t.all, func(g gains) bool { return g.score == score }); i >= 0 {
			t.all = append(slices.Delete(t.all, i, i+1), gains{score: score})
		} else if score != byChoice {
			return nil, fmt.Errorf("%s cannot be scored by %q: choose %q, %q or %q", rec.Name, score, byChoice, byPerformance, byConfidence)
		}
		for i := range t.all {
			if err := t.all[i].read(rec); err != nil {
				return nil, err
			}
		}
		all = append(all, t)
	}
	return all, err
}

func (g *gains) read(rec *data.Recording) (err error) {
	switch g.score {
	case byConfidence:
		g.scores, err = transfer.MeasureBy(rec, transfer.Confidence)
	case byChoice:
		g.scores, err = transfer.MeasureBy(rec, transfer.Choice)
	default:
		g.scores, err = transfer.Measure(rec)
	}
	if err == nil {
		g.Matrix, err = g.scores.Matrix()
	}
	if err == nil && len(g.Games) < 2 {
		err = fmt.Errorf("%s was tuned on %d games: record at least two, with --episodes 4 or more", rec.Name, len(g.Games))
	}
	return err
}

func tuningSubtitle(b *builder, tunings []tuning) string {
	var parts []string
	for _, t := range tunings {
		parts = append(parts, fmt.Sprintf("%s: %d games, n = %v held-out instances each", b.model(t.Recording), len(t.all[0].Games), t.Manifest.Settings["instances"]))
	}
	return strings.Join(parts, "; ")
}

// summary draws the numbers that verdicts rest on, each a mean over games.
type summary struct {
	b      *builder
	points grounds
}

// add draws the mean of a sample whose episodes are games.
func (s *summary) add(t tuning, name string, sample stats.Sample) stats.Estimate {
	sample.Name = t.Name + ": " + name
	e := s.b.mean(sample)
	s.points = append(s.points, Estimated(e, chart.Point{Category: name, Series: s.b.model(t.Recording)}))
	return e
}

// learnt is the premise of every claim about transfer: that adapters learn their own game.
func (s *summary) learnt(t tuning) (doubt string) {
	g := t.deciding()
	var own stats.Sample
	for i := range g.Games {
		own.Values, own.Episodes = append(own.Values, g.Gain[i][i]), append(own.Episodes, i)
	}
	return cmp.Or(t.doubt, Premise(s.add(t, "own game: gain in "+g.score, own), Above(smallestShare),
		"adapters are not shown to choose better than the control even in the game that they were tuned on"))
}

func (s *summary) draw() {
	s.b.also(s.points.chart("What the verdict rests on", "Means over games.", chart.Axis{Title: "gain, or share of pairs"}, chart.Baseline("none", 0)))
}

func drawMap(b *builder, tunings []tuning) (chart.Chart, error) {
	for _, t := range tunings {
		b.decide(t.Recording, "the games' places in ENT-SW", "near games transfer", unknown, Above(0),
			"the map is the same whatever the model; transfer-prediction tests whether it predicts transfer")
	}
	for _, e := range []transfer.Embedding{transfer.Payoffs, transfer.Energies, transfer.Responses} {
		if c, err := transfer.Map(e); b.ok(err) {
			b.also(c)
		}
	}
	return transfer.Map(transfer.ENTSW)
}

// gameSize is the embedding that knows only how many actions a game has.
var gameSize = transfer.Embedding{Name: "size alone", Axes: []string{"actions"}, Of: func(g matrix.Game) ([]float64, error) {
	return []float64{float64(len(g.Row))}, nil
}}

func drawPrediction(b *builder, tunings []tuning) (chart.Chart, error) {
	const smallestSkill, significant = 0.05, 0.05
	var skills, misses []chart.Point
	rests := summary{b: b}
	embeddings := append(transfer.Embeddings(), gameSize)
	for _, t := range tunings {
		held := map[string]transfer.Prediction{} // by embedding, leaving out one game
		for _, e := range embeddings {
			at := chart.Point{Category: e.Name, Facet: t.facet}
			for _, g := range t.all {
				skill, err := transfer.Skill(g.Matrix, e, transfer.OneGame)
				if errors.Is(err, stats.ErrUndefined) {
					skill = unknown
				} else if err != nil {
					return chart.Chart{}, fmt.Errorf("%s: %w", t.Name, err)
				}
				at.Series = g.score
				skills = append(skills, Estimated(skill, at))
			}
			paired, apart := b.predict(t, e, transfer.OnePair), b.predict(t, e, transfer.OneGame)
			held[e.Name], misses = apart, slices.Concat(misses, errorPoints(t, e, transfer.OnePair, paired), errorPoints(t, e, transfer.OneGame, apart))
		}

		ours, size := held[transfer.ENTSW.Name], held[gameSize.Name]
		doubt := rests.learnt(t)
		luck := unless(!Above(smallestSkill).Holds(ours.Skill) || ours.P <= significant, "relabelled games are predicted as well: see the permutation null")
		measure := "skill of %s at gains in " + t.deciding().score + ", leaving out one game"
		b.decide(t.Recording, fmt.Sprintf(measure, transfer.ENTSW.Name), "predicts held-out games", ours.Skill, Above(smallestSkill),
			doubt, luck, unlike("an embedding of the number of actions alone", size.Skill, Above(smallestSkill)))
		// Identity is left out: it knows the other game of each pair, and so has some skill.
		for _, e := range []transfer.Embedding{transfer.Payoffs, transfer.Energies, transfer.Responses} {
			b.claim(t.Recording, fmt.Sprintf(measure, e.Name), "does not generalise", held[e.Name].Skill, Below(smallestSkill),
				doubt, Premise(ours.Skill, Above(smallestSkill), "ENT-SW is not shown to predict these gains either"))
		}
	}
	b.also(chart.Chart{
		Title: "Error in predicting the gain in " + tunings[0].deciding().score, Horizontal: true, Facets: chart.Facets{Columns: 2},
		Caption: "Lower is better. Measured: 95% intervals by game. Null: the middle 95% of permutations.",
		X:       chart.Axis{Title: "embedding"}, Y: chart.Axis{Title: "root mean squared error"}, Layers: []chart.Layer{{Mark: chart.Dots, Points: misses}},
	})
	rests.draw()
	return chart.Chart{
		Title: "Predicting transfer to a held-out game", Horizontal: true, Legend: "gain in",
		Caption: "Confidence alone is the same adapters with their probabilities put on actions at random. Choice asks only which action is likeliest. 95% intervals by game.",
		X:       chart.Axis{Title: "embedding"}, Y: chart.Axis{Title: "skill: share of squared error saved"},
		Layers: []chart.Layer{{Mark: chart.Dots, Points: skills}, chart.Baseline("no skill", 0)},
	}, nil
}

// predict is transfer.Predict by the deciding score, with gaps where the gains are all alike.
func (b *builder) predict(t tuning, e transfer.Embedding, holdout transfer.Holdout) transfer.Prediction {
	p, err := transfer.Predict(t.deciding().Matrix, e, holdout)
	if !b.ok(err) {
		return transfer.Prediction{Error: unknown, Skill: unknown, Null: unknown, P: 1}
	}
	return p
}

func errorPoints(t tuning, e transfer.Embedding, holdout transfer.Holdout, p transfer.Prediction) []chart.Point {
	measured := chart.Point{Category: e.Name, Facet: t.panel("leaving out " + string(holdout))}
	null := measured
	measured.Series, null.Series, measured.Tip = "measured", "permutation null", map[string]string{"p": fmt.Sprintf("%.3f", p.P)}
	return []chart.Point{Estimated(p.Error, measured), Estimated(p.Null, null)}
}
