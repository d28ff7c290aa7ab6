package recorder

import (
	"context"
	"fmt"
	"slices"

	"beliefscope/recorder/model"
)

// turn is what an episode tells the scheduler: queries to answer or, when reply
// is nil, that it has ended.
type turn struct {
	place   int
	queries []model.Query
	reply   chan reply
	err     error
}

type reply struct {
	answers []model.Answer
	err     error
}

// seat is the model as one episode of a group sees it.
type seat struct {
	info  model.Info
	place int
	turns chan<- turn
}

func (s seat) Info() model.Info { return s.info }
func (s seat) Close() error     { return nil }

func (s seat) Ask(_ context.Context, queries []model.Query) ([]model.Answer, error) {
	t := turn{place: s.place, queries: queries, reply: make(chan reply, 1)}
	s.turns <- t
	r := <-t.reply
	return r.answers, r.err
}

// together runs n episodes in lockstep: whenever all that are still going wait
// for the model, their queries go to it as one batch, in a fixed order. After a
// failure every further query gets the first error, which is also returned.
func together(ctx context.Context, m model.Model, n int, play func(place int, m model.Model) error) error {
	turns := make(chan turn)
	info := m.Info()
	for place := range n {
		go func() { turns <- turn{place: place, err: play(place, seat{info, place, turns})} }()
	}
	var failure error
	for n > 0 {
		var waiting []turn
		for len(waiting) < n {
			t := <-turns
			if t.reply != nil {
				waiting = append(waiting, t)
				continue
			}
			n--
			if failure == nil {
				failure = t.err
			}
		}
		slices.SortFunc(waiting, func(a, b turn) int { return a.place - b.place })
		var answers []model.Answer
		if failure == nil && n > 0 {
			answers, failure = askAll(ctx, m, waiting)
		}
		for _, t := range waiting {
			if failure != nil {
				t.reply <- reply{err: failure}
				continue
			}
			k := len(t.queries)
			t.reply <- reply{answers: answers[:k:k]}
			answers = answers[k:]
		}
	}
	return failure
}

func askAll(ctx context.Context, m model.Model, waiting []turn) ([]model.Answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var queries []model.Query
	for _, t := range waiting {
		queries = append(queries, t.queries...)
	}
	answers, err := m.Ask(ctx, queries)
	if err == nil && len(answers) != len(queries) {
		err = fmt.Errorf("%s gave %d answers to %d queries", m.Info().Name, len(answers), len(queries))
	}
	return answers, err
}
