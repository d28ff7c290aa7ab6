package figures

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// A need is what a finding reads from a recording.
type need struct {
	// experiments lists the built-in ones that hold it, in the paper's order of games.
	experiments []string
	// lacks says what a manifest is without, or "" if it has all that is needed. A recording of any
	// game will then do. If lacks is nil, only the experiments that are listed do.
	lacks func(data.Manifest) string
	// rank, if set, looks at the rows. Of the experiments in which one subject
	// plays one game, the figure takes that of the highest rank. Without it, that
	// is the experiment which has the game's own name.
	rank func(*data.Recording) (rank int, lacks string)
	// orElse, if set, is what will do where no recording meets this need.
	orElse *need
	// rare, if set, says how to meet a need that few recordings are meant to. The others then go unmentioned.
	rare string
}

// named needs a recording of one experiment.
func named(experiment string) need { return need{experiments: []string{experiment}} }

var playedGames = []string{"matrix-type", "matrix-strategy", "kuhn", "chameleon"}

var (
	needBeliefs = need{experiments: playedGames, lacks: all(play, anyBelief)}
	needStates  = need{experiments: playedGames, lacks: all(play, hidden(), states)}
	needPayoffs = need{experiments: playedGames, lacks: all(play, anyBelief, hidden(schema.Posterior), columns(schema.Options, schema.ActionProbs, schema.ActionPayoffs))}
	needListing = need{experiments: playedGames, lacks: all(play, columns(schema.Options, schema.ActionProbs, schema.ActionValues, schema.FirstOption, schema.BestPosition))}

	needHops     = need{experiments: []string{"matrix-hops", "kuhn-hops"}, lacks: hops}
	needRounds   = need{experiments: []string{"matrix-rounds", "kuhn", "chameleon"}, lacks: all(play, anyBelief, hidden(schema.Posterior)), rank: rounds}
	needSteering = need{experiments: []string{"matrix-steering", "kuhn-steering"}, lacks: all(steering, columns(schema.Options, schema.ActionProbs, schema.ActionValues))}
)

func all(checks ...func(data.Manifest) string) func(data.Manifest) string {
	return func(m data.Manifest) string {
		for _, check := range checks {
			if lack := check(m); lack != "" {
				return lack
			}
		}
		return ""
	}
}

func unless(held bool, lack string) string {
	if held {
		return ""
	}
	return lack
}

func columnNames(m data.Manifest) (names []string) {
	for _, c := range m.Columns {
		names = append(names, c.Name)
	}
	return names
}

func columns(names ...string) func(data.Manifest) string {
	return func(m data.Manifest) string {
		held := columnNames(m)
		absent := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(held, name) })
		return unless(len(absent) == 0, "no column "+strings.Join(absent, " or "))
	}
}

// hidden asks for a main hidden variable, and its columns with these endings.
func hidden(endings ...string) func(data.Manifest) string {
	return func(m data.Manifest) string {
		name, err := schema.Main(m.Settings, columnNames(m))
		if err != nil {
			return "no main hidden variable (an import names it with --hidden)"
		}
		var names []string
		for _, ending := range endings {
			names = append(names, name+ending)
		}
		return columns(names...)(m)
	}
}

func states(m data.Manifest) string { return unless(len(m.Reads) > 0, "no hidden states") }

func anyBelief(m data.Manifest) string {
	if lack := hidden()(m); lack != "" {
		return lack
	}
	return unless(states(m) == "" || hidden(schema.Verbal)(m) == "" || hidden(schema.Stated)(m) == "", "neither hidden states nor a verbal belief")
}

func hopNames(m data.Manifest) (names []string) {
	listed, _ := m.Settings[schema.HopsSetting].([]any)
	for _, hop := range listed {
		if name, ok := hop.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

func hops(m data.Manifest) string {
	return unless(len(hopNames(m)) > 1, "no chain of questions (a game that is games.Chained has one)")
}

func steering(m data.Manifest) string {
	return unless(columns(schema.Condition, schema.Direction, schema.Dose)(m) == "", "no steering (a game that is games.Paired can be steered)")
}

func play(m data.Manifest) string {
	return unless(hops(m) != "" && steering(m) != "" && !repairs(m), "no plain play, only a chain of questions or steering")
}

// needHistories ranks a recording by the evidence in its histories of one length.
func needHistories(shortest int, orElse *need) need {
	return need{[]string{"matrix-position"}, all(play, anyBelief, hidden(schema.Evidence)), func(rec *data.Recording) (int, string) {
		v, err := belief.About(rec, "")
		if err != nil {
			return 1, "" // the figure reports it
		}
		rows, rounds, err := v.Histories()
		enough := err == nil && rounds >= shortest && 4*rows >= len(episodesOf(rec))
		return rows * rounds, unless(enough, fmt.Sprintf("too few histories of one length, %d observations or more", shortest))
	}, orElse, ""}
}

func rounds(rec *data.Recording) (int, string) {
	return ownGame(rec), unless(rec.Len() > len(episodesOf(rec)), "one row to an episode, so no update of a belief")
}

func ownGame(rec *data.Recording) int {
	if gameOf(rec.Manifest) == rec.Manifest.Experiment {
		return 1
	}
	return 0
}

// ofAnotherPaper reports whether a recording is no business of the Broken Links figures.
func ofAnotherPaper(m data.Manifest) bool {
	return m.Source != data.SourceImported && (gameOf(m) == "hanabi" || m.Experiment == "transfer" || m.Experiment == "screen")
}
