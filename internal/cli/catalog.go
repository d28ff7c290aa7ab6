package cli

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/recorder/experiments"
)

// catalog lists the experiments that record knows.
func catalog() []experiments.Entry {
	return slices.Concat(append([][]experiments.Entry{experiments.Catalog()}, moreExperiments...)...)
}

// moreExperiments holds the experiments of the other papers; each paper's file adds its own.
var moreExperiments [][]experiments.Entry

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
}}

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
	for _, e := range catalog() {
		fmt.Fprintf(&text, "  %-18s %s\n", e.Name, e.Summary)
	}
	text.WriteString("\nWhole papers, each part in a folder of its own under --out:\n")
	for _, p := range papers {
		fmt.Fprintf(&text, "  %-18s %s\n", p.name, p.summary)
	}
	return strings.TrimRight(text.String(), "\n")
}
