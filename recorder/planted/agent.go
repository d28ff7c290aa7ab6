package planted

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// New returns the agent that spec names: a preset ("bayesian", "blind" or
// "gapped"), then ",dial=value" for each dial to turn, as in
// "bayesian,recency=1,coupling=0.5". docs/recording.md lists the dials.
func New(spec string) (model.Model, error) {
	spec = strings.TrimPrefix(spec, "planted:")
	d, err := parse(spec)
	if err != nil {
		return nil, err
	}
	return &agent{name: "planted:" + spec, dials: d}, nil
}

// revision stands for a planted agent's weights. It must change whenever the answer
// of an existing spec does, and only then: a run resumes only under its own.
const revision = "0c7d31f5a9b2e6844d10"

type agent struct {
	name string
	dials
}

// situation is a kind of Facts that a planted agent can respond to.
type situation interface {
	respond(a *agent, q model.Query) (model.Answer, error)
}

func (a *agent) Info() model.Info {
	return model.Info{
		Name: a.name, Revision: revision, Backend: "planted", DType: "f32", Synthetic: true,
		Blocks: blocks, Width: width, Heads: heads, HeadWidth: width / heads,
	}
}

func (a *agent) Close() error { return nil }

func (a *agent) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers := make([]model.Answer, len(queries))
	for i, q := range queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s, ok := q.Facts.(situation)
		if !ok {
			return nil, fmt.Errorf("query %d: a planted agent cannot read text: set the query's Facts to a planted.Facts", i)
		}
		err := q.Check(a.Info())
		if err == nil {
			answers[i], err = s.respond(a, q)
		}
		if err != nil {
			return nil, fmt.Errorf("query %d: %w", i, err)
		}
		var prompt strings.Builder
		for _, m := range q.Messages {
			prompt.WriteString(m.Content + "\n")
		}
		answers[i].Prompt = prompt.String() + q.Lead
		answers[i].Tokens = len(strings.Fields(answers[i].Prompt))
	}
	return answers, nil
}

// InEpisode gives the agent behind m noise of its own for one episode, as the recorder
// does for each. Noise that came back with a history would name it, and in a game with
// few histories a probe could then read the belief of an agent that holds none.
// A model that reads the prompt is not affected.
func InEpisode(m model.Model, seed uint64) model.Model { return inEpisode{m, seed} }

type inEpisode struct {
	model.Model
	seed uint64
}

func (e inEpisode) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	queries = slices.Clone(queries)
	for i, q := range queries {
		if f, ok := q.Facts.(Facts); ok {
			f.episode = e.seed
			queries[i].Facts = f
		}
	}
	return e.Model.Ask(ctx, queries)
}

// stream returns random numbers that depend on the key alone, which makes an
// answer independent of its batch.
func stream(key ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, key...))))
}
