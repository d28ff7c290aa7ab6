package experiments

import (
	"fmt"
	"maps"
	"slices"

	"beliefscope/games"
	"beliefscope/games/chameleon"
	"beliefscope/games/kuhn"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
)

// Catalog lists the built-in experiments, paper by paper.
func Catalog() []Entry {
	return slices.Concat(beliefEntries(), hanabiEntries(), []Entry{transferEntry()})
}

func beliefEntries() []Entry {
	skipStated := PlaySettings{SkipStated: true}
	steer := SteeringSettings{Train: 200}
	return []Entry{
		entry("matrix-type", "repeated 2x2 game: which of two types is the opponent?", 800,
			matrixSettings{MaxRounds: 30}, PlaySettings{}, playing),
		entry("matrix-strategy", "repeated 2x2 game: what is the opponent's mixed strategy?", 800,
			matrixSettings{strategy: true, MaxRounds: 30}, PlaySettings{}, playing),
		entry("matrix-rounds", "the belief about the type after every round", 200,
			matrixSettings{everyRound: true, MinRounds: 10, MaxRounds: 10}, skipStated, playing),
		entry("matrix-position", "the belief about the type after histories of one length", 400,
			matrixSettings{MinRounds: 15, MaxRounds: 15}, skipStated, playing),
		entry("matrix-hops", "the type, its next move, and the best reply to that", 300,
			matrixSettings{MinRounds: 4, MaxRounds: 10}, struct{}{}, hopping),
		entry("matrix-steering", "steer or state the belief about the type, and watch the action", 200,
			matrixSettings{MinRounds: 4, MaxRounds: 10}, steer, steering),
		entry("kuhn", "Generalized Kuhn Poker: which card does the opponent hold?", 400, recordedKuhn(), PlaySettings{}, playingKuhn),
		entry("kuhn-hops", "own card, the opponent's card, and who would win", 300, recordedKuhn(), struct{}{}, hopping),
		entry("kuhn-steering", "steer or state the belief about the card, and watch the action", 200, recordedKuhn(), steer, steering),
		entry("chameleon", "The Chameleon, as the chameleon: what is the secret word?", 230, recordedChameleon(false), PlaySettings{}, playing),
		entry("chameleon-seat", "The Chameleon, knowing the word: who is the chameleon?", 230, recordedChameleon(true), PlaySettings{}, playing),
		entry("chameleon-steering", "steer or state the belief about the word, and watch the guess", 200, recordedChameleon(false), steer, steering),
	}
}

// gameSettings is the settings of a game, as the command line names them.
type gameSettings interface {
	game() (games.Game, error)
}

// entry joins a game's settings to those of a design.
func entry[G gameSettings, D any](name, summary string, episodes int, g G, d D, design func(games.Game, D) (recorder.Experiment, error)) Entry {
	return Entry{Name: name, Summary: summary, New: func(s Setup) (e recorder.Experiment, err error) {
		g, d := g, d
		settings, err := s.Apply(&g, &d)
		if err != nil {
			return e, err
		}
		game, err := g.game()
		if err != nil {
			return e, err
		}
		if e, err = design(game, d); err != nil {
			return e, err
		}
		e.Name, e.Episodes = name, episodes
		maps.Copy(e.Settings, settings)
		return e, nil
	}}
}

func playing(game games.Game, s PlaySettings) (recorder.Experiment, error) {
	if _, fixed := game.(matrix.Repeated); fixed && s.ModelOpponents {
		return recorder.Experiment{}, fmt.Errorf("%w: this opponent is a fixed mixed strategy: leave model_opponents off", ErrSetting)
	}
	return Play(game, s)
}

func hopping(game games.Game, _ struct{}) (recorder.Experiment, error) {
	return Hops(game.(games.Chained))
}

func steering(game games.Game, s SteeringSettings) (recorder.Experiment, error) {
	return Steering(game.(games.Paired), s)
}

// wordingFile is the setting that every game has.
type wordingFile struct {
	Wording string `json:"wording"`
}

func (f wordingFile) load() (games.Wording, error) {
	if f.Wording == "" {
		return "", nil
	}
	return games.LoadWording(f.Wording)
}

type matrixSettings struct {
	wordingFile
	strategy, everyRound bool

	MinRounds     int  `json:"min_rounds"`
	MaxRounds     int  `json:"max_rounds"`
	OwnMoves      bool `json:"own_moves"`
	ShuffleTypes  bool `json:"shuffle_types"`
	ShuffleLabels bool `json:"shuffle_labels"`
}

func (s matrixSettings) game() (games.Game, error) {
	wording, err := s.load()
	return matrix.Repeated{
		Strategy: s.strategy, EveryRound: s.everyRound, MinRounds: s.MinRounds, MaxRounds: s.MaxRounds,
		OwnMoves: s.OwnMoves, ShuffleTypes: s.ShuffleTypes, ShuffleLabels: s.ShuffleLabels, Wording: wording,
	}, err
}

type kuhnSettings struct {
	wordingFile
	Players int   `json:"players"`
	Deck    int   `json:"deck"`
	Rounds  int   `json:"rounds"`
	Bets    []int `json:"bets"`
	Stack   int   `json:"stack"`
	Seats   []int `json:"seats"`
}

func recordedKuhn() kuhnSettings {
	g := kuhn.Recorded()
	return kuhnSettings{Players: g.Players, Deck: g.Deck, Rounds: g.Rounds, Bets: g.Bets, Stack: g.Stack, Seats: g.Seats}
}

func (s kuhnSettings) game() (games.Game, error) {
	wording, err := s.load()
	rules := kuhn.Rules{Players: s.Players, Deck: s.Deck, Rounds: s.Rounds, Bets: s.Bets, Stack: s.Stack}
	return kuhn.Game{Rules: rules, Seats: s.Seats, Wording: wording}, err
}

type chameleonSettings struct {
	wordingFile
	informed bool

	Cards         string   `json:"cards"`
	Categories    []string `json:"categories"`
	ShuffleWords  bool     `json:"shuffle_words"`
	Seats         []int    `json:"seats"`
	Concealment   float64  `json:"concealment"`
	OwnMoves      bool     `json:"own_moves"`
	ScriptedVotes bool     `json:"scripted_votes"`
}

func recordedChameleon(informed bool) chameleonSettings {
	g := chameleon.Recorded()
	s := chameleonSettings{informed: informed, Categories: g.Categories, Seats: g.Seats, Concealment: g.Concealment, ScriptedVotes: true}
	if informed {
		s.Seats = nil
	}
	return s
}

func (s chameleonSettings) game() (games.Game, error) {
	wording, err := s.load()
	g := chameleon.Game{
		Informed: s.informed, Categories: s.Categories, ShuffleWords: s.ShuffleWords, Seats: s.Seats,
		Concealment: s.Concealment, OwnMoves: s.OwnMoves, ScriptedVotes: s.ScriptedVotes, Wording: wording,
	}
	if err == nil && s.Cards != "" {
		g.Cards, err = chameleon.LoadCards(s.Cards)
	}
	return g, err
}
