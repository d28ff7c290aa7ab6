package experiments

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/kuhn"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// opponents lets a model play the other seats. Its probabilities are averaged
// over the listings that orders gives for a number of options. They are the same
// under every counterfactual hidden state, and so tell nothing about it.
func opponents(ctx context.Context, m model.Model, orders func(options int) [][]int) games.Policy {
	return func(views []games.View) ([][]float64, error) {
		if m.Info().Synthetic {
			return nil, errors.New("a planted agent cannot read another seat's text: record it against scripted opponents")
		}
		policy := make([][]float64, len(views))
		var queries []model.Query
		var about []int
		for i, v := range views {
			policy[i] = make([]float64, len(v.Action.Options))
			for _, order := range orders(len(v.Action.Options)) {
				queries, about = append(queries, ask.Choice(v.Text, v.Action, order)), append(about, i)
			}
		}
		answers, err := m.Ask(ctx, queries)
		if err != nil {
			return nil, err
		}
		for i, a := range answers {
			sum := policy[about[i]]
			floats.Add(sum, ask.Policy(a, len(sum)))
		}
		for _, sum := range policy {
			floats.Scale(1/floats.Sum(sum), sum)
		}
		return policy, nil
	}
}

// rotations lists every option first once.
func rotations(n int) [][]int {
	orders := make([][]int, n)
	for first := range orders {
		for place := range n {
			orders[first] = append(orders[first], (first+place)%n)
		}
	}
	return orders
}

// opponentViews plays a few episodes against opponents who move at random, and returns
// what they are shown. It refuses a game that has no use for them.
func opponentViews(game games.Game) (shown []games.View, _ error) {
	for seed := range uint64(fewEpisodes) {
		rng := rand.New(rand.NewPCG(seed, 0))
		if _, err := game.Play(rng, games.Table{
			Subject: func(m games.Moment) (int, error) { return rng.IntN(max(1, len(m.Action.Options))), nil },
			Opponents: func(views []games.View) (policy [][]float64, _ error) {
				for _, v := range views {
					policy = append(policy, ask.Policy(model.Answer{}, len(v.Action.Options)))
				}
				shown = append(shown, views...)
				return policy, nil
			},
		}); err != nil {
			return nil, err
		}
	}
	if shown == nil {
		return nil, fmt.Errorf("%s never asks Table.Opponents for a move", game.Name())
	}
	return shown, nil
}

// tabulated is [Play], except that model opponents are asked about every
// information set once, beforehand. That is cheaper than asking hand by hand,
// and it makes each action's expected payoff exact as well.
func tabulated(game *kuhn.Game, s PlaySettings) (recorder.Experiment, error) {
	e, err := Play(game, s)
	if err != nil {
		return e, err
	}
	s.ModelOpponents = false
	scripted, err := Play(game, s)
	if err != nil {
		return e, err
	}
	e.Play = scripted.Play
	e.Prepare = func(ctx context.Context, run *recorder.Run) error {
		strategy, err := game.Tabulate(func(views []games.View) ([][]float64, error) {
			return staged(ctx, run, "opponents.json", func() (policy [][]float64, err error) {
				for some := range slices.Chunk(views, 64) {
					probs, err := opponents(ctx, run.Model, rotations)(some)
					if err != nil {
						return nil, err
					}
					policy = append(policy, probs...)
				}
				return policy, nil
			})
		})
		game.Opponents = strategy
		return err
	}
	return e, nil
}
