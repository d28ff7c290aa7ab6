// Package recipes says which recordings make up a paper, or all of a game.
package recipes

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/recorder/experiments"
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

	set []string
	// own names the settings that the caller may give.
	own []string
	// reuses lists settings, as NAME=FOLDER, that point at an earlier part.
	reuses []string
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
		{Folder: "kuhn-model-opponents", Experiment: "kuhn", set: []string{"model_opponents=true"}, Text: true},
		{Folder: "chameleon-model-opponents", Experiment: "chameleon", set: []string{"model_opponents=true"}, Text: true},
		untrained("matrix-type", skipStated),
		untrained("matrix-strategy", skipStated),
		untrained("kuhn", skipStated),
		untrained("chameleon", skipStated),
		untrained("matrix-rounds", skipStated),
		untrained("matrix-position", skipStated),
		untrained("matrix-hops"),
		untrained("kuhn-hops"),
	},
}, {
	Name: "knowing-and-doing", Summary: `every recording for "Knowing and doing"`,
	Parts: []Part{
		{Folder: "hanabi", Experiment: "hanabi"},
		{Folder: "hanabi-reversal", Experiment: "hanabi-reversal"},
		{Folder: "hanabi-transfer", Experiment: "hanabi-transfer", reuses: []string{"probes=hanabi"}},
		{Folder: "hanabi-readouts", Experiment: "hanabi-readouts", reuses: []string{"probes=hanabi"}},
		{Folder: "hanabi-lora", Experiment: "hanabi-lora", reuses: []string{"probes=hanabi"}, Text: true},
		{Folder: "hanabi-crossplay", Experiment: "hanabi-crossplay", reuses: []string{"probes=hanabi", "tuned=hanabi-lora"}, own: []string{"partners"}},
		untrained("hanabi"),
	},
}}

// skipStated spares a control the slowest question, which no verdict uses.
const skipStated = "skip_stated=true"

// untrained is an experiment's control with random weights.
func untrained(experiment string, set ...string) Part {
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
				control := untrained(entry.Name)
				if control.own = own; control.takes(skipStated) {
					control.set = []string{skipStated}
				}
				controls = append(controls, control)
			}
		}
	}
	recipe.Parts = append(recipe.Parts, controls...)
	return recipe, recipe.Parts != nil
}

// Check refuses a NAME=VALUE that no part takes.
func (r Recipe) Check(set []string) error {
	for _, pair := range set {
		if !slices.ContainsFunc(r.Parts, func(p Part) bool { return p.takes(pair) }) {
			return fmt.Errorf("%s is several experiments, and passes --set %s to none of them: check the name, or record them one by one", r.Name, pair)
		}
	}
	return nil
}

func (p Part) takes(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.Contains(p.own, name)
}

// Settings gives the part's NAME=VALUE pairs, with those of the caller's that it
// takes. The recipe's parts are in the folder out.
func (p Part) Settings(given []string, out string) []string {
	set := slices.Clone(p.set)
	for _, pair := range given {
		if p.takes(pair) {
			set = append(set, pair)
		}
	}
	for _, pair := range p.reuses {
		name, folder, _ := strings.Cut(pair, "=")
		// The part is not there if it was skipped, or in a dry run.
		dir := filepath.Join(out, folder)
		if _, err := os.Stat(dir); err == nil {
			set = append(set, name+"="+dir)
		}
	}
	return set
}
