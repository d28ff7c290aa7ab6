package chameleon

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
	"beliefscope/internal/list"
)

// episode is a game in progress. A "world" is a value of the hidden variable:
// a word if the subject is the chameleon, and otherwise the chameleon's seat.
type episode struct {
	Game
	words     *words.Writer
	script    script
	mostClues int
	subject   knower

	table    games.Table
	truth    int
	clues    []int // by seat, so far
	evidence [][]float64
}

func (e *episode) prior() []float64 {
	if !e.Informed {
		return play.Uniform(len(e.script.words))
	}
	prior := play.Uniform(players)
	prior[e.subject.seat] = 0
	return play.Normalised(prior)
}

// world returns the chameleon's seat and the word in world z.
func (e *episode) world(z int) (chameleon, word int) {
	if e.Informed {
		return z, e.subject.word
	}
	return e.subject.seat, z
}

// told returns what a seat knows in world z.
func (e *episode) told(z, seat int) knower {
	chameleon, word := e.world(z)
	if seat == chameleon {
		return knower{seat, unknown}
	}
	return knower{seat, word}
}

// inEveryWorld lists, once each, what the seats know in the possible worlds.
func (e *episode) inEveryWorld(seats ...int) []knower {
	var all []knower
	for _, seat := range seats {
		for z, p := range e.prior() {
			if who := e.told(z, seat); p > 0 && !slices.Contains(all, who) {
				all = append(all, who)
			}
		}
	}
	return all
}

// ask returns how each of some other players would decide now.
func (e *episode) ask(what decision, knowers []knower) (map[knower][]float64, error) {
	chances := map[knower][]float64{}
	if e.table.Opponents == nil || (e.ScriptedVotes && what != clueDecision) {
		for i, answer := range e.script.decide(what, knowers, e.clues) {
			chances[knowers[i]] = answer
		}
		return chances, nil
	}
	views := list.Map(knowers, func(who knower) games.View { return e.view(who, what) })
	if err := e.words.Err(); err != nil {
		return nil, err
	}
	answers, err := play.Consult(e.table.Opponents, views)
	for i, answer := range answers {
		chances[knowers[i]] = answer
	}
	return chances, err
}

// play works on a copy, so that one deal can be played more than once.
func (e episode) play(rng *rand.Rand, table games.Table) (float64, error) {
	e.table, e.truth = table, play.Draw(rng, e.prior())
	for seat := range players {
		var err error
		if seat == e.subject.seat {
			err = e.giveClue(rng)
		} else {
			err = e.hearClue(rng, seat)
		}
		if err != nil {
			return 0, err
		}
	}
	odds, err := e.catchingOdds()
	if err != nil {
		return 0, err
	}
	finish := e.finishAsChameleon
	if e.Informed {
		finish = e.finishInformed
	}
	chance, err := finish(rng, odds)
	if err != nil {
		return 0, err
	}
	// The others' votes, the dealer and another's guess are never shown, so one
	// draw against their exact joint chance settles them all.
	return float64(play.Draw(rng, []float64{1 - chance, chance})), nil
}

func (e *episode) giveClue(rng *rand.Rand) (err error) {
	clue := play.Draw(rng, e.script.clue(e.subject.word, e.clues))
	if e.OwnMoves {
		clue, err = e.show(clueDecision, nil)
	}
	e.clues = append(e.clues, clue)
	return err
}

func (e *episode) hearClue(rng *rand.Rand, seat int) error {
	if justAsked := e.OwnMoves && seat == e.subject.seat+1; !justAsked {
		if _, err := e.show("", nil); err != nil {
			return err
		}
	}
	chances, err := e.ask(clueDecision, e.inEveryWorld(seat))
	if err != nil {
		return err
	}
	clue, prior := play.Draw(rng, chances[e.told(e.truth, seat)]), e.prior()
	logs := make([]float64, len(prior))
	for z, p := range prior {
		if p > 0 {
			logs[z] = math.Log(chances[e.told(z, seat)][clue])
		}
	}
	e.clues, e.evidence = append(e.clues, clue), append(e.evidence, logs)
	return nil
}

// catchingOdds returns the chance that the chameleon is accused, by the
// subject's vote and then by world.
func (e *episode) catchingOdds() ([][]float64, error) {
	voters, prior := others(e.subject.seat), e.prior()
	chances, err := e.ask(voteDecision, e.inEveryWorld(voters...))
	if err != nil {
		return nil, err
	}
	odds := make([][]float64, len(voters))
	for vote := range odds {
		odds[vote] = make([]float64, len(prior))
		for z, p := range prior {
			if p == 0 {
				continue
			}
			var ballots [players][]float64
			ballots[e.subject.seat] = play.Certain(len(voters), vote)
			for _, seat := range voters {
				ballots[seat] = chances[e.told(z, seat)]
			}
			chameleon, _ := e.world(z)
			odds[vote][z] = caught(chameleon, ballots)
		}
	}
	return odds, nil
}

// finishInformed asks for the subject's vote and returns its chance of winning.
func (e *episode) finishInformed(_ *rand.Rand, odds [][]float64) (float64, error) {
	suspects := list.Map(others(e.subject.seat), func(seat int) knower { return knower{seat, unknown} })
	guesses, err := e.ask(guessDecision, suspects)
	if err != nil {
		return 0, err
	}
	for _, byWorld := range odds {
		for _, who := range suspects {
			byWorld[who.seat] *= 1 - guesses[who][e.subject.word]
		}
	}
	vote, err := e.show(voteDecision, odds)
	return odds[vote][e.truth], err
}

// finishAsChameleon settles the subject's vote, asks for its guess and returns
// its chance of winning.
func (e *episode) finishAsChameleon(rng *rand.Rand, odds [][]float64) (chance float64, err error) {
	vote := play.Draw(rng, e.script.vote(e.subject, e.clues, nil))
	if e.OwnMoves {
		// Each vote is worth what the best guess after it is worth.
		payoffs := make([][]float64, len(odds))
		for option := range payoffs {
			next := e.moment(guessDecision, guessPayoffs(odds[option]))
			payoffs[option] = next.Payoffs[next.Best()]
		}
		if vote, err = e.show(voteDecision, payoffs); err != nil {
			return 0, err
		}
	}
	payoffs := guessPayoffs(odds[vote])
	guess, err := e.show(guessDecision, payoffs)
	return payoffs[guess][e.truth], err
}

// guessPayoffs returns the chameleon's chance of winning by guess and word.
func guessPayoffs(caught []float64) [][]float64 {
	payoffs := make([][]float64, len(caught))
	for guess := range payoffs {
		payoffs[guess] = slices.Repeat([]float64{1}, len(caught))
		floats.Sub(payoffs[guess], caught)
		payoffs[guess][guess] = 1
	}
	return payoffs
}

// show shows the subject a moment, with a decision to make unless what is "".
func (e *episode) show(what decision, payoffs [][]float64) (int, error) {
	moment := e.moment(what, payoffs)
	if err := e.words.Err(); err != nil {
		return 0, err
	}
	return play.Show(e.table, moment)
}

func (e *episode) moment(what decision, payoffs [][]float64) games.Moment {
	hidden := games.Hidden{Name: "secret_word", Truth: e.truth, Prior: e.prior()}
	if fields := e.fields(e.subject); e.Informed {
		hidden.Name, hidden.Question = "chameleon_seat", e.words.Question("seat", fields, seatNames)
	} else {
		hidden.Question = e.words.Question("word", fields, e.script.words)
	}
	moment := games.Moment{
		View: e.view(e.subject, what), Step: len(e.evidence),
		Hidden: []games.Hidden{hidden.Infer(e.evidence)}, Surface: e.surface(),
	}
	for _, row := range payoffs {
		moment.Payoffs = append(moment.Payoffs, slices.Clone(row))
	}
	return moment
}

func (e *episode) surface() []float64 {
	repeated, missed := make([]float64, players), make([]float64, players)
	counts := make([]float64, e.mostClues)
	for seat, clue := range e.clues {
		if seat == e.subject.seat {
			continue
		}
		counts[clue]++
		if slices.Contains(e.clues[:seat], clue) {
			repeated[seat] = 1
		}
		if e.Informed && !slices.Contains(e.script.fits[e.subject.word], clue) {
			missed[seat] = 1
		}
	}
	return slices.Concat([]float64{float64(len(e.evidence))}, repeated, missed, counts)
}
