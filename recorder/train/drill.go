package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"unicode/utf8"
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
}

// drills are by game.
var drills = map[string]drill{"hanabi": hanabiDrill, "normal-form": tableDrill}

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
	d.steps, r.heldOut = cmp.Or(o.Steps, d.steps), &heldOut{places: map[string][]int{}}
	sample, err := d.lessons(stream("survey", 0, 0), drillSurvey)
	if err != nil {
		return err
	}
	for episode := 0; len(r.heldOut.trials) < drillTrials; episode++ {
		trials, err := d.examine(stream("held out", 0, episode))
		if err != nil {
			return err
		}
		for _, t := range trials {
			r.heldOut.add(t)
		}
	}
	r.schedule, r.course, r.files = schedule{Player: d.player, Steps: d.steps}, d, checkpointFiles(r.Game, d.phrases(sample))
	r.Studies, r.Settings, r.Lessons, r.EpisodesPerStep = []string{r.Game}, nil, hashOf(sample), d.episodes
	var config object
	err = json.Unmarshal(r.files["config.json"], &config)
	maps.Copy(config, d.shape)
	r.files["config.json"] = indented(config)
	return err
}

func (d drill) at(step int) (stage, float64, bool) {
	return stage(d.player), rateAt(step, 0, d.steps), step+1 == d.steps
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
