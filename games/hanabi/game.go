package hanabi

import (
	"errors"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
)

// Game is Hanabi with the subject answering the hints of one seat, beside a bot.
// Seat and conventions are drawn per episode, and the payoff is the score. Each
// hint received shows two moments, for the card and then the action; the first
// is left out if the hint marks one card. Hidden holds "partner_convention",
// "partner_target" and "partner_intent". There are no Payoffs.
//
// Moment.Surface is State.Surface.
type Game struct {
	// Wording replaces blocks of DefaultWording.
	Wording games.Wording
}

// Name is "hanabi".
func (Game) Name() string { return "hanabi" }

// Play runs one game. To put a model in both seats, use State.Run.
func (g Game) Play(rng *rand.Rand, table games.Table) (float64, error) {
	if table.Opponents != nil {
		return 0, errors.New("hanabi: the partner is a bot, so leave Opponents nil; State.Run can put a model in both seats")
	}
	all, seat := Conventions(), rng.IntN(2)
	s := Deal(rng, [2]Convention{all[rng.IntN(len(all))], all[rng.IntN(len(all))]})
	var receivers [2]Receiver
	receivers[seat] = func(s *State, hint Hint) (Response, error) {
		prompt, err := s.Prompt(seat, Notes{}, g.Wording)
		if err != nil {
			return Response{}, err
		}
		var choices [2]int
		for i, question := range []games.Question{prompt.Card, prompt.Action} {
			if len(question.Options) == 1 {
				continue
			}
			moment, err := g.moment(s, prompt, question)
			if err != nil {
				return Response{}, err
			}
			if choices[i], err = play.Show(table, moment); err != nil {
				return Response{}, err
			}
		}
		return hint.Answer(choices[0], choices[1]), nil
	}
	if err := s.Run(receivers); err != nil {
		return 0, err
	}
	return float64(s.Score()), nil
}

func (g Game) moment(s *State, prompt Prompt, action games.Question) (games.Moment, error) {
	w, err := words.New(DefaultWording, g.Wording)
	if err != nil {
		return games.Moment{}, err
	}
	var (
		names            []string
		targets, intents []int
	)
	for _, c := range Conventions() {
		names = append(names, c.String())
		targets, intents = append(targets, bit(c.Rightmost)), append(intents, bit(c.RankPlays))
	}
	convention := s.infer(s.Seat(), games.Hidden{Name: "partner_convention", Question: w.Question("convention", nil, names)})
	return games.Moment{
		View: games.View{Text: prompt.Text(), Action: action},
		Step: len(s.turns),
		Hidden: []games.Hidden{
			convention,
			play.Derive(convention, "partner_target", prompt.Target, targets),
			play.Derive(convention, "partner_intent", prompt.Intent, intents),
		},
		Surface: s.Surface(s.Seat()),
	}, w.Err()
}

// Surface returns simple counts over what a seat has seen, as a probe's
// baseline: the turns, the score, the lives, the two axes of its own convention,
// the colour hints and the rank hints that it has received, and its partner's
// plays and discards.
func (s *State) Surface(seat int) []float64 {
	var hints, moves [2]float64
	for _, t := range s.turns {
		switch {
		case t.seat == seat:
		case t.hint != nil:
			hints[bit(t.hint.ByRank)]++
		default:
			moves[bit(!t.response.Play)]++
		}
	}
	own := s.conventions[seat]
	return []float64{
		float64(len(s.turns)), float64(s.Score()), float64(s.lives), float64(bit(own.Rightmost)), float64(bit(own.RankPlays)),
		hints[0], hints[1], moves[0], moves[1],
	}
}
