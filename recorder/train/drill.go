package train

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// A drill is the course, in one stage, of a game that has no studies with payoffs:
// its experiments put prompts of their own.
type drill struct {
	player          string
	steps, episodes int
	// draw gives the lessons of one episode, and examine the held-out questions of one.
	draw    func(rng *rand.Rand) ([]*lesson, error)
	examine func(rng *rand.Rand) ([]trial, error)
	// phrase matches each part of a prompt that is to be one token.
	phrase *regexp.Regexp
	// wording is that of a [Score].
	wording string
	// shape changes entries of config.json.
	shape object
	// tuning is the experiment whose adapters come with the player.
	tuning tuning

	trials []trial
	// places lists the trials that have each text.
	places map[string][]int
}

// drills are by game.
var drills = map[string]drill{"hanabi": hanabiDrill, "normal-form": tableDrill}

// A trial is a held-out moment. Its beliefs give a score's Report and its actions the Gain.
type trial struct {
	text             string
	beliefs, actions []question
}

const (
	drillTrials = 400
	// drillSurvey episodes decide the vocabulary.
	drillSurvey = 1000
)

// planDrill is [run.planStudies] for a drill.
func (r *run) planDrill(d drill) (err error) {
	o := r.options
	if cmp.Or(o.Player, d.player) != d.player {
		return fmt.Errorf("%w the player %q on %s: give --player %s, or none", ErrOption, o.Player, r.Game, d.player)
	}
	if r.tuning, err = d.tuning.with(o.Set); err != nil {
		return err
	}
	d.steps, d.places = cmp.Or(o.Steps, d.steps), map[string][]int{}
	sample, err := d.lessons(stream("survey", 0, 0), drillSurvey)
	if err != nil {
		return err
	}
	for episode := 0; len(d.trials) < drillTrials; episode++ {
		trials, err := d.examine(stream("held out", 0, episode))
		if err != nil {
			return err
		}
		for _, t := range trials {
			d.places[t.text], d.trials = append(d.places[t.text], len(d.trials)), append(d.trials, t)
		}
	}
	r.schedule, r.course, r.files = schedule{Player: d.player, Steps: d.steps}, d, checkpointFiles(r.Game, d.phrases(sample))
	r.Studies, r.Settings, r.Lessons, r.EpisodesPerStep, r.Seen = []string{r.Game}, nil, hashOf(sample), d.episodes, strings.Repeat("0", len(d.trials))
	var config object
	err = json.Unmarshal(r.files["config.json"], &config)
	maps.Copy(config, d.shape)
	r.files["config.json"] = indented(config)
	return err
}

func (d drill) at(step int) (string, float64, bool) {
	return d.player, learningRate * min(1, float64(step+1)/warmUp, float64(d.steps-step)/(coolDown*float64(d.steps))), step+1 == d.steps
}

func (d drill) teach(rng *rand.Rand, _ int) ([]*lesson, error) { return d.lessons(rng, d.episodes) }

func (d drill) lessons(rng *rand.Rand, episodes int) (all []*lesson, _ error) {
	for episode := range episodes {
		lessons, err := d.draw(rng)
		if err != nil {
			return nil, err
		}
		for _, l := range lessons {
			l.episode = episode
		}
		all = append(all, lessons...)
	}
	return all, nil
}

// phrases gives the tokens beyond single bytes.
func (d drill) phrases(lessons []*lesson) []string {
	found := map[string]bool{}
	for _, l := range lessons {
		for _, q := range l.questions {
			text := ""
			for _, message := range q.query.Messages {
				text += message.Content
			}
			for _, phrase := range slices.Concat(d.phrase.FindAllString(text, -1), q.query.Options, []string{answerMark + q.query.Lead}) {
				if utf8.RuneCountInString(phrase) > 1 {
					found[phrase] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (d drill) note(marks []byte, lessons []*lesson) {
	for _, l := range lessons {
		for _, place := range d.places[l.Text] {
			marks[place] = '1'
		}
	}
}

func (d drill) score(ctx context.Context, player model.Model, marks string) (s Score, err error) {
	var beliefs, actions []question
	for _, t := range d.trials {
		beliefs, actions = append(beliefs, t.beliefs...), append(actions, t.actions...)
	}
	var queries []model.Query
	for _, q := range slices.Concat(beliefs, actions) {
		queries = append(queries, q.query)
	}
	answers, err := player.Ask(ctx, queries)
	if err != nil {
		return s, err
	}
	var named, likeliest, taken, possible float64
	for i, q := range beliefs {
		named, likeliest = named+q.target[floats.MaxIdx(answers[i].LogProbs)], likeliest+floats.Max(q.target)
	}
	for i, q := range actions {
		chance := stat.Mean(q.target, nil)
		taken += floats.Dot(ask.Policy(answers[len(beliefs)+i], len(q.target)), q.target) - chance
		possible += floats.Max(q.target) - chance
	}
	n := float64(len(beliefs))
	return Score{
		Report: rounded(named / n), Bayes: rounded(likeliest / n), Gain: new(rounded(taken / possible)),
		Overlap: rounded(float64(strings.Count(marks, "1")) / float64(len(marks))), wording: d.wording,
	}, nil
}
