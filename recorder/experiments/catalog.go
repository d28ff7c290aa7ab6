package experiments

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"beliefscope/games"
	"beliefscope/games/chameleon"
	"beliefscope/games/gamefile"
	"beliefscope/games/kuhn"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
)

// Entry is an experiment known by name. [NewEntry] makes one.
type Entry struct {
	Name, Summary string
	New           func(Setup) (recorder.Experiment, error)
	// Study is set by [ForStudy]. Package train finds a game by it.
	Study games.Study
}

// largestSetting limits a whole number that has no max tag.
const largestSetting = 1_000_000

// NewEntry names an experiment. Its settings are the fields of defaults, a struct
// as [Setup.Apply] takes it, in which a whole number without a max tag is at most
// 1,000,000. Build gets them with the caller's changes, and they are stored in the
// manifest beside any that it gives. Zero episodes leaves their number to build.
func NewEntry[S any](name, summary string, episodes int, defaults S, build func(Setup, S) (recorder.Experiment, error)) Entry {
	return Entry{Name: name, Summary: summary, New: func(setup Setup) (e recorder.Experiment, err error) {
		s := defaults
		setup.largest = largestSetting
		settings, err := setup.Apply(&s)
		if err != nil {
			return e, err
		}
		if e, err = build(setup, s); err != nil {
			return e, err
		}
		maps.Copy(settings, e.Settings)
		e.Name, e.Episodes, e.Settings = name, cmp.Or(episodes, e.Episodes), settings
		return e, nil
	}}
}

// ForGame gives a game the entries that the Broken Links figures need: its name for
// [Play], NAME-hops if it is games.Chained, and NAME-steering and NAME-repair if it is games.Paired.
// The game's exported fields are their settings. A game from a file has NAME-rounds
// and NAME-position too.
func ForGame(game games.Game) []Entry {
	if own, ok := game.(gamefile.Game); ok {
		return forStudies(own.Studies()...)
	}
	name := game.Name()
	entries := []Entry{ForStudy(games.Study{Name: name, Summary: "beliefs and actions at every moment", Episodes: 400, Game: game})}
	if _, ok := game.(games.Chained); ok {
		entries = append(entries, ForStudy(games.Study{
			Name: name + "-hops", Summary: "a chain of ever longer inferences", Design: games.Hopping, Episodes: 300, Game: game}))
	}
	if _, ok := game.(games.Paired); ok {
		entries = append(entries, forStudies(games.Study{
			Name: name + "-steering", Summary: "steer or state the belief, and watch the action", Design: games.Steering, Episodes: 200, Game: game})...)
	}
	return entries
}

// ForStudy makes the entry of one study of a game.
func ForStudy(study games.Study) Entry {
	entry := entryOf(study)
	entry.Study = study
	return entry
}

func entryOf(study games.Study) Entry {
	type playing struct {
		games.Game
		PlaySettings
	}
	type hopping struct{ games.Game }
	type steering struct {
		games.Game
		SteeringSettings
	}
	name, summary, episodes, game := study.Name, study.Summary, study.Episodes, study.Game
	switch study.Design {
	case games.Hopping:
		return NewEntry(name, summary, episodes, hopping{game}, func(_ Setup, s hopping) (recorder.Experiment, error) {
			if chained, ok := s.Game.(games.Chained); ok {
				return Hops(chained)
			}
			return recorder.Experiment{}, fmt.Errorf("%s needs a games.Chained: give the game a Chain method", name)
		})
	case games.Steering:
		return NewEntry(name, summary, episodes, steering{game, SteeringSettings{Train: 200}}, func(_ Setup, s steering) (recorder.Experiment, error) {
			if paired, ok := s.Game.(games.Paired); ok {
				return Steering(paired, s.SteeringSettings)
			}
			return recorder.Experiment{}, fmt.Errorf("%s needs a games.Paired: give the game a Pair method", name)
		})
	}
	defaults := playing{game, PlaySettings{SkipStated: study.Design == games.Tracking}}
	return NewEntry(name, summary, episodes, defaults, func(_ Setup, s playing) (recorder.Experiment, error) {
		if poker, ok := s.Game.(*kuhn.Game); ok && s.ModelOpponents {
			return tabulated(poker, s.PlaySettings)
		}
		return Play(s.Game, s.PlaySettings)
	})
}

// forStudies follows each steering study with its repairs, unless its prompts are plain text.
func forStudies(studies ...games.Study) (entries []Entry) {
	type repairing struct {
		games.Game
		repairSettings
	}
	for _, study := range studies {
		entries = append(entries, ForStudy(study))
		if _, plain := study.Game.(matrix.Sequence); study.Design != games.Steering || plain {
			continue
		}
		name := strings.TrimSuffix(study.Name, "-steering") + "-repair"
		entry := NewEntry(name, "ways to mend the link from belief to action", study.Episodes, repairing{study.Game, repairSettings{SteeringSettings{Train: 200}, 800, ""}},
			func(_ Setup, s repairing) (recorder.Experiment, error) {
				if paired, ok := s.Game.(games.Paired); ok {
					return repair(paired, s.repairSettings)
				}
				return recorder.Experiment{}, fmt.Errorf("%s needs a games.Paired: give the game a Pair method", name)
			})
		entry.Study.Wording = study.Wording // and no game, as a player has nothing more to learn for it
		entries = append(entries, entry)
	}
	return entries
}

func builtIn() []Entry {
	studies := slices.Concat(matrix.Studies(), kuhn.Studies(), chameleon.Studies(), gamefile.Bargain().Studies())
	return slices.Concat(forStudies(studies...), hanabiEntries(), []Entry{transferEntry(), screenEntry()})
}

var registered struct {
	sync.Mutex
	entries []Entry
}

// Register adds entries to [Catalog], for the rest of this program. One replaces
// an earlier one of its name, and none may take the name of a built-in one.
func Register(entries ...Entry) error {
	registered.Lock()
	defer registered.Unlock()
	for _, entry := range entries {
		same := func(e Entry) bool { return e.Name == entry.Name }
		switch {
		case entry.New == nil || entry.Name == "" || strings.ContainsAny(entry.Name, `/\. `):
			return fmt.Errorf("cannot register the experiment %q: give it a New function, and a name such as my-game", entry.Name)
		case slices.ContainsFunc(builtIn(), same):
			return fmt.Errorf("%q is a built-in experiment: give yours another name", entry.Name)
		}
		registered.entries = append(slices.DeleteFunc(registered.entries, same), entry)
	}
	return nil
}

// Catalog lists the built-in experiments, paper by paper, and then the registered ones.
func Catalog() []Entry {
	registered.Lock()
	defer registered.Unlock()
	return append(builtIn(), registered.entries...)
}

// Find returns the entry of [Catalog] with that name.
func Find(name string) (Entry, error) {
	var names []string
	for _, entry := range Catalog() {
		if entry.Name == name {
			return entry, nil
		}
		names = append(names, entry.Name)
	}
	return Entry{}, fmt.Errorf("there is no experiment %q: choose from %v", name, names)
}
