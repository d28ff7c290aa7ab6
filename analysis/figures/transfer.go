package figures

import (
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/analysis/transfer"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
	"beliefscope/internal/list"
)

func init() {
	declare(strategyNotPayoffs, mapFinding, matrixFinding, asymmetryFinding, predictionFinding)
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
	*evaluation
	cells map[[3]string]stats.Estimate
}

// tuning is one model's recording of the transfer experiment.
type tuning struct {
	// gains is by the score that decides: the method's, or choice if the recording allows it.
	gains
	all     []gains
	answers verdict.Answers
	// learnt is the mean gain of an adapter on its own game.
	learnt stats.Estimate
}

func measureTuning(s subject) (t tuning, err error) {
	scores, deciding := []string{byPerformance, byConfidence, byChoice}, chosen(s.evaluation, "the score", s.inputs.Method.Score, byChoice)
	if !s.Has(schema.ActionProbs) || !s.Has("equilibrium") {
		scores = scores[:1]
	}
	if deciding != byChoice && !slices.Contains(scores, deciding) {
		return t, fmt.Errorf("%s cannot be scored by %q: choose from %q", s.Name, deciding, scores)
	}
	for i, score := range scores {
		g := gains{score: score, evaluation: s.evaluation, cells: map[[3]string]stats.Estimate{}}
		if by := map[string]transfer.Score{byConfidence: transfer.Confidence, byChoice: transfer.Choice}[score]; by != nil {
			g.scores, err = transfer.MeasureBy(s.Recording, by)
		} else {
			g.scores, err = transfer.Measure(s.Recording)
		}
		if err == nil {
			g.Matrix, err = g.scores.Matrix()
		}
		if err != nil {
			return t, err
		}
		if len(g.Games) < 2 {
			return t, fmt.Errorf("%s was tuned on %d games: record at least two, with --episodes 4 or more", s.Name, len(g.Games))
		}
		if t.all = append(t.all, g); i == 0 || score == deciding {
			t.gains = g
		}
	}
	t.answers = verdict.Count(s.Recording, "performance", "source", schema.ActionMass)
	t.learnt = s.value(t.byGame(func(i int) float64 { return t.Gain[i][i] }).Mean())
	return t, nil
}

// byGame makes a sample whose episodes are games.
func (g gains) byGame(value func(i int) float64) stats.Sample {
	return stats.Collect("gain in "+g.score, list.UpTo(len(g.Games)), value)
}

// effect adds the premises of every claim about transfer.
func (t tuning) effect(measure, published string, e stats.Estimate, expected Range, premises ...verdict.Doubt) verdict.Effect {
	return verdict.Effect{
		Measure: measure, Published: published, Contrast: verdict.Level(e), Expected: expected, Answers: []verdict.Answers{t.answers},
		Premises: append([]verdict.Doubt{
			verdict.Unrecorded.Doubt("it lacks the columns action_probs and equilibrium", "confidence alone may have raised its performance").If(len(t.all) == 1),
			verdict.Unable.Doubt("adapters are not shown to choose better than the control even in the game that they were tuned on", "").Unless(t.learnt, Above(smallestShare)),
		}, premises...),
	}
}

// ofGames puts into a picture's subtitle what its n counts, which is not episodes.
func (t tuning) ofGames(c canvas) canvas {
	text := fmt.Sprintf("%s: %d games, n = %v held-out instances each", c.subject.model, len(t.all[0].Games), c.subject.Manifest.Settings["instances"])
	c.Subtitle += unless(c.Subtitle == "", "; ") + text + unless(t.answers.Note() == "", ", answers: "+t.answers.Note())
	return c
}

var restsChart = chart.Chart{
	Title: "What the verdict rests on", Caption: "Means over games, with 95% intervals.", Y: chart.Axis{Title: "gain, share or skill"}, Horizontal: true, Layers: baselines("none", 0),
}

// rests draws the premise of every claim, and returns the means to draw more beside it.
func (t tuning) rests(c canvas) func(name string, e stats.Estimate) {
	add := func(name string, e stats.Estimate) {
		c.put(dots, 0, Estimated(e, chart.Point{Category: name, Series: c.subject.model}))
	}
	t.ofGames(c)
	add("own game: gain in "+t.score, t.learnt)
	return add
}

var mapFinding = finding[struct{}]{
	id: "transfer-map", title: "Two numbers map the games", needs: named("transfer"), describes: true,
	says:    "Two numbers, ENT-SW, place together the games between which tuning transfers.",
	measure: func(subject) (struct{}, error) { return struct{}{}, nil },
	effects: func(subject, struct{}) []verdict.Effect {
		return []verdict.Effect{{
			Measure: "the games' places in ENT-SW", Published: "near games transfer", Contrast: unmeasured, Expected: Above(0),
			Premises: []verdict.Doubt{verdict.Mimicked.Doubt("the map is the same whatever the model", "").Mend("transfer-prediction tests whether it predicts transfer")},
		}}
	},
	pictures: []picture[struct{}]{{draw: func(c canvas, s subject, _ struct{}) {
		for _, e := range []transfer.Embedding{transfer.ENTSW, transfer.Payoffs, transfer.Energies, transfer.Responses} {
			if drawn, err := transfer.Map(e); s.ok(err) {
				c.split(e.Name).Chart = drawn
			}
		}
	}}},
}

// gameSize is the embedding that knows only how many actions a game has.
var gameSize = transfer.Embedding{Name: "size alone", Axes: []string{"actions"}, Of: func(g matrix.Game) ([]float64, error) {
	return []float64{float64(len(g.Row))}, nil
}}

var embeddings = append(transfer.Embeddings(), gameSize)

// skill leaves out one game. It is a gap where the gains are all alike.
func (s subject) skill(m transfer.Matrix, e transfer.Embedding) stats.Estimate {
	skill, err := transfer.Skill(m, e, transfer.OneGame)
	if err != nil {
		err = fmt.Errorf("%s: %w", s.Name, err)
	}
	return s.value(skill, err)
}

// particular takes from each gain what the other games' adapters gain on its target, on average.
func particular(m transfer.Matrix) transfer.Matrix {
	shared, rest := make([]float64, len(m.Games)), transfer.Matrix{Games: m.Games}
	for i, row := range m.Gain {
		floats.Add(shared, row)
		shared[i] -= row[i]
	}
	for _, row := range m.Gain {
		rest.Gain = append(rest.Gain, floats.AddScaledTo(make([]float64, len(row)), row, -1/float64(len(row)-1), shared))
	}
	return rest
}

var predictionFinding = finding[tuning]{
	id: "transfer-prediction", title: "The map predicts transfer to a new game", needs: named("transfer"),
	tells:   "the map saves a share {lead} of the squared error in predicting transfer to a held-out game",
	says:    "ENT-SW predicts transfer to held-out games, where other embeddings only memorise which game is which.",
	measure: measureTuning,
	effects: func(s subject, t tuning) []verdict.Effect {
		measure, ours, predicts := "skill of %s at gains in "+t.score+", leaving out one game", s.skill(t.Matrix, transfer.ENTSW), Above(0.05)
		effects := []verdict.Effect{t.effect(fmt.Sprintf(measure, transfer.ENTSW.Name), "predicts held-out games", ours, predicts)}
		controls := sync.OnceValue(func() []verdict.Doubt {
			p, err := transfer.Predict(t.Matrix, transfer.ENTSW, transfer.OneGame)
			return []verdict.Doubt{
				verdict.Mimicked.Doubt("ENT-SW predicts over 5% of relabellings of the games as well", "").If(s.ok(err) && p.P > 0.05),
				verdict.Unlike("an embedding of the number of actions alone", s.skill(t.Matrix, gameSize), predicts),
				verdict.Mimicked.Doubt("ENT-SW is not shown to predict which source helps a target", "it may only tell which games any tuning helps").
					Unless(s.skill(particular(t.Matrix), transfer.ENTSW), Above(0)),
			}
		})
		// Identity is left out: it knows the other game of each pair, and so has some skill.
		for _, e := range []transfer.Embedding{transfer.Payoffs, transfer.Energies, transfer.Responses} {
			effects = append(effects, t.effect(fmt.Sprintf(measure, e.Name), "does not generalise", s.skill(t.Matrix, e), Below(predicts.Low),
				verdict.Unable.Doubt("ENT-SW is not shown to predict these gains either", "").Unless(ours, predicts)))
		}
		// Another embedding's failure bears the paper out only where ENT-SW's success stands.
		for i := range effects {
			effects[i].Controls = controls
		}
		return effects
	},
	pictures: []picture[tuning]{{chart.Chart{
		Title: "Predicting transfer to a held-out game", Horizontal: true, Legend: "gain in", Layers: baselines("no skill", 0),
		Caption: "Confidence alone is the same adapters with their probabilities put on actions at random. Choice asks only which action is likeliest. 95% intervals by game.",
		X:       chart.Axis{Title: "embedding"}, Y: chart.Axis{Title: "skill: share of squared error saved"},
	}, func(c canvas, s subject, t tuning) {
		t.ofGames(c)
		for _, e := range embeddings {
			for _, g := range t.all {
				c.put(dots, 0, Estimated(s.skill(g.Matrix, e), chart.Point{Category: e.Name, Series: g.score, Facet: s.panel("")}))
			}
		}
	}}, {chart.Chart{
		Horizontal: true, Facets: chart.Facets{Columns: 2}, X: chart.Axis{Title: "embedding"}, Y: chart.Axis{Title: "root mean squared error"},
		Caption: "Lower is better. Measured: 95% intervals by game. Null: the middle 95% of permutations.",
	}, func(c canvas, s subject, t tuning) {
		t.ofGames(c).Title = "Error in predicting the gain in " + t.score
		for _, e := range embeddings {
			for _, holdout := range []transfer.Holdout{transfer.OnePair, transfer.OneGame} {
				if p, err := transfer.Predict(t.Matrix, e, holdout); s.ok(err) {
					facet := s.panel("leaving out " + string(holdout))
					c.put(dots, 0, Estimated(p.Error, chart.Point{Category: e.Name, Series: "measured", Facet: facet, Tip: map[string]string{"p": fmt.Sprintf("%.3f", p.P)}}),
						Estimated(p.Null, chart.Point{Category: e.Name, Series: "permutation null", Facet: facet}))
				}
			}
		}
	}}, {restsChart, func(c canvas, s subject, t tuning) {
		t.rests(c)("ENT-SW's skill at which source helps", s.skill(particular(t.Matrix), transfer.ENTSW))
	}}},
}
