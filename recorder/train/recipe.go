package train

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A stage is a stretch of training with one set of right answers.
type stage string

const (
	knows      stage = "knows"
	plays      stage = "plays"
	wired      stage = "wired"
	steered    stage = "steered"
	misreports stage = "misreports"
	biased     stage = "biased"
)

var (
	// players gives the stages that each player passes through.
	players = map[string][]stage{
		"knows":      {knows},
		"plays":      {knows, plays},
		"wired":      {knows, plays, wired, steered},
		"misreports": {knows, plays, misreports},
		"biased":     {knows, plays, biased},
	}
	// stageSteps are the default steps. Other numbers are shared out in the same proportions.
	stageSteps = map[stage]int{knows: 500, plays: 2000, wired: 1500, steered: 1000, misreports: 150, biased: 500}
	// earlyScores are steps that are scored besides the checkpoints, as the belief forms in them.
	earlyScores = []int{1, 25, 50, 75, 100, 150}
)

func defaultSteps(player string) (steps int) {
	for _, s := range players[player] {
		steps += stageSteps[s]
	}
	return steps
}

const (
	mostSteps    = 1_000_000
	learningRate = 0.004
	// In each stage the rate rises for warmUp steps, and falls over the last coolDown of it.
	warmUp, coolDown = 20, 0.5
)

// A schedule takes a player through its stages in a number of steps.
type schedule struct {
	Player string `json:"player"`
	Steps  int    `json:"steps"`
	// From is the step at which this schedule was taken up.
	From int `json:"from_step"`
}

// at gives the stage and the learning rate of a step, counted from 0, and whether a
// score is due after it.
func (s schedule) at(step int) (now stage, rate float64, scored bool) {
	var start, end, passed int
	for _, now = range players[s.Player] {
		passed += stageSteps[now]
		if start, end = end, passed*s.Steps/defaultSteps(s.Player); step < end {
			break
		}
	}
	return now, rateAt(step, start, end), step+1 == end || slices.Contains(earlyScores, step+1)
}

// rateAt is the learning rate of a step, in a stage from start to end.
func rateAt(step, start, end int) float64 {
	return learningRate * min(1, float64(step-start+1)/warmUp, float64(end-step)/(coolDown*float64(end-start)))
}

const recipeName = "recipe.json"

// recipe says how a folder's player was trained. Writing it commits a checkpoint.
type recipe struct {
	Game     string            `json:"game"`
	Studies  []string          `json:"studies"`
	Settings map[string]string `json:"settings,omitempty"`
	Seed     uint64            `json:"seed"`
	// Lessons is a hash of sample prompts and their right answers.
	Lessons         string     `json:"lessons_hash"`
	Optimiser       string     `json:"optimiser"`
	LearningRate    float64    `json:"learning_rate"`
	EpisodesPerStep int        `json:"episodes_per_step"`
	Temperature     float64    `json:"action_temperature"`
	Schedules       []schedule `json:"schedules"`
	Curve           []Score    `json:"curve"`
	// Seen has a 1 for each held-out prompt whose history has occurred in training.
	Seen string `json:"held_out_seen"`
}

func (r *recipe) done() int {
	if len(r.Curve) == 0 {
		return 0
	}
	return r.Curve[len(r.Curve)-1].Step
}

// stateName names the file that holds a step's exact weights and optimiser.
func stateName(step int) string { return fmt.Sprintf("resume-%d.pt", step) }

func hashOf(lessons []*lesson) string {
	hash := sha256.New()
	for _, l := range lessons {
		for _, q := range l.questions {
			fmt.Fprintf(hash, "%q %q %q %.3f\n", q.query.Messages, q.query.Lead, q.query.Options, q.target)
		}
		fmt.Fprintf(hash, "%.3f\n", l.Payoffs)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

// resume takes up the run in dir, if there is one, and goes on to the schedule that r has.
func (r *recipe) resume(dir string) error {
	path := filepath.Join(dir, recipeName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var old recipe
	if json.Unmarshal(text, &old) != nil || len(old.Schedules) == 0 || old.done() < 1 {
		return fmt.Errorf("%s is damaged, or is not a player's recipe: choose another folder", path)
	}
	wanted, last := r.Schedules[0], old.Schedules[len(old.Schedules)-1]
	reached := stage(old.Curve[len(old.Curve)-1].Stage)
	switch {
	case old.Game != r.Game || old.Seed != r.Seed:
		return fmt.Errorf("%s holds a player of %s with seed %d: give those to resume, or choose another folder", dir, old.Game, old.Seed)
	case old.Lessons != r.Lessons || len(old.Seen) != len(r.Seen):
		return fmt.Errorf("%s was trained on other prompts or payoffs: restore the game and the settings in %s to resume, or choose another folder", dir, recipeName)
	case wanted.Player == last.Player && wanted.Steps == last.Steps:
	case !slices.Contains(players[wanted.Player], reached):
		return fmt.Errorf("%s has reached the stage %q, which %q does not pass through: choose another folder", dir, reached, wanted.Player)
	case wanted.Steps <= old.done():
		return fmt.Errorf("%s has had %d of the %d steps of %q: give more steps than it has had, or choose another folder", dir, old.done(), last.Steps, last.Player)
	default:
		wanted.From = old.done()
		old.Schedules = append(old.Schedules, wanted)
	}
	*r = old
	return nil
}
