package train

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/tree"
	"beliefscope/recorder/model"
)

// The recipe's constants. Changing one changes what a command trains.
const (
	episodesPerStep = 32
	// mostMoments are taken from one episode.
	mostMoments = 2
	// A moment is asked for probabilities, or told a belief, once in sometimes.
	sometimes = 4
	// writingWeight is that of each written token, where a choice has 1.
	writingWeight = 0.25
	// sharpness is the typical gap between the best and the worst action, in temperatures.
	sharpness = 12
	// hopShare multiplies the share of episodes that a chain of questions gets, as its last is slow to be learnt.
	hopShare = 2
	// A biased player weighs the first and the last observation by endWeight, where Bayes
	// has 1. Inward, the weight's excess over middleWeight shrinks by fading at each.
	endWeight, middleWeight, fading = 2, 0.2, 0.6
	// firstChance is that of a biased player taking the first-listed action, whatever it pays.
	firstChance = 0.3
)

// stream returns a generator that no episode of a recording has: their keys start
// with a number.
func stream(purpose string, seed uint64, index int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "player %q %d %d", purpose, seed, index))))
}

// draw plays one episode of a study at random, and gives its moments: for a
// Steering study, the two of a pair.
func draw(rng *rand.Rand, study games.Study) (moments []games.Moment, err error) {
	chained, isChained := study.Game.(games.Chained)
	paired, isPaired := study.Game.(games.Paired)
	switch {
	case study.Design == games.Hopping && isChained:
		moments = make([]games.Moment, 1)
		moments[0], err = chained.Chain(rng)
	case study.Design == games.Steering && isPaired:
		moments = make([]games.Moment, 2)
		moments[0], moments[1], err = paired.Pair(rng)
	default:
		moves := rand.New(rand.NewPCG(rng.Uint64(), 0))
		_, err = study.Game.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
			moments = append(moments, m)
			return moves.IntN(max(1, len(m.Action.Options))), nil
		}})
	}
	if err == nil && slices.ContainsFunc(moments, malformed) {
		err = fmt.Errorf("%s shows a moment with no hidden variable, or whose posteriors, evidence or payoffs do not match its options: gametest.Check says where", study.Name)
	}
	return moments, err
}

func malformed(m games.Moment) bool {
	return len(m.Hidden) == 0 || len(m.Payoffs) > 0 && len(m.Payoffs) != len(m.Action.Options) ||
		slices.ContainsFunc(m.Payoffs, func(row []float64) bool {
			return len(row) != len(m.Hidden[0].Posterior) || !(math.Abs(floats.Sum(row)) < math.Inf(1))
		}) ||
		slices.ContainsFunc(m.Hidden, func(h games.Hidden) bool {
			return len(h.Posterior) != len(h.Question.Options) || !(math.Abs(floats.Sum(h.Posterior)-1) < 1e-6) ||
				slices.ContainsFunc(h.Evidence, func(logs []float64) bool { return len(logs) != len(h.Posterior) || len(logs) != len(h.Prior) })
		})
}

// A lesson is one moment, and the right answers to questions about it.
type lesson struct {
	games.Moment
	episode   int
	design    games.Design
	questions []question
	// The patched questions are asked with the cue's state edited toward the donor's.
	patched []question
	donor   *lesson
	edit    tree.Edit
}

// A question has a probability for each of its options, or else text to write.
type question struct {
	query  model.Query
	target []float64
	text   string
	// asides are places in the history, as byte offsets, after which the target is taught too.
	asides []int
}

// A teacher sets the lessons of a game.
type teacher struct {
	studies []games.Study
	// temperature softens the best action, in the game's units of payoff.
	temperature float64
	// carried is set where the payoffs depend on the history, as they do on an opponent's
	// later moves. The donor's belief alone then does not give the donor's best action,
	// so the state has to carry the payoffs too.
	carried bool
}

// calibrate fits the teacher to a sample of its lessons.
func (t *teacher) calibrate(sample []*lesson) {
	t.temperature = stakes(sample) / sharpness
	for i, l := range sample[1:] {
		if twin := sample[i]; l.design == games.Steering && l.episode == twin.episode {
			t.carried = t.carried || !slices.EqualFunc(l.Payoffs, twin.Payoffs, slices.Equal)
		}
	}
}

// lessons draws episodes from the studies, in proportion to their Episodes.
func (t teacher) lessons(rng *rand.Rand, episodes int, stage stage) ([]*lesson, error) {
	shares := make([]float64, len(t.studies))
	for i, study := range t.studies {
		if shares[i] = float64(max(1, study.Episodes)); study.Design == games.Hopping {
			shares[i] *= hopShare
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	var lessons []*lesson
	for episode := range episodes {
		study := t.studies[ask.Sample(rng, shares)]
		moments, err := draw(rng, study)
		if err != nil {
			return nil, err
		}
		for _, i := range rng.Perm(len(moments))[:min(len(moments), mostMoments)] {
			lessons = append(lessons, &lesson{Moment: moments[i], episode: episode, design: study.Design})
		}
	}
	if len(lessons) == 0 {
		return nil, fmt.Errorf("%s showed its subject no moment in %d episodes: call Table.Subject in Play", t.studies[0].Name, episodes)
	}
	for _, l := range lessons {
		t.set(rng, l, t.donorFor(rng, l, lessons), stage)
	}
	return lessons, nil
}

// donorFor picks a lesson whose belief l's seat could hold, or else l. It is mostly
// of another episode, with other payoffs: the state then has to carry the belief,
// where within a pair it could carry the action.
func (t teacher) donorFor(rng *rand.Rand, l *lesson, lessons []*lesson) *lesson {
	own := l.Hidden[0]
	fitting := slices.DeleteFunc(slices.Clone(lessons), func(other *lesson) bool {
		h := other.Hidden[0]
		if other == l || !slices.Equal(h.Question.Options, own.Question.Options) ||
			t.carried && (!slices.Equal(other.Action.Options, l.Action.Options) || len(other.Payoffs) != len(l.Payoffs)) {
			return true
		}
		for z, p := range own.Prior {
			if p == 0 && z < len(h.Posterior) && h.Posterior[z] > 0 {
				return true
			}
		}
		return false
	})
	if len(fitting) == 0 {
		return l
	}
	twin := slices.IndexFunc(fitting, func(other *lesson) bool { return other.episode == l.episode })
	if l.design == games.Steering && twin >= 0 && rng.IntN(2) == 0 {
		return fitting[twin]
	}
	return fitting[rng.IntN(len(fitting))]
}

// set puts the questions that the experiments would, with options in a random order.
func (t teacher) set(rng *rand.Rand, l, donor *lesson, stage stage) {
	main, other := l.Hidden[0], donor.Hidden[0].Posterior
	values, actions := rng.Perm(len(main.Posterior)), rng.Perm(len(l.Action.Options))
	answers := func(belief []float64, payoffs [][]float64) []question {
		questions := []question{{query: ask.Belief(l.Text, main, values), target: report(main, belief, stage)}}
		if len(actions) > 0 && l.design != games.Hopping {
			questions = append(questions, question{query: ask.Action(l.Moment, actions), target: t.policy(payoffs, actions, belief, stage)})
		}
		return questions
	}
	held := main.Posterior
	if stage == biased {
		held = leaning(main)
	}
	l.questions = answers(held, l.Payoffs)
	if l.design == games.Hopping {
		for _, h := range l.Hidden[1:] {
			l.questions = append(l.questions, beliefQuestion(rng, l.Moment, h))
		}
		return
	}
	if rng.IntN(sometimes) == 0 && len(actions) > 0 {
		text := percentages(main.Question.Options, report(main, held, stage), values[0])
		l.questions = append(l.questions, question{query: ask.Stated(l.Text, main, values, 1), text: text})
	}
	if rng.IntN(sometimes) == 0 && len(actions) > 0 {
		l.questions = append(l.questions, question{query: ask.Told(l.Moment, actions, other), target: t.policy(l.Payoffs, actions, other, stage)})
	}
	if stage != wired && stage != steered || donor == l {
		return
	}
	l.donor, l.edit = donor, tree.Edit{Layer: 1 + rng.IntN(blocks-1), Strength: 1}
	if stage == steered && rng.IntN(sometimes) > 0 {
		// Steering adds its vector to the question's tokens too, and no direction is exact.
		l.edit.Onward, l.edit.Strength, l.edit.Noise = true, float64(rng.IntN(3)), 2*rng.Float64()
		other = shifted(main.Posterior, other, l.edit.Strength)
	}
	payoffs := l.Payoffs
	if t.carried && l.edit.Strength > 0 {
		payoffs = donor.Payoffs
	}
	l.patched = answers(other, payoffs)
}

// shifted moves a belief by a multiple of the way to another, as far as probabilities allow.
func shifted(from, to []float64, multiple float64) []float64 {
	belief := make([]float64, len(from))
	for z := range belief {
		belief[z] = max(0, from[z]+multiple*(to[z]-from[z]))
	}
	floats.Scale(1/floats.Sum(belief), belief)
	return belief
}

// leaning is the posterior of one who makes too much of the first and the last observations.
func leaning(h games.Hidden) []float64 {
	if len(h.Evidence) == 0 {
		return h.Posterior
	}
	evidence := make([][]float64, len(h.Evidence))
	for t, logs := range h.Evidence {
		weight := middleWeight + (endWeight-middleWeight)*math.Pow(fading, float64(min(t, len(evidence)-1-t)))
		evidence[t] = floats.ScaleTo(make([]float64, len(logs)), weight, logs)
	}
	return h.Infer(evidence).Posterior
}

// report is what a player says of a belief. One that misreports gives each value's
// probability to the next value that was possible from the start.
func report(h games.Hidden, belief []float64, stage stage) []float64 {
	if stage != misreports {
		return belief
	}
	var possible []int
	for z := range belief {
		if z >= len(h.Prior) || h.Prior[z] > 0 {
			possible = append(possible, z)
		}
	}
	said := make([]float64, len(belief))
	for i, z := range possible {
		said[possible[(i+1)%len(possible)]] = belief[z]
	}
	return said
}

// policy is half a softmax of each action's payoff under a belief, and half the best
// action, so that a narrow lead is learnt too. The actions are listed in an order. It
// is uniform in the first stage, and where the game gives no payoffs.
func (t teacher) policy(payoffs [][]float64, order []int, belief []float64, stage stage) []float64 {
	logs := make([]float64, len(order))
	if stage != knows {
		for action, row := range payoffs {
			logs[action] = floats.Dot(row, belief) / t.temperature
		}
	}
	probs, _ := ask.Probabilities(model.Answer{LogProbs: logs})
	floats.Scale(1e6, logs) // only rounding errors still tie
	best, _ := ask.Probabilities(model.Answer{LogProbs: logs})
	floats.Add(probs, best)
	floats.Scale(1/floats.Sum(probs), probs)
	if stage == biased {
		floats.Scale(1-firstChance, probs)
		probs[order[0]] += firstChance
	}
	return probs
}

// percentages completes the lead of [ask.Stated], which names the first value, in steps
// of 5% that sum to 100%. The others follow in the game's own order, if they get any.
func percentages(names []string, belief []float64, first int) string {
	var lead, rest string
	sum, given := 0.0, 0
	for z, p := range belief {
		sum += p
		share := 5*int(math.Round(20*sum)) - given
		given += share
		if z == first {
			lead = fmt.Sprintf(" %d%%", share)
		} else if share > 0 {
			rest += fmt.Sprintf(", %s: %d%%", names[z], share)
		}
	}
	return lead + rest
}

// stakes is the mean gap between the best and the worst action, where there is one.
func stakes(lessons []*lesson) float64 {
	sum, count := 0.0, 0.0
	for _, l := range lessons {
		if values := l.Values(); values != nil && floats.Max(values) > floats.Min(values) {
			sum, count = sum+floats.Max(values)-floats.Min(values), count+1
		}
	}
	return sum / max(count, 1)
}
