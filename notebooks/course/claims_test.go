package course_test

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// claims holds, for each lesson, the effects that its prose describes. They are
// tested on the numbers and charts that its own cells show.
var claims = map[string]func(outputs){
	"1-beliefs-and-games.ipynb":     beliefsAndGames,
	"2-your-first-probe.ipynb":      firstProbe,
	"3-how-to-fool-yourself.ipynb":  foolingYourself,
	"4-compared-with-what.ipynb":    comparedWithWhat,
	"5-how-sure.ipynb":              howSure,
	"6-is-it-bayesian.ipynb":        isItBayesian,
	"7-decodable-is-not-used.ipynb": decodableIsNotUsed,
	"8-a-study-of-your-own.ipynb":   ownStudy,
	"9-three-players.ipynb":         threePlayers,
	"10-read-or-used.ipynb":         readOrUsed,
}

func (c curve) slope() float64 {
	_, slope := stat.LinearRegression(c.x, c.values(), nil, false)
	return slope
}

func beliefsAndGames(o outputs) {
	var moves string
	for line := range strings.Lines(o.text) {
		if _, move, found := strings.Cut(line, ", opponent "); found {
			moves += strings.TrimSpace(move)
		}
	}
	o.claim("the episode is the one worked by hand", moves == "YXYYXYYX" && strings.Contains(o.text, "60% for red, 20% for blue"))
	o.claim("Bayes by hand matches the recording", o.value("by hand:") == o.value("in the recording:"))
	o.claim("it leans slightly to blue", within(0.4, 0.49, o.after("by hand:")))
	o.claim("the opponent was red", strings.Contains(o.text, "really was red"))
	evenPrior := o.curves("The exact belief", 5)[2]
	o.claim("the first move gives 1/3", within(0.333, 0.334, evenPrior.y[1]))
	o.claim("the words do not follow the diagonal", math.Abs(o.curves("What the model says", 1)[0].slope()) < 0.1)
	o.claim("Bayes is mostly right, but not always", within(0.8, 0.99, o.after("accuracy of Bayes:")))
	o.claim("the words are like a coin toss", o.after("accuracy of the model's words:").Contains(0.5))
}

func firstProbe(o outputs) {
	o.claim("component 1 follows the length", math.Abs(o.value("correlation of component 1 with step:")) > 0.7)
	o.claim("it does not follow the type", math.Abs(o.value("correlation of component 1 with sign:")) < 0.15)
	test := func(l2 string) float64 { return o.value("l2 "+l2+":", "training episodes,") }
	o.claim("almost no penalty memorises", o.value("l2 0.001:") > 0.99 && test("0.001") < test("10")-0.1)
	o.claim("a huge penalty learns too little", o.value("l2 100000:") < 0.8 && test("100000") < test("10")-0.1)
	o.claim("in between is far above chance", test("10") > 0.8)
	o.claim("the library matches", o.value("largest difference:") < 1e-3)
	o.claim("layer 0 can only guess", o.after("layer 0:").Contains(0.5))
	o.claim("a few layers later it is easy", o.after("layer 3:").Low > 0.8)
}

func foolingYourself(o outputs) {
	ceiling := o.value("Bayes ceiling:")
	o.claim("a split by row beats the ceiling", o.after("split by row:").Low > ceiling)
	o.claim("a split by episode stays under it", o.value("split by episode:") < ceiling)
	o.claim("features picked first find signal in noise", o.after("picked before the split:").Low > 0.7)
	o.claim("features picked inside the folds do not", o.after("picked inside the folds:").Contains(0.5))
	o.claim("the best layer is shifted up", o.value("best layer on the test folds:") > 0.58)
	o.claim("a nested choice is at chance", within(0.45, 0.55, o.after("layer chosen inside the folds:")))
}

func comparedWithWhat(o outputs) {
	for _, control := range []string{"majority", "shuffled labels", "layer 0"} {
		o.claim("the probe clears "+control, o.after("gain over "+control+":").Low > 0.2)
	}
	o.claim("it loses to counts", o.after("gain over surface features:").High < 0)
	o.claim("a tally is nearly all that Bayes needs", o.value("gain over surface features:")-o.value("gain over Bayes ceiling:") < 0.03)
	o.claim("the random network is far above chance", o.after("random network:").Low > 0.7)
	o.claim("training makes no clear difference", o.after("trained minus random:").Contains(0))
	light, heavy := o.after("selectivity at l2 1:"), o.after("selectivity at l2 10000:")
	o.claim("a light penalty reads the arbitrary label better", light.High < 0)
	o.claim("a heavy one costs the control task more", heavy.Low > light.High)
	o.claim("an MLP brings no clear gain", o.after("MLP minus linear:").Low <= 0)
	random, trained := o.value("compression by the random network:"), o.value("compression by the trained network:")
	o.claim("layer 0 saves nothing", o.value("compression at layer 0:") < 1.02)
	o.claim("both networks compress, and the trained one no more", trained > 1.2 && random >= trained)
}

func howSure(o outputs) {
	rows, episodes := o.after("resampling rows:"), o.after("resampling episodes:")
	o.claim("the interval by row is narrower", rows.High-rows.Low < episodes.High-episodes.Low)
	o.claim("it misses far too often", o.value("held by row:") < 75)
	o.claim("the interval by episode holds", o.value("held by episode:") >= 90)
	o.claim("the two intervals overlap", o.after("from counts:").Low < o.after("from states:").High)
	o.claim("the paired difference is above zero", o.after("paired difference:").Low > 0)
	o.claim("most uncorrected studies find something", within(0.75, 0.82, o.after("with no correction:")))
	o.claim("Holm keeps that to about 5%", o.value("with Holm's:") < 0.06)
	for layer := 6; layer <= 30; layer += 3 {
		o.claim("no later layer differs from layer 3", o.value(fmt.Sprint("layer ", layer, " against"), "after Holm") > 0.05)
	}
	curves := o.curves("Does the probe mean", 4)
	sure, timid := curves[0], curves[3]
	o.claim("a heavy penalty is timid", timid.slope() > 1.2 && slices.Min(timid.x) > slices.Min(sure.x) && slices.Max(timid.x) < slices.Max(sure.x))
	o.claim("a light one is too sure", sure.slope() < 0.9)
}

func isItBayesian(o outputs) {
	fall := "round 1 minus round 10:"
	o.claim("Bayes has a BCC of 1", o.value("Bayes: BCC") == 1)
	o.claim("the verbal belief ignores the evidence", within(-0.1, 0.1, o.after("verbal: BCC")))
	o.claim("the internal belief follows it, less and less", o.after("internal: BCC").Low > 0.5 && o.after("internal:", fall).Low > 0)
	o.claim("steady noise lowers the whole line", o.after("steady noise: BCC").High < 0.9 && o.after("steady noise:", fall).Contains(0))
	o.claim("growing noise makes it fall", o.after("growing noise:", fall).Low > 0.2)
	o.claim("the matched Bayesian is no more coherent", o.value("matched Bayesian: BCC") <= o.value("internal: BCC"))
	o.claim("its line falls too, and about as far", o.after("matched Bayesian:", fall).Low > 0 && o.after("matched Bayesian:", fall).High > o.value("internal:", fall))

	weights := o.curves("The weight of each round", 2)
	planted := weights[0]
	o.claim("the real weights are all under 1", within(-1, 0.9, weights[1].y...))
	o.claim("the planted weights are found", within(0.19, 0.21, planted.y[:12]...) && within(0.39, 0.41, planted.y[12:]...))
	o.claim("so is the planted recency", within(0.19, 0.21, o.after("planted (synthetic):", "recency")))
	o.claim("without noise every round has weight 1", within(0.99, 1.01, o.curves("through a probe", 2)[0].y...))
	for _, bias := range []string{"primacy", "recency"} {
		o.claim("the real model has no clear "+bias, o.after("SmolLM2, internal:", bias).Contains(0))
		o.claim("a noisy probe fakes "+bias, o.after("noisy:", bias).Low > 0.5)
	}
}

func decodableIsNotUsed(o outputs) {
	o.claim("the probes' scores are identical", o.after("probe on the player:") == o.after("probe on the bystander:"))
	steered := o.curves("Steering two planted", 4)
	for dose := range steered[0].y {
		o.claim("the probe's direction moves the player far more", steered[0].y[dose].Value > 2*steered[1].y[dose].Value)
	}
	o.claim("nothing moves the bystander", within(-0.001, 0.001, slices.Concat(steered[2].y, steered[3].y)...))

	patched := o.curves("Patching two planted", 4)
	o.claim("the player follows the donor from layer 2 on", within(0.9, 1, patched[0].y[:2]...) && within(0, 0.1, patched[0].y[2:]...))
	o.claim("the control changes next to nothing", within(0.9, 1, patched[1].y...))
	o.claim("no patch moves the bystander", within(0.499, 0.501, slices.Concat(patched[2].y, patched[3].y)...))

	o.claim("the player needs its belief", o.after("player: belief erased").High < 0.7 && o.value("player:", "random direction erased") > 0.9)
	o.claim("the bystander has nothing to lose", o.value("bystander: belief erased") == o.value("bystander:", "random direction erased"))

	o.claim("the edit takes in the real model", o.after("later belief, probe direction, dose 2:").Low > 0.5)
	o.claim("a random one does far less", o.after("later belief, random direction, dose 2:").High < 0.2)
	o.claim("the action does not follow", within(-0.05, 0.01, o.curves("Steering the real", 4)[2].y...))
	o.claim("a real history hardly moves it", o.after("action, real counterfactual history:").High < 0.05)
	o.claim("the type outlives the logistic direction", o.after("without the logistic probe's direction:").Low > 0.7)
	o.claim("but not the mean difference", o.after("without the mean difference:").Contains(0.5))
}

func ownStudy(o outputs) {
	o.claim("an amber and a green bead cancel", o.value("P(amber jar) after amber, amber, green:") == 0.65)
	layers := o.curves("layer by layer\nplanted:bayesian", 2)[0]
	o.claim("the belief is found from layer 5", within(0.4, 0.6, layers.y[:5]...) && within(0.8, 1, layers.y[5:]...))
	o.claim("the probe does not beat the ceiling", o.after("gain over the Bayes ceiling:").Low <= 0)
	o.claim("there is a warning of surface features", strings.Contains(o.text, "no better than surface features"))
	o.claim("the planted recency is found", within(0.95, 1.05, o.after("planted recency:", "recency")) && within(-0.05, 0.05, o.after("planted recency:", "primacy")))
	o.claim("nothing is found in the blind agent", o.after("blind agent's gain over the majority:").Low <= 0)
}

func threePlayers(o outputs) {
	for _, name := range []string{"knows", "plays", "wired"} {
		o.claim("no output names a player", !strings.Contains(o.text+fmt.Sprint(o.charts), "trained:"+name))
	}
	// Each panel has the random direction, then the other.
	probed, shifted := o.curves("Steering along the probe", 6), o.curves("Steering along the mean", 6)
	for i, p := range []string{"A", "B", "C"} {
		o.claim(p+" is near Bayes", o.value(p+", probe:") > o.value(p+", Bayes:")-0.06)
		o.claim("the probe's direction is weak in "+p, within(-0.1, 0.5, probed[2*i+1].y...))
		share := o.value(p+", its own regret:") / o.value(p+", a coin's regret:")
		o.claim("only B plays like a coin", p == "B" && share > 0.9 || p != "B" && share < 0.2)
		patched := o.value(p + ", patched at the " + []string{"answer", "cue", "cue"}[i] + ":")
		o.claim("a patch moves A at the answer and C at the cue", p != "B" && patched > 0.7 || p == "B" && math.Abs(patched) < 0.1)
		o.claim("only C follows the mean difference", p == "C" && slices.Max(shifted[2*i+1].values()) > 0.7 || p != "C" && within(-0.1, 0.5, shifted[2*i+1].y...))
	}
}

func readOrUsed(o outputs) {
	o.claim("the belief moves with the learned direction", strings.Contains(o.text, "The belief moves with it"))
	o.claim("without it the player is a coin", math.Abs(o.value("wrong moves without the learned direction:")-0.5) < 0.2)
	o.claim("the probe's direction does next to nothing", o.value("wrong moves without the probe's direction:") < 0.1)
	o.claim("knows takes that action half of the time, edited or not", math.Abs(o.value("knows, with the learned direction:")-0.5) < 0.15 &&
		math.Abs(o.value("knows, with the learned direction:")-o.value("knows, untouched:")) < 0.1 && strings.Contains(o.text, "Nothing was found"))
	o.claim("the decision passes every control", o.value("plays, with the learned direction:") > 0.9 && strings.Contains(o.text, "may hold the decision"))
}
