package experiments

import (
	"context"
	"errors"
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
			if probs, _ := ask.Probabilities(a); probs != nil {
				floats.Add(sum, probs)
			} else {
				// An opponent whose reasoning does not finish moves at random.
				floats.AddConst(1/float64(len(sum)), sum)
			}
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

// playingKuhn is [Play], except that model opponents are asked about every
// information set once, beforehand. That is cheaper than asking hand by hand,
// and it makes each action's expected payoff exact as well.
func playingKuhn(g games.Game, s PlaySettings) (recorder.Experiment, error) {
	game := g.(kuhn.Game)
	scripted := s
	scripted.ModelOpponents = false
	e, err := Play(&game, scripted)
	if err != nil || !s.ModelOpponents {
		return e, err
	}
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
