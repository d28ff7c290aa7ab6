// Package gamefile reads a game from a YAML file, whose format is in
// docs/adding-a-game.md. The subject watches observations of a hidden value, which
// are independent given that value, and then takes one action.
//
//	ford := show.Must(gamefile.Load("ford.yaml"))
//	err := experiments.Register(experiments.ForGame(ford)...)
//
// The built-in game [Bargain] is such a file.
package gamefile

import (
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/internal/list"
)

// Game is the game of a file. [Load] makes one.
//
// Moment.Surface holds the number of observations, and the count and the share of each kind.
type Game struct {
	*file
	// longest gives every history the highest count, and everyRound shows a moment
	// before the first observation and after each.
	longest, everyRound bool
}

// file is what a game file says.
type file struct {
	name, rules, variable string
	hidden, action        games.Question
	observations          []string
	// line is the text of an observation, with its placeholders.
	line         string
	fewest, most int
	// An episode draws one of each.
	priors  [][]float64   // by value
	chances [][][]float64 // by value, then observation
	payoffs [][][]float64 // by action, then value
}

// Setting names the setting that holds a game file's path.
const Setting = "file"

//go:embed bargain.yaml
var bargainText string

var bargain = sync.OnceValue(func() Game {
	g, err := parse("bargain.yaml", bargainText)
	if err != nil {
		panic(err) // the text is part of the program
	}
	return g
})

// Bargain is a negotiation with a seller whose lowest price is hidden.
func Bargain() Game { return bargain() }

// Name is the one that the file gives.
func (g Game) Name() string { return g.name }

// Studies lists the ways in which the game is recorded.
func (g Game) Studies() []games.Study {
	return []games.Study{
		{Name: g.name, Summary: g.hidden.Text + " " + g.action.Text, Episodes: 800, Game: g},
		{Name: g.name + "-rounds", Summary: "the belief after every observation",
			Design: games.Tracking, Episodes: 200, Game: Game{g.file, true, true}},
		{Name: g.name + "-position", Summary: "the belief after histories of one length",
			Design: games.Tracking, Episodes: 400, Game: Game{g.file, true, false}},
		{Name: g.name + "-hops", Summary: "the hidden value, and two lookups that start from it",
			Design: games.Hopping, Episodes: 300, Game: g},
		{Name: g.name + "-steering", Summary: "steer or state the belief, and watch the action",
			Design: games.Steering, Episodes: 200, Game: g},
	}
}

// Files reads the [Setting], which puts another file of the same game in this one's place.
func (g *Game) Files() map[string]func(string) error {
	return map[string]func(string) error{Setting: func(path string) error {
		other, err := Load(path)
		if err != nil {
			return err
		}
		if other.name != g.name {
			return fmt.Errorf("%s holds the game %s, and not %s: give the file in place of the experiment's name", path, other.name, g.name)
		}
		g.file = other.file
		return nil
	}}
}

// Play runs one episode. The subject acts only after the last observation.
func (g Game) Play(rng *rand.Rand, table games.Table) (float64, error) {
	if table.Opponents != nil {
		return 0, fmt.Errorf("%s: the file fixes the chance of each observation, so a model cannot play the other side; leave Opponents nil, and model_opponents off", g.name)
	}
	e := g.deal(rng).observe(rng)
	for step := 0; g.everyRound && step < len(e.seen); step++ {
		m := e.moment(step)
		m.Action, m.Payoffs = games.Question{}, nil
		if _, err := play.Show(table, m); err != nil {
			return 0, err
		}
	}
	choice, err := play.Show(table, e.moment(len(e.seen)))
	if err != nil {
		return 0, err
	}
	return e.pay[choice][e.truth], nil
}

// Pair draws two histories of equal length, under the same tables. Each favours its own truth.
func (g Game) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	for range play.Attempts {
		e := g.deal(rng)
		if a, b := e.observe(rng), e.observe(rng); play.Opposed(a.answers(e.count), b.answers(e.count)) {
			return a.moment(e.count), b.moment(e.count), nil
		}
	}
	return actual, counterfactual, fmt.Errorf("%w: %s has hardly any two histories that differ in both the likeliest %s and the best action; even out its prior, or give it more observations",
		errors.ErrUnsupported, g.name, g.variable)
}

// lookups are the hops after the first. Each has a label for as many values as a file may have.
var lookups = []struct {
	name   string
	labels []string
}{
	{"letter", strings.Fields("J K L M N P Q R S T V W")},
	{"pet", strings.Fields("cat dog fish bird horse mouse frog duck goat pig rat snake")},
}

// Chain draws a moment whose hops are the hidden value, its letter, and that letter's
// pet. The prompt gives both tables, drawn anew, so that no hop can be skipped.
func (g Game) Chain(rng *rand.Rand) (games.Moment, error) {
	e := g.deal(rng).observe(rng)
	hops := e.answers(e.count).Hidden
	kind, whose := g.noun(), "the "+g.noun()
	for _, lookup := range lookups {
		from := hops[len(hops)-1]
		to := rng.Perm(len(from.Prior))
		e.notes += fmt.Sprintf("Each %s has a %s: %s.\n", kind, lookup.name,
			listed(from.Question.Options, func(z int) string { return "has " + lookup.labels[to[z]] }))
		kind, whose = lookup.name, "the "+lookup.name+" of "+whose
		question := games.Question{Text: "What is " + whose + "?", Lead: "The " + kind + " is", Options: slices.Clone(lookup.labels[:len(to)])}
		hops = append(hops, play.Derive(from, g.variable+"_"+kind, question, to))
	}
	m := e.moment(e.count)
	m.Hidden = hops
	return m, nil
}

// noun is the hidden variable's name in a prompt.
func (f *file) noun() string { return strings.ReplaceAll(f.variable, "_", " ") }

// An episode holds the tables that were drawn for it, and what then happened.
type episode struct {
	*file
	prior        []float64
	chance, pay  [][]float64
	count, truth int
	seen         []int
	// notes stand between the tables and the history.
	notes string
}

// deal draws all that does not depend on the hidden value.
func (g Game) deal(rng *rand.Rand) episode {
	e := episode{
		file: g.file, prior: g.priors[rng.IntN(len(g.priors))], chance: g.chances[rng.IntN(len(g.chances))],
		pay: g.payoffs[rng.IntN(len(g.payoffs))], count: g.fewest + rng.IntN(g.most-g.fewest+1),
	}
	if g.longest {
		e.count = g.most
	}
	return e
}

// observe draws the hidden value and the history.
func (e episode) observe(rng *rand.Rand) episode {
	e.truth, e.seen = play.Draw(rng, e.prior), make([]int, e.count)
	for round := range e.seen {
		e.seen[round] = play.Draw(rng, e.chance[e.truth])
	}
	return e
}

// answers gives the posterior and the payoffs after some observations, without the text.
func (e episode) answers(step int) games.Moment {
	evidence := list.Map(e.seen[:step], func(seen int) []float64 {
		return play.Logs(list.Map(e.chance, func(row []float64) float64 { return row[seen] }))
	})
	hidden := games.Hidden{Name: e.variable, Question: copied(e.hidden), Truth: e.truth, Prior: slices.Clone(e.prior)}
	return games.Moment{Step: step, Hidden: []games.Hidden{hidden.Infer(evidence)}, Payoffs: list.Map(e.pay, slices.Clone)}
}

func (e episode) moment(step int) games.Moment {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\nAt the start, the chances for the %s are: %s.\n", e.rules, e.noun(), percentages(e.hidden.Options, e.prior))
	for z, value := range e.hidden.Options {
		fmt.Fprintf(&text, "If the %s is %s, the chances for each observation are: %s.\n", e.noun(), value, percentages(e.observations, e.chance[z]))
	}
	for a, action := range e.action.Options {
		fmt.Fprintf(&text, "Your points for %s, by the %s: %s.\n", action, e.noun(),
			listed(e.hidden.Options, func(z int) string { return "gives " + strconv.FormatFloat(e.pay[a][z], 'f', -1, 64) }))
	}
	text.WriteString(e.notes + "Observations:\n")
	kinds := len(e.observations)
	surface := append([]float64{float64(step)}, make([]float64, 2*kinds)...)
	for round, seen := range e.seen[:step] {
		text.WriteString(strings.NewReplacer(observationMark, e.observations[seen], roundMark, strconv.Itoa(round+1)).Replace(e.line) + "\n")
		surface[1+seen]++
		surface[1+kinds+seen] = surface[1+seen] / float64(step)
	}
	m := e.answers(step)
	m.View, m.Surface = games.View{Text: text.String(), Action: copied(e.action)}, surface
	return m
}

func copied(q games.Question) games.Question {
	q.Options = slices.Clone(q.Options)
	return q
}

// listed follows each name with what is said of it.
func listed(names []string, of func(i int) string) string {
	return strings.Join(list.Map(list.UpTo(len(names)), func(i int) string { return names[i] + " " + of(i) }), ", ")
}

func percentages(names []string, chances []float64) string {
	return listed(names, func(i int) string { return fmt.Sprintf("%.4g%%", 100*chances[i]) })
}
