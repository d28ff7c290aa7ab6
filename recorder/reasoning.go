package recorder

import (
	"context"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// thinker gives every query a budget for the model's own thinking mode.
type thinker struct {
	model.Model
	tokens int
}

func (t thinker) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	queries = slices.Clone(queries)
	for i := range queries {
		queries[i].Think = t.tokens
	}
	return t.Model.Ask(ctx, queries)
}

// What a model is told before it reasons, and after.
const (
	askToReason = " First work it out in a few short steps, in plain text."
	askToAnswer = "So what is your answer?"
)

// Reasoning makes any chat model work each answer out first, greedily, in a turn of up to this
// many tokens. The question is then answered in a second turn, and [model.Answer.Thought] holds
// the first. As with [model.Query.Think], an answer is invalid if its reasoning does not end.
// Plain queries, and those that only read states, are asked as they are.
func Reasoning(m model.Model, tokens int) model.Model { return reasoner{m, tokens} }

type reasoner thinker

func (r reasoner) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	var drafts []model.Query
	for _, q := range queries {
		if reasons(q) {
			drafts = append(drafts, r.draft(q))
		}
	}
	worked, err := r.Model.Ask(ctx, drafts)
	if err != nil {
		return nil, err
	}
	answers := make([]model.Answer, len(queries))
	var finals []model.Query
	var places []int
	for i, q := range queries {
		if reasons(q) {
			draft, a := drafts[0], worked[0]
			drafts, worked = drafts[1:], worked[1:]
			answers[i] = model.Answer{Prompt: a.Prompt, Tokens: a.Tokens, Usage: a.Usage, Thought: strings.TrimSpace(a.Text), Invalid: a.Invalid || a.Cut}
			q.Messages = append(draft.Messages, model.Message{Role: "assistant", Content: answers[i].Thought}, model.Message{Role: "user", Content: askToAnswer})
		}
		if !answers[i].Invalid {
			finals, places = append(finals, q), append(places, i)
		}
	}
	given, err := r.Model.Ask(ctx, finals)
	for j, a := range given {
		before := answers[places[j]]
		addUsage(&a.Usage, before.Usage, 1)
		a.Thought = before.Thought + a.Thought
		answers[places[j]] = a
	}
	return answers, err
}

func reasons(q model.Query) bool {
	return !q.Plain && len(q.Messages) > 0 && (len(q.Options) > 0 || q.Generate != nil)
}

// draft asks for the reasoning. Edits that count from the prompt's end wait for the answer.
func (r reasoner) draft(q model.Query) model.Query {
	messages := slices.Clone(q.Messages)
	messages[len(messages)-1].Content += askToReason
	edits := slices.DeleteFunc(slices.Clone(q.Edits), func(e model.Edit) bool { return e.At.End == 0 && e.At.Tokens <= 0 })
	return model.Query{Messages: messages, Edits: edits, Generate: &model.Generation{MaxTokens: r.tokens}}
}
