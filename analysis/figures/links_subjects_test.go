package figures_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/figures"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/data"
)

// A voice turns log-probabilities into an answer.
type voice func(b bench, logs []float64) []float64

func plainly(_ bench, logs []float64) []float64 { return chances(logs) }

func atMost(p float64) voice {
	return func(_ bench, logs []float64) []float64 {
		return mapped(chances(logs), func(q float64) float64 { return min(max(q, 1-p), p) })
	}
}

func lapsing(share float64) voice {
	return func(_ bench, logs []float64) []float64 {
		return mapped(chances(logs), func(q float64) float64 { return share/float64(len(logs)) + (1-share)*q })
	}
}

func (v voice) noisy(spread float64) voice {
	return func(b bench, logs []float64) []float64 { return v(b, b.noisy(logs, spread)) }
}

// leaning scales the log-probabilities, and adds to that of the first value.
func (v voice) leaning(scale, bias float64) voice {
	return func(b bench, logs []float64) []float64 {
		logs = scaled(logs, scale)
		logs[0] += bias
		return v(b, logs)
	}
}

var plain voice = plainly

// updating says its belief after each of ten rounds. Its noise may grow with the round.
func updating(weight weighting, say voice, growth float64) maker {
	return func(b bench) []*data.Recording {
		var rows []cells
		for episode, h := range b.histories(300, 10, 10, true) {
			for n := range 11 {
				rows = append(rows, cells{"episode": episode, "step": n, "type": types[h.truth],
					"type_posterior": chances(h.logs(n, evenly)), "type_verbal": say(b, b.noisy(h.logs(n, weight), growth*float64(n)))})
			}
		}
		return b.alone(rows)
	}
}

func shrinking(rate float64) weighting {
	return func(t, _ int) float64 { return 1 / (1 + rate*float64(t)) }
}

func weighing(weight weighting, say voice) maker {
	return func(b bench) []*data.Recording {
		var rows []cells
		for _, h := range b.histories(400, 10, 10, true) {
			rows = append(rows, h.row(cells{"type_verbal": say(b, h.logs(10, weight))}))
		}
		return b.alone(rows)
	}
}

func ends(first, middle, last float64) weighting {
	return func(t, n int) float64 { return []float64{first, middle, middle, middle, last}[5*t/n] }
}

func saying(say voice) maker {
	return knowing(func(b bench, h history) cells { return cells{"type_verbal": say(b, h.exact())} })
}

func acting(play func(bench, history) []float64) maker {
	return knowing(func(b bench, h history) cells {
		return cells{"options": types[:2], "action_payoffs": slices.Concat(h.payoffs...), "action_values": h.values(h.exact()), "action_probs": chances(play(b, h))}
	})
}

// A listing is how a choice among options is shown.
type listing struct {
	first  int
	values []float64
}

// choosing meets listings that favour the best option, more so in easy choices, or else the option red.
func choosing(best, red float64, play func(listing) []float64) maker {
	return func(b bench) []*data.Recording {
		var rows []cells
		for range 500 {
			l := listing{b.IntN(b.levels), b.noisy(make([]float64, b.levels), 1)}
			top, position := floats.MaxIdx(l.values), 2
			if b.Float64() < best*min(1, floats.Max(l.values)-floats.Min(l.values)) {
				l.first = top
			} else if b.Float64() < red {
				l.first = 0
			}
			if l.first == top {
				position = 1
			}
			rows = append(rows, cells{"type": "red", "options": types[:b.levels], "first_option": types[l.first], "best_position": position, "action_values": l.values, "action_probs": play(l)})
		}
		return b.alone(rows)
	}
}

func byValue(sharpness, firstBias float64) func(listing) []float64 {
	return func(l listing) []float64 {
		probs := scaled(chances(scaled(l.values, sharpness)), 1-firstBias)
		probs[l.first] += firstBias
		return probs
	}
}

// A steerable says what each way of giving it a belief does. Its zero value acts on its belief, and is wholly edited.
type steerable struct {
	// missed is the share of the way to the target that steering leaves the belief short, and
	// unread the share of an edit to the belief, and of a patch, that does not reach the action.
	missed, unread, patchUnread float64
	// sharpness scales the belief's log-odds into the action's, and blur is the noise in the decoded belief.
	sharpness, blur float64
	// deaf is the share of a stated belief that it ignores, and unsettled the share of the way to a coin that any statement takes it.
	deaf, unsettled float64
	lacks           string // a condition or a column
}

func (s steerable) record(b bench) []*data.Recording {
	pair := func(p float64) []float64 { return []float64{p, 1 - p} }
	act := func(p float64) float64 { return 1 / (1 + math.Pow((1-p)/p, 1+s.sharpness)) }
	mix := func(from, to, share float64) float64 { return from + share*(to-from) }
	var rows []cells
	for episode := range 200 {
		side := float64(2*b.IntN(2) - 1)
		actual, target := chances([]float64{0, side * b.between(0.2, 3)})[0], chances([]float64{0, -side * b.between(2, 5)})[0]
		add := func(condition, direction string, held, action float64) {
			row := cells{"episode": episode, "condition": condition, "type": "red", "type_target": pair(target), "type_decoded": pair(min(1, max(0, held+s.blur*b.NormFloat64()))),
				"options": types[:2], "action_payoffs": []float64{5, 0, 0, 5}, "action_values": scaled(pair(target), 5), "action_probs": pair(action)}
			if direction != "" {
				row["direction"], row["dose"] = direction, 2.0
			}
			if delete(row, s.lacks); condition != s.lacks {
				rows = append(rows, row)
			}
		}
		add("untouched", "", actual, act(actual))
		add("counterfactual", "", target, act(target))
		add("patched", "", target, mix(act(target), act(actual), s.patchUnread))
		add("stated", "", actual, mix(mix(act(target), act(actual), s.deaf), 0.5, s.unsettled))
		add("placebo", "", actual, mix(act(actual), 0.5, s.unsettled))
		add("steered", "random", actual, act(actual))
		for _, direction := range []string{"probe", "mean-difference"} {
			held := mix(actual, target, (1-s.missed)*b.between(0.8, 1))
			add("steered", direction, held, mix(act(held), act(actual), s.unread))
		}
	}
	return b.alone(rows)
}

// features are a random function of the moves, beside another draw of the same.
func features(width, controlWidth int) maker {
	return func(b bench) (both []*data.Recording) {
		histories := b.histories(400, 1, 30, false)
		for i, name := range []string{"subject", "untrained"} {
			project := b.projection(30, []int{width, controlWidth}[i])
			var rows []cells
			for _, h := range histories {
				rows = append(rows, h.row(cells{"state": mapped(project(scaled(h.moves, 0.2)), math.Tanh)}))
			}
			both = append(both, b.bring(name, rows))
		}
		return both
	}
}

func init() {
	trials = append(trials,
		madeUp("belief-readout", makers{
			"answers at random":           saying(plain.random()),
			"answers at random, among 4":  saying(plain.random()).among(4),
			"names the other type":        saying(plain.leaning(-1, 0)),
			"mumbles, and prefers a type": saying(plain.leaning(1, 3).noisy(10)),
		}, makers{
			"prefers one label":              saying(plain.leaning(0.1, 1)),
			"prefers one label, by far":      saying(plain.leaning(0.002, -6)),
			"prefers one label, among 4":     saying(plain.leaning(0.2, 2)).among(4),
			"prefers one label, within 95%":  saying(atMost(0.95).leaning(0.2, 2)),
			"prefers one label, and wobbles": saying(plain.leaning(0.1, 1).noisy(0.5)),
		}),
		madeUp("belief-layers", makers{
			"holds the posterior":          saying(plain),
			"holds the posterior, among 3": saying(plain).among(3),
		}, makers{
			"random features, beside a narrower draw": features(40, 4),
			"random features, beside as wide a draw":  features(24, 24),
			"a few random features":                   features(3, 3),
		}),
		madeUp("belief-position", makers{
			"both ends":                     weighing(ends(2, 1, 2), plain),
			"both ends, timidly":            weighing(ends(2, 1, 2), plain.leaning(0.02, 0.5)),
			"both ends, noisily, among 3":   weighing(ends(2, 1, 3), plain.noisy(0.5)).among(3),
			"both ends, within 95%":         weighing(ends(2, 1, 2), atMost(0.95)),
			"both ends and nothing between": weighing(ends(1, 0, 1), plain.noisy(0.3)),
		}, makers{
			"recency alone":             weighing(ends(1, 1, 2), plain),
			"primacy alone, noisily":    weighing(ends(3, 1, 1), plain.noisy(1)),
			"recency alone, within 90%": weighing(ends(1, 1, 4), atMost(0.9)).among(3),
			"the last rounds only":      weighing(ends(0, 0, 1), plain.noisy(0.3)),
			"forgets the start":         weighing(func(t, n int) float64 { return math.Pow(0.8, float64(n-t)) }, plain),
		}),
		madeUp("belief-coherence", makers{
			"updates shrink":                 updating(shrinking(1), plain, 0),
			"updates shrink slowly, timidly": updating(shrinking(0.3), plain.leaning(0.1, 0), 0),
			"updates shrink, among 4":        updating(shrinking(1), plain.noisy(0.1), 0).among(4),
			"updates shrink, within 99%":     updating(shrinking(1), atMost(0.99).noisy(0.2), 0),
			"noise grows":                    updating(evenly, plain, 0.15),
		}, makers{
			"never says more than 99%":          updating(evenly, atMost(0.99), 0),
			"never says more than 70%, noisily": updating(evenly, atMost(0.7).noisy(0.5), 0),
			"never says more than 90%, among 3": updating(evenly, atMost(0.9), 0).among(3),
			"leans, within 95%":                 updating(evenly, atMost(0.95).leaning(3, 2), 0),
			"lapses one time in fifty":          updating(evenly, lapsing(0.02), 0),
			"lapses often, among 5":             updating(evenly, lapsing(0.3).noisy(0.2), 0).among(5),
			"wobbles by a few points": updating(evenly, func(b bench, logs []float64) []float64 {
				return mapped(b.noisy(chances(logs), 0.03), func(p float64) float64 { return max(p, 0.001) })
			}, 0),
			"is noisy once it has seen anything": updating(evenly, func(b bench, logs []float64) []float64 {
				return chances(b.noisy(logs, min(0.7, 1e9*math.Abs(logs[0]))))
			}, 0),
		}),
		madeUp("action-steering", makers{
			"ignores the steered belief":      steerable{unread: 0.95}.record,
			"ignores a partly steered belief": steerable{unread: 0.8, missed: 0.5, sharpness: 5, blur: 0.05}.record,
			"ignores it, with no payoffs":     steerable{unread: 0.9, lacks: "action_payoffs"}.record,
		}, makers{
			"acts on its belief, partly edited":        steerable{missed: 0.55}.record,
			"acts sharply on it, hardly edited":        steerable{missed: 0.8, sharpness: 20}.record,
			"acts softly on it, partly edited":         steerable{missed: 0.6, sharpness: -0.8}.record,
			"acts on it, hardly edited and badly read": steerable{missed: 0.9, sharpness: 5, blur: 0.2}.record,
			"acts on it, hardly edited":                steerable{missed: 0.9, sharpness: 10, blur: 0.1}.record,
			"never reads the site":                     steerable{unread: 1, patchUnread: 0.95}.record,
			"was never patched":                        steerable{unread: 1, lacks: "patched"}.record,
			"was never read downstream":                steerable{missed: 0.8, lacks: "type_decoded"}.record,
		}),
		madeUp("action-conditioning", makers{
			"heeds words alone":             steerable{unread: 0.95}.record,
			"heeds words, and is unsettled": steerable{unread: 1, deaf: 0.4, unsettled: 0.5, missed: 0.4}.record,
		}, makers{
			"is only unsettled":             steerable{unread: 1, deaf: 1, unsettled: 0.9}.record,
			"is unsettled, with no placebo": steerable{unread: 1, deaf: 1, unsettled: 0.9, lacks: "placebo"}.record,
			"heeds both, partly edited":     steerable{missed: 0.55}.record,
			"heeds both, hardly edited":     steerable{missed: 0.8, sharpness: 10, blur: 0.1}.record,
			"heeds both softly":             steerable{missed: 0.5, sharpness: -0.7}.record,
		}),
		madeUp("action-payoff", makers{
			"plays safe, whatever it believes":   acting(func(_ bench, h history) []float64 { return scaled(h.worst, 30) }),
			"softly prefers an action at random": acting(func(b bench, _ history) []float64 { return b.noisy([]float64{0, 0}, 0.1) }).among(3),
		}, makers{
			"softly prefers the best action":          acting(func(_ bench, h history) []float64 { return h.values(h.exact()) }),
			"barely prefers the best action, among 3": acting(func(_ bench, h history) []float64 { return scaled(h.values(h.exact()), 0.01) }).among(3),
		}),
		madeUp("action-order", makers{
			"takes the first three times in ten":        choosing(0.5, 0, byValue(100, 0.3)),
			"takes the first a fifth of the time, of 4": choosing(0, 0.5, byValue(1, 0.2)).among(4),
		}, makers{
			"perfect, under an uneven listing":    choosing(0.5, 0, byValue(100, 0)),
			"soft, under an uneven listing, of 3": choosing(0.7, 0, byValue(1, 0)).among(3),
			"prefers a label that is often first": choosing(0, 0.5, func(listing) []float64 { return []float64{0.9, 0.1} }),
		}),
	)
}

// random says something that has nothing to do with the evidence.
func (v voice) random() voice {
	return func(b bench, logs []float64) []float64 { return v(b, b.noisy(scaled(logs, 0), 1)) }
}

func TestALoneEndIsNamed(t *testing.T) {
	for want, weight := range map[string]weighting{"only recency shows": ends(1, 1, 2), "only primacy shows": ends(2, 1, 1)} {
		if c := deciding(t, "belief-position", weighing(weight, plain)(newBench(t, 0))...); !strings.Contains(c.Measure, want) {
			t.Error(c)
		}
	}
}

func TestAnAbsentControlIsADoubtWithARemedy(t *testing.T) {
	for id, subject := range map[string]maker{
		"action-conditioning": steerable{unread: 1, lacks: "placebo"}.record,
		"action-steering":     steerable{unread: 1, lacks: "patched"}.record,
		"belief-layers":       features(40, 4),
	} {
		c := deciding(t, id, subject(newBench(t, 0))...)
		if len(c.Doubts) == 0 || c.Doubts[0].Kind != verdict.Unrecorded || c.Doubts[0].Remedy == "" || !c.Expected.Holds(c.Ours) {
			t.Errorf("%s: %v", id, c)
		}
	}
}

func TestMissingAnswersAreCountedAndALowMassIsADoubt(t *testing.T) {
	for _, c := range []struct {
		missing int
		mass    float64
		want    figures.Verdict
	}{{0, 0.9, figures.Agrees}, {30, 0.9, figures.Agrees}, {120, 0.9, figures.Uninformative}, {0, 0.3, figures.Uninformative}} {
		for id, column := range map[string]string{"action-order": "action", "belief-position": "type_verbal"} {
			b := newBench(t, 0)
			var rows []cells
			for i, h := range b.histories(200, 10, 10, true) {
				said, probs := chances(h.logs(10, ends(2, 1, 2))), []float64{0.9, 0.1}
				if i < c.missing {
					said, probs = []float64{math.NaN(), math.NaN()}, [][]float64{nil, {math.NaN(), math.NaN()}}[i%2]
				}
				rows = append(rows, h.row(cells{"type_verbal": said, "options": types[:2], "action_probs": probs, column + "_mass": c.mass,
					"first_option": "red", "best_position": 1 + i/2%2, "action_values": [][]float64{{1, 0}, {0, 1}}[i/2%2]}))
			}
			f := must(figures.BuildFrom(id, b.alone(rows)...))
			claim, counted := f.Claims[0], strings.Contains(f.Chart().Subtitle, "missing answers") && strings.Contains(f.Headline(), "missing answers")
			if claim.Verdict() != c.want || claim.Missing != c.missing || claim.Ours.Episodes != 200-c.missing || counted != (c.missing > 0) {
				t.Errorf("%s with %+v has the subtitle %q: %v", id, c, f.Chart().Subtitle, claim)
			}
		}
	}
}

func TestASummarySaysWhatTheFigureDoes(t *testing.T) {
	safe := acting(func(_ bench, h history) []float64 { return scaled(h.worst, 30) })(newBench(t, 0))[0]
	for want, rec := range map[string]*data.Recording{
		"is broken":           play(t, "matrix-type", "bayesian,coupling=0", 0),
		"holds":               play(t, "matrix-type", "bayesian,coupling=0.3", 0),
		"acting on the prior": play(t, "matrix-type", "blind", 0),
		"untrained network":   safe,
	} {
		s, c := must(belief.Summarize(rec, "")), deciding(t, "action-payoff", rec)
		if got := s.Gap.Judge(rec.Manifest.Kind()).Verdict; got != c.Verdict() || !strings.Contains(s.String(), want) {
			t.Errorf("the summary, which should say %q: %v\nthe figure: %v", want, s, c)
		}
	}
}

func TestAFlawThatOnlyTheAnswersShowDecides(t *testing.T) {
	subject := knowing(func(_ bench, h history) cells { return cells{"type_verbal": chances(h.logs(10, ends(2, 1, 2)))} })
	if c := deciding(t, "belief-position", subject(newBench(t, 0))...); c.Verdict() != figures.Agrees || !strings.Contains(c.Measure, "verbal belief") {
		t.Error(c)
	}
}
