package gamefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/internal/list"
	"beliefscope/internal/suggest"
	"beliefscope/internal/textfile"
)

// The limits of a file. Those of text count characters.
const (
	mostNames, mostTables, mostObservations = 12, 50, 100
	longestName, longestLine, longestRules  = 40, 300, 5000
	largestNumber                           = 1e6
)

// These are replaced in an observation's text. Nothing in a file is run as a template.
const observationMark, roundMark = "{{.Observation}}", "{{.Round}}"

var (
	spacedMark = regexp.MustCompile(`\{\{ *(\.\w+) *\}\}`)
	gameName   = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)
	columnName = regexp.MustCompile(`^[a-z0-9][a-z0-9_]*$`)
	// otherColumns are those that a recording has beside the hidden variable's.
	otherColumns = strings.Fields(`id episode step seen said surface options first_option action action_probs action_mass action_values
		action_payoffs best_action best_position regret payoff condition direction dose norm layer position readout_layer
		remedy extra_tokens action_reasoning`)
)

// Load reads a game from a file of at most 1 MiB.
func Load(path string) (Game, error) {
	text, err := textfile.Load(path, 1<<20)
	if err != nil {
		return Game{}, err
	}
	return parse(path, text)
}

func parse(path, text string) (Game, error) {
	// Nodes keep each name as it was written, and leave aliases unexpanded.
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return Game{}, fmt.Errorf("%s is empty: start from the example in docs/adding-a-game.md", path)
	}
	if err = cmp.Or(err, decoder.Decode(&second)); err != nil && !errors.Is(err, io.EOF) {
		return Game{}, fmt.Errorf("%s: %w: indent with spaces, close each bracket, and put text that holds a colon or a brace in quotation marks", path, err)
	}
	r := reader{path: path}
	if err == nil && second.Content[0].ShortTag() != "!!null" {
		r.fail(node{&second, "the file"}, "has a second document: keep one game to a file")
	}
	if g := r.game(node{document.Content[0], "the file"}); r.err == nil {
		return g, nil
	}
	return Game{}, r.err
}

// A node is a part of the file, with what messages call it.
type node struct {
	*yaml.Node
	name string
}

func (n node) child(i int, name string) node {
	if n.name != "the file" {
		name = n.name + "." + name
	}
	return node{cmp.Or(n.Content[i].Alias, n.Content[i]), name}
}

// A reader keeps the first fault. After one, its methods give values of the right shape.
type reader struct {
	path string
	err  error
}

func (r *reader) fail(at node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s %s", r.path, at.Line, at.name, fmt.Sprintf(format, args...))
	}
}

func (r *reader) game(root node) Game {
	top := r.fields(root, "name", "rules", "hidden", "observations", "action")
	hidden := r.fields(top[2], "name", "question", "lead", "prior")
	observations := r.fields(top[3], "count", "text", "chances")
	action := r.fields(top[4], "question", "lead", "payoffs")
	priors, chances, payoffs := r.tables(hidden[3]), r.tables(observations[2]), r.tables(action[2])

	f := &file{name: r.text(top[0], longestName), rules: r.text(top[1], longestRules), variable: r.text(hidden[0], longestName), line: r.line(observations[1])}
	if !gameName.MatchString(f.name) {
		r.fail(top[0], "is %q, and must name folders: use lower-case letters, digits and hyphens", f.name)
	}
	if !columnName.MatchString(f.variable) {
		r.fail(hidden[0], "is %q, and must name a column: use lower-case letters, digits and underscores", f.variable)
	} else if slices.Contains(otherColumns, f.variable) {
		r.fail(hidden[0], "is %q, which a recording uses for another column: choose another, such as true_%[1]s", f.variable)
	}
	f.fewest, f.most = r.count(observations[0])
	values, actions := r.names(priors[0]), r.names(payoffs[0])
	f.hidden = games.Question{Text: r.text(hidden[1], longestLine), Lead: r.text(hidden[2], longestLine), Options: values}
	f.action = games.Question{Text: r.text(action[0], longestLine), Lead: r.text(action[1], longestLine), Options: actions}
	f.priors = list.Map(priors, func(prior node) []float64 { return r.chances(prior, values) })
	if r.err != nil {
		return Game{}
	}
	f.observations = r.names(r.fields(chances[0], values...)[0])
	for _, table := range chances {
		f.chances = append(f.chances, list.Map(r.fields(table, values...), func(row node) []float64 { return r.chances(row, f.observations) }))
	}
	f.payoffs = list.Map(payoffs, func(table node) [][]float64 { return r.payoffs(table, actions, values) })
	g := Game{file: f}
	if r.err == nil {
		r.checkMatters(g, action[2])
	}
	return g
}

// checkMatters refuses a game whose observations are too weak to change the best action.
func (r *reader) checkMatters(g Game, payoffs node) {
	rng, best := rand.New(rand.NewPCG(0, 0)), 0
	for range play.Attempts / 10 {
		e := g.deal(rng)
		if best = e.observe(rng).answers(e.count).Best(); best != e.observe(rng).answers(e.count).Best() {
			return
		}
	}
	r.fail(payoffs, "leave one action, such as %q, always best, whatever is observed: bring the payoffs closer, make the chances differ more between values, or raise the count", g.action.Options[best])
}

// names gives the keys of a mapping, which has at least two.
func (r *reader) names(n node) []string {
	names := r.keys(n)
	if len(names) < 2 {
		r.fail(n, "has fewer than two names: give from 2 to %d", mostNames)
	}
	return names
}

func (r *reader) keys(n node) (keys []string) {
	if n.Kind != yaml.MappingNode {
		r.fail(n, "must hold names with their values: write {name: value, name: value}, or indent a line for each")
	} else if len(n.Content) > 2*mostNames {
		r.fail(n, "has %d names, and the limit is %d: merge some", len(n.Content)/2, mostNames)
	}
	for i := 0; r.err == nil && i < len(n.Content); i += 2 {
		at := node{n.child(i, "").Node, "a name in " + n.name}
		key := strings.Join(strings.Fields(r.text(at, longestName)), " ")
		if slices.ContainsFunc(keys, func(earlier string) bool { return strings.EqualFold(earlier, key) }) {
			r.fail(node{at.Node, n.name}, "has %q twice: keep one, or rename the other (and write decimals with a point)", key)
		}
		keys = append(keys, key)
	}
	return keys
}

// fields gives the values of a mapping that has just the wanted keys, in their order.
func (r *reader) fields(n node, wanted ...string) []node {
	fields, keys := slices.Repeat([]node{{Node: new(yaml.Node)}}, len(wanted)), r.keys(n)
	for i, key := range keys {
		if at := slices.Index(wanted, key); at >= 0 {
			fields[at] = n.child(2*i+1, key)
		} else {
			r.fail(node{n.Content[2*i], n.name}, "has the unknown key %q: %s", key, suggest.Among(key, wanted))
		}
	}
	for _, key := range wanted {
		if !slices.Contains(keys, key) {
			r.fail(n, "lacks %q: add it, as each of %s is needed", key, strings.Join(wanted, ", "))
		}
	}
	return fields
}

// tables gives the items of a list, or else n alone.
func (r *reader) tables(n node) []node {
	if n.Kind == yaml.SequenceNode {
		if count := len(n.Content); count >= 1 && count <= mostTables {
			return list.Map(list.UpTo(count), func(i int) node { return n.child(i, strconv.Itoa(i+1)) })
		}
		r.fail(n, "is a list of %d: give from 1 to %d", len(n.Content), mostTables)
	}
	return []node{n}
}

func (r *reader) text(n node, longest int) string {
	text := strings.TrimSpace(n.Value)
	if n.Kind != yaml.ScalarNode || text == "" {
		r.fail(n, "must be text: write some, in quotation marks if it starts with a brace, a bracket or #")
	} else if length := utf8.RuneCountInString(text); length > longest {
		r.fail(n, "has %d characters, and the limit is %d: shorten it", length, longest)
	}
	return text
}

// line reads the text of an observation.
func (r *reader) line(n node) string {
	line := spacedMark.ReplaceAllString(r.text(n, longestLine), "{{$1}}")
	if !strings.Contains(line, observationMark) || strings.Count(line, "{{") != strings.Count(line, observationMark)+strings.Count(line, roundMark) {
		r.fail(n, "is %q: write it with %s, and with nothing else in double braces but %s", line, observationMark, roundMark)
	}
	return line
}

func (r *reader) number(n node) float64 {
	above, below, fraction := strings.Cut(n.Value, "/")
	if !fraction {
		below = "1"
	}
	x, errAbove := strconv.ParseFloat(strings.TrimSpace(above), 64)
	y, errBelow := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if errAbove != nil || errBelow != nil || !(math.Abs(x/y) <= largestNumber) {
		r.fail(n, "is %.40q: write a number such as 2, -0.25 or 1/3, of at most a million", n.Value)
	}
	return x / y
}

func (r *reader) count(n node) (fewest, most int) {
	ends := list.Map(r.tables(n), r.number)
	low, high := ends[0], ends[len(ends)-1]
	if len(ends) > 2 || low != math.Trunc(low) || high != math.Trunc(high) || low < 0 || high < max(low, 1) || high > mostObservations {
		r.fail(n, "is %v: give a whole number from 1 to %d, or the fewest and the most, as in [4, 10]", ends, mostObservations)
	}
	return int(low), int(high)
}

func (r *reader) chances(n node, names []string) []float64 {
	chances := list.Map(r.fields(n, names...), r.number)
	if r.err != nil {
		return nil
	}
	if floats.Min(chances) < 0 {
		r.fail(n, "has a negative chance: give each from 0 to 1")
	} else if sum := floats.Sum(chances); math.Abs(sum-1) > 1e-6 {
		r.fail(n, "has chances that sum to %.7g: make them sum to 1 (a third can be written 1/3)", sum)
	}
	return play.Normalised(chances)
}

func (r *reader) payoffs(n node, actions, values []string) [][]float64 {
	rows := r.fields(n, actions...)
	table := list.Map(rows, func(row node) []float64 { return list.Map(r.fields(row, values...), r.number) })
	for a, own := range table {
		beats := func(other []float64) bool { return floats.Max(floats.SubTo(make([]float64, len(own)), other, own)) > 0 }
		if !slices.ContainsFunc(table, beats) {
			r.fail(rows[a], "is always best, so no belief matters: let another action pay more under one of %s", strings.Join(values, ", "))
		}
	}
	return table
}
