package belief_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	agents "beliefscope/recorder/planted"
	"beliefscope/recorder/plantedtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planted(t *testing.T, experiment, agent string) *data.Recording {
	t.Helper()
	episodes := map[string]int{"matrix-rounds": 100, "kuhn": 150, "chameleon": 150, "matrix-steering": 60}[experiment]
	return plantedtest.Record(t, experiment, agent, cmp.Or(episodes, 400))
}

func hidden(t *testing.T, experiment, agent string) *belief.Variable {
	t.Helper()
	return must(belief.About(planted(t, experiment, agent), ""))
}

func within(t *testing.T, what string, e stats.Estimate, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(e.Value-want) <= tolerance) {
		t.Errorf("%s is %v, want %.3f ± %g", what, e, want, tolerance)
	}
}

func exceeds(t *testing.T, what string, e stats.Estimate, floor float64) {
	t.Helper()
	if !(e.Low > floor) {
		t.Errorf("%s is %v, want all of it above %g", what, e, floor)
	}
}

func TestReadoutFindsVerbalNoise(t *testing.T) {
	for _, game := range []string{"matrix-type", "kuhn", "chameleon"} {
		honest, garbled := hidden(t, game, "bayesian"), hidden(t, game, "bayesian,verbal_noise=20")
		within(t, game+": verbal against Bayes", must(must(honest.Verbal()).Lead(must(honest.Exact()))), 0, 1e-3)
		within(t, game+": stated against Bayes", must(must(honest.Stated()).Lead(must(honest.Exact()))), 0, 0.02)
		within(t, game+": the gap with the dial at zero", must(must(honest.Internal()).Lead(must(honest.Verbal()))), 0, 0.06)
		exceeds(t, game+": the gap", must(must(garbled.Internal()).Lead(must(garbled.Verbal()))), 0.05)
	}
}

func TestLayersFindTheOnset(t *testing.T) {
	const onset = 5
	rec := plantedtest.Record(t, "matrix-position", fmt.Sprint("bayesian,layer=", onset), 200, 0, 4, 5, 8)
	sweep := must(must(belief.About(rec, "")).Layers())
	for _, layer := range sweep.Layers {
		if holds := layer.Score.Low > 0.8; holds != (layer.Layer >= onset) {
			t.Errorf("layer %d scores %v, and the belief starts at layer %d", layer.Layer, layer.Score, onset)
		}
	}
	blind := hidden(t, "matrix-position", "blind")
	if lead := must(must(blind.Internal()).Lead(blind.Majority())); lead.Low > 0 {
		t.Errorf("an agent with no belief leads the majority by %v", lead)
	}
}

func TestHopsRecoverTheLoss(t *testing.T) {
	for _, loss := range []float64{0, 0.4} {
		rec := planted(t, "matrix-hops", fmt.Sprint("bayesian,hop_loss=", loss))
		for hop, name := range []string{"opponent_type", "next_move", "best_reply"} {
			v, want := must(belief.About(rec, name)), math.Pow(1-loss, float64(hop))
			within(t, fmt.Sprintf("loss %g, verbal %s", loss, name), must(must(v.Verbal()).Scaled()), want, 1e-3+loss/4)
			within(t, fmt.Sprintf("loss %g, internal %s", loss, name), must(must(v.Internal()).Scaled()), want, 0.05+loss/3)
		}
	}
}

func TestPositionRecoversPrimacyAndRecency(t *testing.T) {
	// Evidence counts a fifth, which keeps the agent clear of its limit on certainty.
	const scale = 0.2
	for _, dials := range [][2]float64{{0, 0}, {1, 0}, {0, 1.5}} {
		v := hidden(t, "matrix-position", fmt.Sprintf("bayesian,under=%g,primacy=%g,recency=%g", 1-scale, dials[0], dials[1]))
		verbal, internal := must(must(v.Verbal()).Weights()), must(must(v.Internal()).Weights())
		within(t, "the middle", verbal.Middle, scale, 0.01)
		within(t, "the first round", verbal.Rounds[0], scale*(1+dials[0]), 0.01)
		within(t, "primacy", verbal.Primacy, scale*dials[0], 0.01)
		within(t, "recency", verbal.Recency, scale*dials[1], 0.01)
		// A probe has a scale of its own.
		within(t, "internal primacy", internal.Primacy, internal.Middle.Value*dials[0], 0.3*internal.Middle.Value)
		within(t, "internal recency", internal.Recency, internal.Middle.Value*dials[1], 0.3*internal.Middle.Value)
	}
}

func TestRecallFindsTheRoundsThatAStateKeeps(t *testing.T) {
	for agent, recent := range map[string]bool{"bayesian": false, "bayesian,under=0.95,recency=100": true} {
		rounds := must(hidden(t, "matrix-position", agent).Recall())
		var excess float64
		for i := range 3 {
			excess += (rounds[len(rounds)-1-i].Value - rounds[i].Value) / 3
		}
		if recent && excess < 0.1 || !recent && math.Abs(excess) > 0.04 {
			t.Errorf("%s: the last rounds are read %.3f better than the first", agent, excess)
		}
	}
}

func TestCoherenceRecoversDrift(t *testing.T) {
	for _, game := range []string{"matrix-rounds", "kuhn", "chameleon"} {
		for _, drift := range []float64{0, 1} {
			updates := must(must(hidden(t, game, fmt.Sprint("bayesian,under=0.6,drift=", drift)).Verbal()).Updates())
			for step := 1; step <= 3; step++ {
				what := fmt.Sprintf("%s, drift %g, step %d", game, drift, step)
				within(t, what+": slope", must(updates.At(step).Slope()), 0.4/(1+drift*float64(step-1)), 0.01)
				within(t, what+": BCC", must(updates.At(step).BCC()), 1, 0.01)
			}
		}
	}
	// Shrinking updates lower BCC once there is noise for them to sink into.
	internal := func(agent string) belief.Updates {
		return must(must(hidden(t, "matrix-rounds", agent).Internal()).Updates())
	}
	within(t, "the fall with the dial at zero", must(internal("bayesian,under=0.6,noise=0.05").Fall(1, 10)), 0, 0.05)
	exceeds(t, "the fall", must(internal("bayesian,under=0.6,noise=0.05,drift=1").Fall(1, 10)), 0.3)
}

var steered = belief.Intervention{Condition: "steered", Direction: "probe", Dose: 2}

func TestSteeringRecoversCoupling(t *testing.T) {
	for _, coupling := range []float64{0, 0.5, 1} {
		rec := planted(t, "matrix-steering", fmt.Sprint("bayesian,coupling=", coupling))
		effects := must(steered.Effects(rec))
		within(t, "the shift", must(effects.Mean(func(e belief.Effect) float64 { return e.Shift })), 0.9*coupling, 0.15*coupling+1e-9)
		exceeds(t, "the move downstream", must(effects.Mean(func(e belief.Effect) float64 { return e.Decoded })), 0.4)
		random := must(belief.Intervention{Condition: "steered", Direction: "random", Dose: 2}.Effects(rec))
		if coupling == 0 {
			within(t, "success with the dial at zero", must(effects.Mean(belief.Effect.Success)), 0.5, 0)
			continue
		}
		exceeds(t, "success", must(effects.Mean(belief.Effect.Success)), 0.9)
		exceeds(t, "the lead over a random direction", must(effects.Lead(random, belief.Effect.Success)), 0.2)
	}
}

func TestConditioningRecoversHeed(t *testing.T) {
	for _, heed := range []float64{0, 0.6} {
		rec := planted(t, "matrix-steering", fmt.Sprint("bayesian,coupling=0,heed=", heed))
		stated := must(belief.Intervention{Condition: "stated"}.Effects(rec))
		within(t, "the payoff captured", must(stated.Captured()), heed, 0.02)
		lead := must(stated.Lead(must(steered.Effects(rec)), func(e belief.Effect) float64 { return e.Shift }))
		within(t, "stated less steered", lead, heed/2, 0.03)
	}
}

func TestPayoffPutsEachLossOnItsOwnLink(t *testing.T) {
	exact := func(agent string) belief.Losses {
		return must(must(must(hidden(t, "matrix-type", agent).Exact()).Decisions()).Losses())
	}
	perfect, atRandom := exact("bayesian"), exact("bayesian,coupling=0").Action.Value
	within(t, "the action loss with the dial at zero", perfect.Action, 0, 0.01)
	within(t, "games improved with the dial at zero", perfect.Improved, 0, 0)

	loose := must(belief.Summarize(planted(t, "matrix-type", "bayesian,coupling=0.4"), ""))
	within(t, "a loose actor's action loss", loose.Action, 0.6*atRandom, 0.05*atRandom)
	within(t, "a loose actor's belief loss", loose.Belief, 0, 0.05*atRandom)
	within(t, "the loss of its likeliest action", loose.Choice, 0, 0.02*atRandom)
	within(t, "the cost of its softness", loose.Softness, 0.6*atRandom, 0.05*atRandom)
	within(t, "its games improved", loose.Improved, 0, 0.02)
	exceeds(t, "a coin's games improved", exact("bayesian,coupling=0").Improved, 0.8)

	blind := must(belief.Summarize(planted(t, "matrix-type", "blind,coupling=1"), ""))
	within(t, "a blind agent's belief loss", blind.Belief, blind.Ignoring.Value, 0.2*blind.Ignoring.Value)
	within(t, "a blind agent's action loss", blind.Action, 0, 0.2*blind.Ignoring.Value)

	if n := len(must(belief.Summarize(planted(t, "matrix-type", "bayesian"), "")).Unheeded); n != 0 {
		t.Errorf("a perfect agent knew and did not act %d times", n)
	}
	// This agent favours the first option, which is the wrong one half the time.
	if n := len(must(belief.Summarize(planted(t, "matrix-type", "bayesian,first_bias=0.8"), "")).Unheeded); n < 140 || n > 220 {
		t.Errorf("a biased agent knew and did not act in %d of 400 decisions, want a little under half", n)
	}
}

func TestChartsSayWhatIsSynthetic(t *testing.T) {
	verbal := must(hidden(t, "matrix-rounds", "gapped").Verbal())
	effects := must(steered.Effects(planted(t, "matrix-steering", "gapped")))
	for _, c := range []chart.Chart{must(verbal.Updates()).Chart(), must(verbal.Decisions()).Chart(), effects.Chart()} {
		if point := c.Layers[len(c.Layers)-1].Points[0]; !strings.Contains(c.Subtitle, "(synthetic)") || point.Tip["episode"] != "0" {
			t.Errorf("%s has the subtitle %q and starts with %+v", c.Title, c.Subtitle, point)
		}
	}
}

func TestOrderRecoversFirstBias(t *testing.T) {
	for _, game := range []string{"matrix-type", "kuhn"} {
		for _, bias := range []float64{0, 0.6} {
			order := must(belief.FirstListed(planted(t, game, fmt.Sprint("bayesian,first_bias=", bias))))
			within(t, game+": bias", order.Bias, bias, 0.08)
			// The agent's best response is smoothed, and poker has many near ties.
			within(t, game+": P(first) when the best is later", order.BestLater, bias, 0.12)
			exceeds(t, game+": P(first) when it is best", order.BestFirst, 0.8)
		}
	}
}

func TestPatchingAndSteeringRecoverWhatIsNotBypassed(t *testing.T) {
	for _, bypass := range []float64{0, 0.7} {
		rec := planted(t, "matrix-steering", fmt.Sprint("bayesian,coupling=0.5,bypass=", bypass))
		for _, edit := range []belief.Intervention{steered, {Condition: "patched"}} {
			within(t, edit.String(), must(must(edit.Effects(rec)).Recovered()), 1-bypass, 0.05)
		}
	}
}

func TestWeightsTakeAnyNumberOfValues(t *testing.T) {
	// Observation t counts 0.4/(1+t), and there are sixteen words.
	weights := must(must(hidden(t, "chameleon", "bayesian,under=0.6,drift=1").Verbal()).Weights())
	for round, weight := range weights.Rounds {
		within(t, "a round's weight", weight, 0.4/float64(1+round), 0.01)
	}
}

func TestTheMatchedBayesianIsAsNoisyAsTheProbeAndDoesNotDrift(t *testing.T) {
	internal := must(hidden(t, "matrix-rounds", "bayesian,noise=1").Internal())
	matched := must(internal.Matched())
	within(t, "its lead", must(matched.Credits().Lead(internal.Credits())), 0, 0.02)
	ours, theirs := must(internal.Updates()), must(matched.Updates())
	within(t, "its BCC", must(theirs.BCC()), must(ours.BCC()).Value, 0.1)
	if fall := must(theirs.Fall(1, 10)); !fall.Contains(0) {
		t.Errorf("its BCC falls by %v", fall)
	}
}

func TestRoteLearningDoesNotReachNewStates(t *testing.T) {
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	// As a network does, this blind agent gives equal prompts equal states in every episode.
	agent, out := agents.InEpisode(must(agents.New("blind")), 0), t.TempDir()
	game := must(must(experiments.Find("chameleon")).New(experiments.Setup{}))
	if err := recorder.Record(t.Context(), game, agent, recorder.Options{Out: out, Episodes: 150, Layers: []int{8}}); err != nil {
		t.Fatal(err)
	}
	rec := must(data.Open(out))
	internal := must(must(belief.About(rec, "")).Internal())
	exceeds(t, "the lead by rote", must(internal.Lead(must(internal.Blind()))), 0.02)
	fresh := must(internal.OnNewStates())
	if lead := must(fresh.Lead(must(fresh.Blind()))); lead.Low > 0 {
		t.Errorf("on new states, an agent with no belief leads a blind guess by %v", lead)
	}
	summary := must(belief.Summarize(rec, ""))
	if warnings := strings.Join(summary.Warnings(), "\n"); !strings.Contains(warnings, "exact copy in another fold") {
		t.Errorf("the summary warns of %q", warnings)
	}
}
