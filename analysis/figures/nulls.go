package figures

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/internal/design"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/home"
)

// untrained finds, among the inputs, an untrained network of the subject's shape in
// the same experiment. Without one, its Recording is nil and a doubt says how to
// record it. A planted agent has no weights, so it gets neither.
func (s subject) untrained() (control subject, doubt verdict.Doubt) {
	m := s.Manifest
	if m.Kind() != schema.LanguageModel && m.Kind() != schema.Trained {
		return control, doubt
	}
	for _, source := range s.sources {
		other := source.manifest
		if other.Kind() == schema.Untrained && sameShape(m, other) && sameExperiment(m, other) &&
			(control.Recording == nil || strings.HasPrefix(other.Model.Name, m.Model.Name+" ") && (other.Seed == m.Seed || control.Manifest.Seed != m.Seed)) {
			if rec, err := source.open(); s.ok(err) {
				control = subject{rec, s.evaluation, s.game, rec.Label()}
			}
		}
	}
	return control, verdict.Unrecorded.Doubt("there is no untrained network of the same shape to compare with", "random features may do as well").
		Mend(s.untrainedRemedy()).If(control.Recording == nil)
}

func sameShape(m, control data.Manifest) bool {
	ours, theirs := m.Model, control.Model
	if ours.Player != theirs.Player || ours.Blocks != theirs.Blocks && min(ours.Blocks, theirs.Blocks) > 0 {
		return false
	}
	return len(m.Reads) == 0 || len(control.Reads) > 0 && m.Reads[0].Width == control.Reads[0].Width
}

// spares holds the settings that only add answers, each with any value that leaves those out. A control is only probed.
var spares = map[string]string{"skip_stated": "true", "stated_tokens": "", "games": "0"}

// sameExperiment compares all that decides what a subject is shown.
func sameExperiment(a, b data.Manifest) bool {
	shown := func(m data.Manifest) map[string]any {
		settings := maps.Clone(m.Settings)
		maps.DeleteFunc(settings, func(name string, _ any) bool {
			_, spared := spares[name]
			return spared || name == "think" || name == schema.ReasonSetting || name == "moment_hash"
		})
		return settings
	}
	return a.Experiment == b.Experiment && reflect.DeepEqual(shown(a), shown(b))
}

// setFlag matches a --set flag in a recording's command, which is quoted for a shell.
var setFlag = regexp.MustCompile(` --set (?:'[^']*'|"'"|\\'|[^ '])+`)

// pathOf locates a file of the recording, for a command. Outside a lab, that is typed in the current folder.
func (s subject) pathOf(file string) string {
	address := s.Address()
	path := filepath.Join(address[:strings.LastIndex(address, "#")], file)
	here, _ := os.Getwd() // without it, Rel fails
	if relative, err := filepath.Rel(here, path); err == nil && os.Getenv(home.LabVariable) == "" {
		return relative
	}
	return path
}

func (s subject) untrainedRemedy() string {
	m := s.Manifest
	if m.Source == data.SourceImported {
		return "import the same rows with such a network's states, as wide and at the same layers, with the same --experiment and --untrained"
	}
	start, _, ok := strings.Cut(m.Command, " --model ")
	if !ok {
		start = "beliefscope record " + m.Experiment
	}
	flags := setFlag.FindAllString(m.Command, -1)
	for name, value := range spares {
		flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, " --set "+name+"=") })
		if _, has := m.Settings[name]; has && value != "" {
			flags = slices.Insert(flags, 0, " --set "+name+"="+value)
		}
	}
	for role, kept := range m.Inputs { // the command is not run in the recording's folder
		if i := slices.Index(flags, " --set "+role+"="+kept); i >= 0 {
			flags[i] = " --set " + shellescape.Quote(role+"="+s.pathOf(kept))
		}
	}
	// A language model is asked in sentences unless its command says otherwise.
	if design.Wording(m) == games.Terse && !strings.Contains(m.Command, "wording=") {
		flags = append(flags, " --set wording=terse")
	}
	if m.Model.Backend != "native" { // which alone draws random weights
		flags = append(flags, " --backend native")
	}
	return fmt.Sprintf("record one with: %s --model %s --random-weights --episodes %d --seed %d%s %s",
		start, shellescape.Quote(m.Model.Name), m.Episodes, m.Seed, strings.Join(flags, ""), s.inputs.outFlag(m.Experiment+"-random"))
}

// A match is one variable, read from a subject and from its untrained network in the
// same way: at the layers that both have, and from equally many episodes.
type match struct {
	own, null belief.Belief
	found     bool
	// doubt says why there is none. A planted agent, or a belief that no probe read, needs none.
	doubt verdict.Doubt
	// remedy, if the subject had to be cut down to the control, says how to avoid that.
	remedy string
}

func (s subject) match(held belief.Belief) (m match) {
	if !held.Probed() {
		return m
	}
	control, doubt := s.untrained()
	if control.Recording == nil {
		return match{doubt: doubt}
	}
	wanted := s.layers()
	if wanted == nil {
		wanted = s.Layers()
	}
	layers := slices.DeleteFunc(slices.Clone(wanted), func(layer int) bool { return !slices.Contains(control.Layers(), layer) })
	if len(layers) == 0 || slices.Max(layers) == 0 && slices.Max(wanted) > 0 { // the embedding has computed nothing
		return match{doubt: verdict.Unrecorded.Doubt("the untrained network is recorded at other layers", "it cannot be probed in the same way").Mend(s.untrainedRemedy())}
	}
	n := min(len(episodesOf(s.Recording)), len(episodesOf(control.Recording)))
	if len(layers) < len(wanted) || n < len(episodesOf(s.Recording)) {
		m.remedy = fmt.Sprintf("both were probed at the layers %v, in %d episodes; for a control with all of the subject's, %s", layers, n, s.untrainedRemedy())
	}
	options := []probe.Option{probe.Layers(layers...)}
	if v, err := belief.About(control.Recording, held.Variable().Name()); err == nil && v.ReadsTwice() != held.Variable().ReadsTwice() {
		options = append(options, probe.OrRead("")) // neither, as one cannot
	}
	read := func(rec *data.Recording) belief.Belief {
		rec, err := firstEpisodes(rec, n)
		if !s.ok(err) {
			return held
		}
		v, err := belief.About(rec, held.Variable().Name())
		if !s.ok(err) {
			return held
		}
		return s.derive(held, func() (belief.Belief, error) { return v.Internal(options...) })
	}
	m.own, m.null, m.found = read(s.Recording), read(control.Recording), true
	return m
}

func episodesOf(rec *data.Recording) []int {
	return slices.Compact(slices.Sorted(slices.Values(rec.Episodes())))
}

func firstEpisodes(rec *data.Recording, n int) (*data.Recording, error) {
	var rows []int
	last := episodesOf(rec)[n-1]
	for row, episode := range rec.Episodes() {
		if episode <= last {
			rows = append(rows, row)
		}
	}
	return rec.Subset(rows)
}

// beatsUntrained is the doubt about a probe that does not lead one on an untrained network by the margin.
func (s subject) beatsUntrained(held belief.Belief, margin float64) verdict.Doubt {
	m := s.match(held)
	if !m.found {
		return m.doubt
	}
	lead := s.value(s.possible(m.own).Credits().Lead(s.possible(m.null).Credits()))
	return verdict.Mimicked.Doubt("the probe does not clearly beat one on an untrained network", "it may be reading the history, and no conclusion drawn from it").
		Mend(m.remedy).Unless(lead, Above(margin))
}

// unlikeUntrained is the doubt about an effect in a probe's belief that an untrained network has too.
func (s subject) unlikeUntrained(held belief.Belief, expected Range, measure func(belief.Belief) stats.Estimate) verdict.Doubt {
	m := s.match(held)
	if !m.found {
		return m.doubt
	}
	return verdict.Unlike("a probe on an untrained network", measure(m.null), expected)
}

// informed is the premise that a belief beats a blind guess.
func (s subject) informed(held belief.Belief) verdict.Doubt {
	doubt, err := held.Uninformed()
	s.ok(err)
	return doubt
}

func (e *evaluation) possible(held belief.Belief) belief.Belief { return e.derive(held, held.Possible) }

// derive gives a belief that is made from held. After an error, which fails the figure, it gives held.
func (e *evaluation) derive(held belief.Belief, derive func() (belief.Belief, error)) belief.Belief {
	if derived, err := derive(); e.ok(err) {
		return derived
	}
	return held
}
