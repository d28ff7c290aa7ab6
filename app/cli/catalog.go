package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/recorder/experiments"
)

// paper is everything to record for one paper's figures.
type paper struct {
	name, summary string
	parts         []part
}

// part is one recording of a paper.
type part struct {
	folder, experiment string
	set                []string
	// random asks for the control with random weights; text, for a model that
	// reads prompts, which a planted agent does not.
	random, text bool
	// own names a setting that the caller may give for this part alone.
	own string
	// reuses lists settings, as NAME=FOLDER, that point at an earlier part.
	reuses []string
}

var papers = []paper{{
	name: "broken-links", summary: `every recording for "Broken links"`,
	parts: []part{
		{folder: "matrix-type", experiment: "matrix-type"},
		{folder: "matrix-strategy", experiment: "matrix-strategy"},
		{folder: "kuhn", experiment: "kuhn"},
		{folder: "chameleon", experiment: "chameleon"},
		{folder: "matrix-rounds", experiment: "matrix-rounds"},
		{folder: "matrix-position", experiment: "matrix-position"},
		{folder: "matrix-hops", experiment: "matrix-hops"},
		{folder: "kuhn-hops", experiment: "kuhn-hops"},
		{folder: "matrix-steering", experiment: "matrix-steering"},
		{folder: "kuhn-steering", experiment: "kuhn-steering"},
		{folder: "kuhn-model-opponents", experiment: "kuhn", set: []string{"model_opponents=true"}, text: true},
		{folder: "chameleon-model-opponents", experiment: "chameleon", set: []string{"model_opponents=true"}, text: true},
		{folder: "matrix-type-random", experiment: "matrix-type", set: []string{"skip_stated=true"}, random: true, text: true},
	},
}, {
	name: "knowing-and-doing", summary: `every recording for "Knowing and doing"`,
	parts: []part{
		{folder: "hanabi", experiment: "hanabi"},
		{folder: "hanabi-reversal", experiment: "hanabi-reversal"},
		{folder: "hanabi-transfer", experiment: "hanabi-transfer"},
		{folder: "hanabi-readouts", experiment: "hanabi-readouts"},
		{folder: "hanabi-lora", experiment: "hanabi-lora", reuses: []string{"probes=hanabi"}, text: true},
		{folder: "hanabi-crossplay", experiment: "hanabi-crossplay", reuses: []string{"probes=hanabi", "tuned=hanabi-lora"}, own: "partners"},
	},
}}

// takes reports whether the part is the one that a --set flag is meant for.
func (p part) takes(pair string) bool {
	return p.own != "" && strings.HasPrefix(pair, p.own+"=")
}

func (p part) settings(c recordCall) []string {
	set := slices.Clone(p.set)
	for _, pair := range c.set {
		if p.takes(pair) {
			set = append(set, pair)
		}
	}
	for _, pair := range p.reuses {
		name, folder, _ := strings.Cut(pair, "=")
		// The part is not there if it was skipped, or in a dry run.
		dir := filepath.Join(c.options.Out, folder)
		if _, err := os.Stat(dir); err == nil {
			set = append(set, name+"="+dir)
		}
	}
	return set
}

// skip says why the part cannot be recorded by this call, if it cannot.
func (p part) skip(c recordCall) string {
	switch {
	case p.text && (isPlanted(c.model) || c.name == "planted"):
		return "it needs a real model"
	case p.random && c.name == "transformers":
		return "random weights need --backend native"
	}
	return ""
}

func describeCatalog() string {
	var text strings.Builder
	text.WriteString("Experiments:\n")
	for _, e := range experiments.Catalog() {
		fmt.Fprintf(&text, "  %-18s %s\n", e.Name, e.Summary)
	}
	text.WriteString("\nWhole papers, each part in a folder of its own under --out:\n")
	for _, p := range papers {
		fmt.Fprintf(&text, "  %-18s %s\n", p.name, p.summary)
	}
	return strings.TrimRight(text.String(), "\n")
}
