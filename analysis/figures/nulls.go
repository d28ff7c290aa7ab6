package figures

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// untrained finds, among the inputs, an untrained network in the same experiment
// as rec, of the same shape if there is one. Without one it gives a doubt that says
// how to record it. A planted agent has no weights, so it gets neither.
func (b *builder) untrained(rec *data.Recording) (control *data.Recording, doubt string) {
	m := rec.Manifest
	if m.Kind() != schema.LanguageModel && m.Kind() != schema.Trained {
		return nil, ""
	}
	for _, source := range b.sources {
		other := source.manifest
		if other.Kind() != schema.Untrained || other.Model.Player != m.Model.Player || len(other.Reads) < min(1, len(m.Reads)) || !sameExperiment(m, other) {
			continue
		}
		if control == nil || strings.HasPrefix(other.Model.Name, m.Model.Name+" ") {
			opened, err := source.open()
			if b.ok(err) {
				control = opened
			}
		}
	}
	if control != nil {
		// Without states, the probes were trained as the recordings were made, under equal settings.
		if theirs, ours := episodeCount(control), episodeCount(rec); theirs < ours && len(m.Reads) > 0 {
			b.warn("%s has %d episodes to the %d of %s, so its probe has less to learn from, which flatters the model", control.Name, theirs, ours, rec.Name)
		}
		return control, ""
	}
	return nil, "a probe on an untrained network may do as well, and there is none to compare with; " + untrainedRemedy(m)
}

// sameExperiment compares all that decides what a subject is shown.
func sameExperiment(a, b data.Manifest) bool {
	shown := func(m data.Manifest) map[string]any {
		settings := maps.Clone(m.Settings)
		maps.DeleteFunc(settings, func(name string, _ any) bool {
			return name == "skip_stated" || name == "stated_tokens" || name == "think" || name == "moment_hash"
		})
		return settings
	}
	return a.Experiment == b.Experiment && reflect.DeepEqual(shown(a), shown(b))
}

// setFlag matches a --set flag in a recording's command, which is quoted for a shell.
var setFlag = regexp.MustCompile(` --set (?:'[^']*'|\\'|[^ '])+`)

func untrainedRemedy(m data.Manifest) string {
	if m.Source == data.SourceImported {
		return "import the same rows with such a network's states, the same --experiment, and --untrained"
	}
	start, _, ok := strings.Cut(m.Command, " --model ")
	if !ok {
		start = "beliefscope record " + m.Experiment
	}
	// Only the native back end draws random weights, so a model that needs another is stood in for.
	model := "HuggingFaceTB/SmolLM2-135M-Instruct"
	if m.Model.Backend == "native" {
		model = "MODEL"
		if plainName.MatchString(m.Model.Name) {
			model = m.Model.Name
		}
	}
	// A control is only probed, so it need write no text.
	sets := slices.DeleteFunc(setFlag.FindAllString(m.Command, -1), func(flag string) bool {
		return strings.HasPrefix(flag, " --set skip_stated=") || strings.HasPrefix(flag, " --set stated_tokens=")
	})
	if _, asked := m.Settings["skip_stated"]; asked {
		sets = slices.Insert(sets, 0, " --set skip_stated=true")
	}
	return fmt.Sprintf("record one with: %s --model %s --random-weights --episodes %d --seed %d%s %s%s-random",
		start, model, m.Episodes, m.Seed, strings.Join(sets, ""), defaultOut, m.Experiment)
}

// plainName matches a hub name, which needs no quoting.
var plainName = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

// untrainedBelief reads, from the untrained network that goes with s, the variable
// that a probe read from s.
func (b *builder) untrainedBelief(s subject, internal belief.Belief) (held belief.Belief, ok bool, doubt string) {
	control, doubt := b.untrained(s.Recording)
	if control == nil {
		return held, false, doubt
	}
	v, err := belief.About(control, internal.Variable().Name())
	if err == nil {
		held, err = v.Internal(b.probing(control)...)
	}
	return held, b.ok(err), ""
}

// unlikeUntrained is the doubt about a claim on a probe's belief that an untrained
// network, measured in the same way, might earn too. A claim that fails needs no null.
func (b *builder) unlikeUntrained(s subject, held belief.Belief, ours stats.Estimate, expected Range, measure func(belief.Belief) stats.Estimate) string {
	if !isInternal(held) || !expected.holds(ours) {
		return ""
	}
	null, ok, doubt := b.untrainedBelief(s, held)
	if ok && expected.holds(measure(null)) {
		return "a probe on an untrained network would agree too"
	}
	return doubt
}

// beatsUntrained is the doubt about a probe's belief that is no more accurate than
// one read from an untrained network.
func (b *builder) beatsUntrained(s subject, held belief.Belief) string {
	if !isInternal(held) {
		return ""
	}
	null, ok, doubt := b.untrainedBelief(s, held)
	if ok && !Above(0).holds(b.value(b.possible(held).Hits().Lead(b.possible(null).Hits()))) {
		return "the probe does not clearly beat one on an untrained network, so it may be reading the history, and no conclusion drawn from it"
	}
	return doubt
}

// beatsBlind is the doubt about a belief that is no more accurate than a guess made
// without the observations. A probe is scored where it cannot recall by rote.
func (b *builder) beatsBlind(held belief.Belief) string {
	doubt := "the " + held.Name() + " belief is not clearly more accurate than a guess that ignores the observations"
	if isInternal(held) {
		all := len(held.Hits().Values)
		held = b.onNewStates(held)
		if doubt = tooFewNewStates(held); doubt != "" {
			return doubt
		}
		if doubt = "the probe is not clearly more accurate than a guess that ignores the observations"; len(held.Hits().Values) < all {
			doubt += ", on the states that it cannot have learnt by rote"
		}
	}
	blind, err := held.Blind()
	if !b.ok(err) {
		return doubt
	}
	lead, err := b.possible(held).Credits().Lead(blind.Credits())
	return unless(err == nil && Above(0.02).holds(lead), doubt)
}

func tooFewNewStates(fresh belief.Belief) string {
	episodes := map[int]bool{}
	for _, episode := range fresh.Hits().Episodes {
		episodes[episode] = true
	}
	return unless(len(episodes) >= fewestEpisodes, fmt.Sprintf(
		"fewer than %d episodes have a state that no other has, so the probe may have learnt its answers by rote; record more episodes, or a game with more histories", fewestEpisodes))
}

// fewestEpisodes is the smallest group that gets a point or a verdict of its own.
const fewestEpisodes = 10

func isInternal(held belief.Belief) bool { return held.Name() == "internal" }

// possible and onNewStates are those of package belief. After an error, which fails
// the figure, they give the belief as it was.
func (b *builder) possible(held belief.Belief) belief.Belief { return b.derive(held, held.Possible) }

func (b *builder) onNewStates(held belief.Belief) belief.Belief {
	return b.derive(held, held.OnNewStates)
}

func (b *builder) derive(held belief.Belief, derive func() (belief.Belief, error)) belief.Belief {
	if derived, err := derive(); b.ok(err) {
		return derived
	}
	return held
}

// matched gives the perfect Bayesian who is read as badly as held is.
func (b *builder) matched(held belief.Belief) (belief.Belief, bool) {
	null, err := held.Matched()
	b.pass(null.Warnings())
	return null, b.ok(err)
}

// doubtOfNull is the doubt about any claim on a subject that is itself a null.
func doubtOfNull(rec *data.Recording, doubts []string) string {
	return cmp.Or(unless(!isUntrained(rec), "an untrained network is a control, and bears on no finding"), cmp.Or(doubts...))
}
