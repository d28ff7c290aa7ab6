package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/recorder/experiments"
)

// surveyed episodes decide the vocabulary and the temperature.
const surveyed = 3000

// studyCourse teaches any game from the posteriors and payoffs of its studies.
type studyCourse struct {
	schedule
	teacher teacher
}

func (c studyCourse) teach(rng *rand.Rand, step int) ([]*lesson, error) {
	now, _, _ := c.at(step)
	return c.teacher.lessons(rng, episodesPerStep, now)
}

// planStudies gives r its schedule, course and files, and the rest of its recipe.
func (r *run) planStudies() (err error) {
	o, player := r.options, cmp.Or(r.options.Player, string(plays))
	stages, known := players[player]
	if !known {
		return fmt.Errorf("%w the player %q: choose from %s", ErrOption, player, strings.Join(slices.Sorted(maps.Keys(players)), ", "))
	}
	c := studyCourse{schedule: schedule{Player: player, Steps: cmp.Or(o.Steps, defaultSteps(player))}}
	if c.teacher.studies, err = studiesOf(r.Game, o.Set); err != nil {
		return err
	}
	fmt.Fprintf(o.Progress, "Playing %d episodes of %s to choose a vocabulary.\n", surveyed, r.Game)
	sample, err := c.teacher.lessons(stream("survey", 0, 0), surveyed, knows)
	if err != nil {
		return err
	}
	if c.teacher.calibrate(sample); c.teacher.temperature == 0 && slices.Contains(stages, plays) {
		return fmt.Errorf("%w %q on %s, where no action pays more than another: give its moments Payoffs, or use --player knows", ErrOption, player, r.Game)
	}
	if r.heldOut, err = newHeldOut(c.teacher.studies); err != nil {
		return err
	}
	r.schedule, r.course, r.files = c.schedule, c, checkpointFiles(r.Game, phrases(sample))
	// A wording from a file goes with the player, which can read no other.
	if wording, absent := os.ReadFile(o.Set[schema.WordingSetting]); absent == nil {
		r.files[schema.PlayerWording] = wording
	}
	r.Lessons, r.EpisodesPerStep, r.Temperature = hashOf(sample), episodesPerStep, c.teacher.temperature
	for _, study := range c.teacher.studies {
		r.Studies = append(r.Studies, study.Name)
	}
	return nil
}

// studiesOf gives the studies that the game allows with these settings.
func studiesOf(game string, set map[string]string) (studies []games.Study, err error) {
	known := slices.Collect(maps.Keys(drills))
	for _, entry := range experiments.Catalog() {
		study := entry.Study
		if study.Game == nil {
			continue
		}
		if known = append(known, study.Game.Name()); study.Game.Name() != game {
			continue
		}
		if wide, ok := study.Game.(games.Widener); ok {
			study.Game = wide.Widen()
		}
		settings := struct{ games.Game }{study.Game}
		if _, err := (experiments.Setup{Set: set}).Apply(&settings); err != nil {
			return nil, err
		}
		study.Game = settings.Game
		if _, err := draw(stream("survey", 0, 0), study); !errors.Is(err, errors.ErrUnsupported) {
			studies = append(studies, study)
		}
	}
	if studies == nil {
		slices.Sort(known)
		return nil, fmt.Errorf("%w on %q: choose a game from %s", ErrOption, game, strings.Join(slices.Compact(known), ", "))
	}
	return studies, nil
}
