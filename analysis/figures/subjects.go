package figures

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/probe"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// A subject is a recording as a finding sees it.
type subject struct {
	*data.Recording
	*evaluation
	// game names its panel, and model its series.
	game, model string
}

const modelOpponents = ", model opponents"

func hasModelOpponents(rec *data.Recording) bool {
	return rec.Manifest.Settings["model_opponents"] == true
}

// label names the subject where no panel says who its opponents are.
func (s subject) label() string {
	return s.model + unless(!hasModelOpponents(s.Recording), modelOpponents)
}

// panel adds the model to a name, if the figure has several.
func (s subject) panel(name string) string {
	if slices.ContainsFunc(s.drawn, func(other subject) bool { return other.model != s.model }) {
		return unless(name == "", name+", ") + s.model
	}
	return name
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
func (s subject) study() string { return s.Manifest.Experiment + variety(s.Manifest) }

// A player is one subject in one game, whatever the experiment.
type player struct {
	game  string
	model data.ModelInfo
}

func playerOf(m data.Manifest) player { return player{gameOf(m) + variety(m), m.Model} }

func isUntrained(rec *data.Recording) bool { return rec.Manifest.Kind() == schema.Untrained }

// subjects opens the recordings that hold what a finding needs. An untrained network is
// among them only in a game that nobody else plays: elsewhere it is a null.
func (e *evaluation) subjects(n need) ([]subject, error) {
	chosen, leftOut, err := e.choose(n)
	if err != nil {
		return nil, err
	}
	if len(chosen) == 0 && n.orElse != nil {
		return e.subjects(*n.orElse)
	}
	var notes []error
	for _, lack := range slices.Sorted(maps.Keys(leftOut)) {
		notes = append(notes, errors.New("left out, for "+lack+": "+strings.Join(leftOut[lack], ", ")))
		e.warn("%v", notes[len(notes)-1])
	}
	if len(chosen) == 0 && n.rare != "" {
		notes = append(notes, errors.New(n.rare))
	}
	if len(chosen) == 0 {
		return nil, errors.Join(slices.Concat(notes, []error{&MissingError{n.experiments, n.rare != "", e}}, e.unreadable)...)
	}
	all := e.name(chosen, n.experiments)
	ofThePaper := slices.ContainsFunc(all, func(s subject) bool { return slices.Contains(n.experiments, s.Manifest.Experiment) })
	for _, experiment := range n.experiments {
		if ofThePaper && len(e.inputs.Recordings) == 0 && !slices.ContainsFunc(e.sources, func(s source) bool { return s.manifest.Experiment == experiment }) {
			e.warn("%s was not recorded; add it with: %s", experiment, e.recordCommand(experiment))
		}
	}
	subjects := slices.DeleteFunc(slices.Clone(all), func(s subject) bool {
		return isUntrained(s.Recording) && slices.ContainsFunc(all, func(other subject) bool { return other.game == s.game && !isUntrained(other.Recording) })
	})
	e.drawn = append(e.drawn, subjects...)
	return subjects, nil
}

// others opens every recording of an experiment that a figure draws, and can do without.
func (e *evaluation) others(experiment string) []subject {
	chosen, _, err := e.choose(named(experiment))
	e.ok(err)
	subjects := e.name(chosen, nil)
	e.drawn = append(e.drawn, subjects...)
	return subjects
}

// name makes subjects of recordings. They come by experiment, with those listed first, and then by
// size and name, with untrained networks last, so that a model keeps its colour from chart to chart.
func (e *evaluation) name(recordings []*data.Recording, first []string) (subjects []subject) {
	place := func(rec *data.Recording) uint { return uint(slices.Index(first, rec.Manifest.Experiment)) }
	slices.SortStableFunc(recordings, func(a, b *data.Recording) int {
		one, _ := sizeOf(a)
		other, _ := sizeOf(b)
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.Manifest.Experiment, b.Manifest.Experiment),
			cmp.Compare(list.Indicator(isUntrained(a)), list.Indicator(isUntrained(b))), cmp.Compare(one, other), cmp.Compare(a.Label(), b.Label()))
	})
	for _, rec := range recordings {
		s := subject{rec, e, gameOf(rec.Manifest), rec.Label()}
		var twins []*data.Recording
		for _, other := range recordings {
			// Two experiments on one game must not merge into one panel, nor two recordings of one model into one series.
			if playerOf(other.Manifest) == playerOf(rec.Manifest) && other.Manifest.Experiment != rec.Manifest.Experiment {
				s.game = rec.Manifest.Experiment
			}
			if o := (subject{Recording: other, model: other.Label()}); o.label() == s.label() && o.study() == s.study() {
				twins = append(twins, other)
			}
		}
		s.model += unless(len(twins) == 1, fmt.Sprintf(" [%d: %s]", slices.Index(twins, rec)+1, rec.Name))
		s.game += variety(rec.Manifest) + unless(!hasModelOpponents(rec), modelOpponents)
		subjects = append(subjects, s)
	}
	return subjects
}

// choose opens each player's best recordings for a need. For a player that has
// none, it names the recordings that there are, by what they lack.
func (e *evaluation) choose(n need) (chosen []*data.Recording, leftOut map[string][]string, err error) {
	ranks, best, lacks := map[*data.Recording]int{}, map[player]int{}, make([]string, len(e.sources))
	for i, source := range e.sources {
		if n.lacks == nil {
			if !slices.Contains(n.experiments, source.manifest.Experiment) {
				continue
			}
		} else if ofAnotherPaper(source.manifest) {
			lacks[i] = unless(source.found, "being of another paper")
			continue
		} else if lacks[i] = n.lacks(source.manifest); lacks[i] != "" {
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
	for i, source := range e.sources {
		_, drawn := best[playerOf(source.manifest)]
		if lacks[i] != "" && !drawn && n.rare == "" && (len(chosen) == 0 || !e.unmissed(source, n)) {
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
func (e *evaluation) unmissed(s source, n need) bool {
	m := s.manifest
	otherDesign := m.Source != data.SourceImported && slices.Contains(playedGames, gameOf(m)) && !slices.Contains(n.experiments, m.Experiment)
	return s.found && (m.Kind() == schema.Untrained || isOurVariant(m) || otherDesign && len(e.inputs.Dirs) == 0)
}

// filled reports whether some row has a list in the column.
func (s subject) filled(column string) bool {
	lists, err := s.Vectors(column)
	return err == nil && slices.ContainsFunc(lists, func(list []float64) bool { return len(list) > 0 })
}

// internal gives the belief that a probe reads, with its warnings passed on, if
// the recording has states.
func (s subject) internal(v *belief.Variable) (belief.Belief, bool) {
	if len(s.Manifest.Reads) == 0 {
		return belief.Belief{}, false
	}
	held, err := v.Internal(probe.Layers(s.layers()...))
	s.remark(held.Warnings())
	return held, s.ok(err)
}

// verbal gives the forced choice or, where there is none, the stated distribution.
func (s subject) verbal(v *belief.Variable) (belief.Belief, bool) {
	read := v.Verbal
	if !s.filled(v.Name() + schema.Verbal) {
		if read = v.Stated; !s.filled(v.Name() + schema.Stated) {
			return belief.Belief{}, false
		}
	}
	held, err := read()
	if isOurVariant(s.Manifest) {
		held = held.Named("next-token")
	}
	return held, s.ok(err)
}

// beliefs gives the internal and the verbal belief about a variable, or the one
// that there is. The first is the one that decides.
func (s subject) beliefs(name string) (both []belief.Belief, err error) {
	v, err := belief.About(s.Recording, name)
	if err != nil {
		return nil, err
	}
	for _, read := range []func(*belief.Variable) (belief.Belief, bool){s.internal, s.verbal} {
		if held, ok := read(v); ok {
			both = append(both, held)
		}
	}
	switch {
	case both == nil:
		return nil, fmt.Errorf("%s holds no belief about %s, so %w", s.Name, v.Name(), stats.ErrUndefined)
	case len(both) == 1:
	case isOurVariant(s.Manifest): // it acts by its next token
		slices.Reverse(both)
	case s.inputs.Method.Verbal:
		s.depart("the verbal belief decides")
		slices.Reverse(both)
	}
	return both, nil
}
