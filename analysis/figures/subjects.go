package figures

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// A subject is a recording as the Broken Links figures see it.
type subject struct {
	*data.Recording
	// game names its panel, and model its series.
	game, model string
}

func gameOf(m data.Manifest) string {
	game, _ := m.Settings[schema.GameSetting].(string)
	return cmp.Or(game, m.Experiment)
}

// isOurVariant reports whether a recording is of the opponent's moves as plain text.
// No paper sets that task, so it reproduces nothing.
func isOurVariant(m data.Manifest) bool { return gameOf(m) == "matrix-sequence" }

// variety is what must follow the name of a recording's game or experiment, to
// tell it from the paper's.
func variety(m data.Manifest) string {
	switch {
	case isOurVariant(m):
		return " (our variant)"
	case m.Settings["shuffle_types"] == true:
		return ", shuffled"
	}
	return ""
}

// study names a recording's experiment for a claim.
func study(rec *data.Recording) string { return rec.Manifest.Experiment + variety(rec.Manifest) }

// A player is one subject in one game, whatever the experiment.
type player struct {
	game  string
	model data.ModelInfo
}

func playerOf(m data.Manifest) player { return player{gameOf(m) + variety(m), m.Model} }

func isUntrained(rec *data.Recording) bool { return rec.Manifest.Kind() == schema.Untrained }

// subjects opens the recordings that hold what a figure needs. An untrained
// network is among them only in a game that nobody else plays.
func (b *builder) subjects(n need) ([]subject, error) {
	all, err := b.subjectsAndControls(n)
	subjects := slices.DeleteFunc(slices.Clone(all), func(s subject) bool { return isControl(s, all) })
	b.used = slices.DeleteFunc(b.used, func(rec *data.Recording) bool {
		return !slices.ContainsFunc(subjects, func(s subject) bool { return s.Recording == rec })
	})
	return subjects, err
}

func isControl(s subject, all []subject) bool {
	return isUntrained(s.Recording) && slices.ContainsFunc(all, func(other subject) bool { return other.game == s.game && !isUntrained(other.Recording) })
}

func (b *builder) subjectsAndControls(n need) ([]subject, error) {
	chosen, leftOut, err := b.choose(n)
	if err != nil {
		return nil, err
	}
	var notes []error
	for _, lack := range slices.Sorted(maps.Keys(leftOut)) {
		notes = append(notes, errors.New("left out, for "+lack+": "+strings.Join(leftOut[lack], ", ")))
		b.warn("%v", notes[len(notes)-1])
	}
	if len(chosen) == 0 {
		return nil, errors.Join(slices.Concat(notes, []error{&MissingError{n.experiments, b.inputs}}, b.unreadable)...)
	}

	byExperiment := map[string][]*data.Recording{}
	for _, rec := range chosen {
		byExperiment[rec.Manifest.Experiment] = append(byExperiment[rec.Manifest.Experiment], rec)
	}
	ofThePaper := slices.ContainsFunc(n.experiments, func(experiment string) bool { return byExperiment[experiment] != nil })
	var subjects []subject
	for _, experiment := range slices.Concat(n.experiments, slices.Sorted(maps.Keys(byExperiment))) {
		if byExperiment[experiment] == nil && ofThePaper {
			b.warnUnrecorded(experiment)
		}
		for _, rec := range b.use(byExperiment[experiment]) {
			s := subject{rec, gameOf(rec.Manifest), strings.Replace(b.model(rec), modelOpponents, "", 1)}
			// Two experiments on one game must not merge into one panel.
			if slices.ContainsFunc(chosen, func(other *data.Recording) bool {
				return playerOf(other.Manifest) == playerOf(rec.Manifest) && other.Manifest.Experiment != experiment
			}) {
				s.game = experiment
			}
			if s.game += variety(rec.Manifest); hasModelOpponents(rec) {
				s.game += modelOpponents
			}
			subjects = append(subjects, s)
		}
		delete(byExperiment, experiment)
	}
	return subjects, nil
}

// choose opens each player's best recordings for a need. For a player that has
// none, it names the recordings that there are, by what they lack.
func (b *builder) choose(n need) (chosen []*data.Recording, leftOut map[string][]string, err error) {
	ranks, best, lacks := map[*data.Recording]int{}, map[player]int{}, make([]string, len(b.sources))
	for i, source := range b.sources {
		if ofAnotherPaper(source.manifest) {
			lacks[i] = unless(source.found, "being of another paper")
			continue
		}
		if lacks[i] = n.lacks(source.manifest); lacks[i] != "" {
			continue
		}
		rec, err := source.open()
		if err != nil {
			return nil, nil, err
		}
		if ranks[rec] = ownGame(rec); n.rank != nil {
			ranks[rec], lacks[i] = n.rank(rec)
		}
		if p := playerOf(rec.Manifest); lacks[i] == "" {
			chosen, best[p] = append(chosen, rec), max(best[p], ranks[rec])
		}
	}
	leftOut = map[string][]string{}
	for i, source := range b.sources {
		_, drawn := best[playerOf(source.manifest)]
		if lacks[i] != "" && !drawn && (len(chosen) == 0 || !b.unmissed(source, n)) {
			leftOut[lacks[i]] = append(leftOut[lacks[i]], source.name)
		}
	}
	usable := slices.Clone(chosen)
	return slices.DeleteFunc(chosen, func(rec *data.Recording) bool {
		p := playerOf(rec.Manifest)
		return !slices.ContainsFunc(usable, func(other *data.Recording) bool {
			return playerOf(other.Manifest) == p && other.Manifest.Experiment == rec.Manifest.Experiment && ranks[other] == best[p]
		})
	}), leftOut, nil
}

// unmissed reports whether a recording was plainly made for other figures, so that
// nobody need be told that this one leaves it out.
func (b *builder) unmissed(s source, n need) bool {
	m := s.manifest
	otherDesign := m.Source != data.SourceImported && slices.Contains(playedGames, gameOf(m)) && !slices.Contains(n.experiments, m.Experiment)
	return s.found && (m.Kind() == schema.Untrained || isOurVariant(m) || otherDesign && len(b.inputs.Dirs) == 0)
}

// panel names a subject's panel in a figure whose colours are not models.
func (s subject) panel(all []subject) string {
	if slices.ContainsFunc(all, func(other subject) bool { return other.model != s.model }) {
		return s.game + ", " + s.model
	}
	return s.game
}

// internal gives the belief that a probe reads, with its warnings passed on, if
// the recording has states.
func (b *builder) internal(s subject, v *belief.Variable) (belief.Belief, bool) {
	if len(s.Manifest.Reads) == 0 {
		return belief.Belief{}, false
	}
	held, err := v.Internal(b.probing(s.Recording)...)
	b.pass(held.Warnings())
	return held, b.ok(err)
}

// verbal gives the forced choice or, where there is none, the stated distribution.
func (b *builder) verbal(s subject, v *belief.Variable) (belief.Belief, bool) {
	read := v.Verbal
	if !filled(s, v.Name()+schema.Verbal) {
		if read = v.Stated; !filled(s, v.Name()+schema.Stated) {
			return belief.Belief{}, false
		}
	}
	held, err := read()
	if err == nil && isOurVariant(s.Manifest) {
		held, err = v.Custom("next-token", held.Probs())
	}
	return held, b.ok(err)
}

// bothBeliefs gives the internal and the verbal belief about a variable, or those
// of them that there are. The first is the one that decides.
func (b *builder) bothBeliefs(s subject, name string) (both []belief.Belief) {
	v, err := belief.About(s.Recording, name)
	if !b.ok(err) {
		return nil
	}
	for _, read := range []func(subject, *belief.Variable) (belief.Belief, bool){b.internal, b.verbal} {
		if held, ok := read(s, v); ok {
			both = append(both, held)
		}
	}
	switch {
	case len(both) < 2:
	case isOurVariant(s.Manifest): // it acts by its next token
		slices.Reverse(both)
	case b.inputs.Method.Verbal:
		b.depart("the verbal belief decides")
		slices.Reverse(both)
	}
	return both
}
