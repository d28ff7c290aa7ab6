// Package recipes says which recordings make up a paper, or all of a game.
package recipes

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
)

// Recipe is several recordings that one command makes.
type Recipe struct {
	Name, Summary string
	Parts         []Part
}

// Part is one recording of a recipe.
type Part struct {
	Folder, Experiment string
	// Random asks for the control with random weights; Text, for a model that
	// reads prompts, which a planted agent does not.
	Random, Text bool

	// episodes, unless 0, replaces the experiment's own number.
	episodes int
	set      map[string]string
	// own names the settings that the caller may give.
	own []string
	// reuses holds the settings that point at the folder of an earlier part.
	reuses map[string]string
}

// Papers lists what each paper's figures need.
var Papers = []Recipe{{
	Name: "broken-links", Summary: `every recording for "Broken links"`,
	Parts: []Part{
		{Folder: "matrix-type", Experiment: "matrix-type"},
		{Folder: "matrix-strategy", Experiment: "matrix-strategy"},
		{Folder: "kuhn", Experiment: "kuhn"},
		{Folder: "chameleon", Experiment: "chameleon"},
		{Folder: "matrix-rounds", Experiment: "matrix-rounds"},
		{Folder: "matrix-position", Experiment: "matrix-position"},
		{Folder: "matrix-hops", Experiment: "matrix-hops"},
		{Folder: "kuhn-hops", Experiment: "kuhn-hops"},
		{Folder: "matrix-steering", Experiment: "matrix-steering"},
		{Folder: "kuhn-steering", Experiment: "kuhn-steering"},
		{Folder: "kuhn-model-opponents", Experiment: "kuhn", set: modelOpponents, Text: true},
		{Folder: "chameleon-model-opponents", Experiment: "chameleon", set: modelOpponents, Text: true},
		untrained("matrix-type", skipStated),
		untrained("matrix-strategy", skipStated),
		untrained("kuhn", skipStated),
		untrained("chameleon", skipStated),
		untrained("matrix-rounds", skipStated),
		untrained("matrix-position", skipStated),
		untrained("matrix-hops", nil),
		untrained("kuhn-hops", nil),
	},
}, {
	Name: "knowing-and-doing", Summary: `every recording for "Knowing and doing"`,
	Parts: []Part{
		{Folder: "hanabi", Experiment: "hanabi"},
		{Folder: "hanabi-reversal", Experiment: "hanabi-reversal"},
		{Folder: "hanabi-transfer", Experiment: "hanabi-transfer", reuses: hanabiProbes},
		{Folder: "hanabi-readouts", Experiment: "hanabi-readouts", reuses: hanabiProbes},
		{Folder: "hanabi-lora", Experiment: "hanabi-lora", reuses: hanabiProbes, Text: true},
		{Folder: "hanabi-crossplay", Experiment: "hanabi-crossplay", reuses: map[string]string{"probes": "hanabi", "tuned": "hanabi-lora"}, own: []string{"partners"}},
		untrained("hanabi", scriptedOnly),
	},
}, {
	Name: "knowing-and-doing-small", Summary: "most of those, at the sizes that are shipped",
	Parts: []Part{
		{Folder: "screen", Experiment: "screen"},
		{Folder: "hanabi", Experiment: "hanabi", episodes: 144, set: map[string]string{"games": "32"}},
		{Folder: "hanabi-random", Experiment: "hanabi", episodes: 144, set: scriptedOnly, Random: true, Text: true},
		{Folder: "hanabi-reversal", Experiment: "hanabi-reversal", episodes: 200},
		{Folder: "hanabi-readouts", Experiment: "hanabi-readouts", episodes: 48, reuses: hanabiProbes},
		{Folder: "hanabi-transfer", Experiment: "hanabi-transfer", episodes: 160, reuses: hanabiProbes, set: map[string]string{"select": "32", "layer_step": "2"}},
	},
}}

var (
	// skipStated spares a control the slowest question, which no verdict uses.
	skipStated     = map[string]string{"skip_stated": "true"}
	modelOpponents = map[string]string{"model_opponents": "true"}
	scriptedOnly   = map[string]string{"games": "0"}
	hanabiProbes   = map[string]string{"probes": "hanabi"}
)

// untrained is an experiment's control with random weights.
func untrained(experiment string, set map[string]string) Part {
	return Part{Folder: experiment + "-random", Experiment: experiment, Random: true, Text: true, set: set}
}

// Find returns a paper's recipe or, for GAME-all, that of every experiment called
// GAME or GAME-something, and their controls. The name of an experiment is never that of a recipe.
func Find(name string) (Recipe, bool) {
	if _, err := experiments.Find(name); err == nil {
		return Recipe{}, false
	}
	if name == "hanabi-all" { // its parts build on each other
		name = "knowing-and-doing"
	}
	if i := slices.IndexFunc(Papers, func(r Recipe) bool { return r.Name == name }); i >= 0 {
		return Papers[i], true
	}
	recipe := Recipe{Name: name}
	var controls []Part
	game, all := strings.CutSuffix(name, "-all")
	for _, entry := range experiments.Catalog() {
		if all && strings.HasPrefix(entry.Name+"-", game+"-") {
			// An experiment that cannot be built says so when its turn comes.
			defaults, _ := entry.New(experiments.Setup{})
			own := slices.Collect(maps.Keys(defaults.Settings))
			recipe.Parts = append(recipe.Parts, Part{Folder: entry.Name, Experiment: entry.Name, own: own})
			// The control is for probes, so only an experiment that stores states has one.
			if len(defaults.Reads) > 0 {
				control := untrained(entry.Name, nil)
				if control.own = own; slices.Contains(own, "skip_stated") {
					control.set = skipStated
				}
				controls = append(controls, control)
			}
		}
	}
	recipe.Parts = append(recipe.Parts, controls...)
	return recipe, recipe.Parts != nil
}

// Check refuses a setting that no part takes.
func (r Recipe) Check(set map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if !slices.ContainsFunc(r.Parts, func(p Part) bool { return slices.Contains(p.own, name) }) {
			return fmt.Errorf("%s is several experiments, and passes --set %s to none of them: check the name, or record them one by one", r.Name, name)
		}
	}
	return nil
}

// Job gives the part's share of the job that names the whole recipe, with those of its settings that it takes.
func (p Part) Job(whole experiments.Job) (experiments.Job, error) {
	j := whole
	j.Experiment, j.Out, j.Set = p.Experiment, filepath.Join(whole.Out, p.Folder), map[string]string{}
	j.Episodes = cmp.Or(j.Episodes, p.episodes)
	maps.Copy(j.Set, p.set)
	for name, value := range whole.Set {
		if slices.Contains(p.own, name) {
			j.Set[name] = value
		}
	}
	for name, folder := range p.reuses {
		// The part is not there if it was skipped, or in a dry run.
		dir := filepath.Join(whole.Out, folder)
		if _, err := os.Stat(dir); err == nil {
			j.Set[name] = dir
		}
	}
	if can, _ := j.Subject.Can(); p.Text && !can.ReadsText {
		return j, fmt.Errorf("%w: a real model is needed", model.ErrRefused)
	}
	if p.Random { // which could never finish reasoning
		j.Subject.Random, j.Think, j.Reason = true, 0, 0
	}
	return j, nil
}
