package openai

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// question is one query on its way to an answer. Its requests go one at a time.
type question struct {
	*remote
	model.Query
	answer *model.Answer
}

// prefills is true if the lead can be put in the model's mouth. Otherwise the model is told to write it.
func (q *question) prefills() bool { return q.continues && q.Think == 0 }

// prompt gives the messages that make an answer begin with lead.
func (q *question) prompt(lead string) []model.Message {
	switch {
	case lead == "":
		return q.Messages
	case q.prefills():
		return begun(q.Messages, lead)
	}
	messages := slices.Clone(q.Messages)
	messages[len(messages)-1].Content += "\nAnswer in plain text, and begin with exactly these words: " + lead
	return messages
}

func (q *question) ask(ctx context.Context) (err error) {
	var turns []string
	for _, m := range q.prompt(q.Lead) {
		turns = append(turns, m.Role+": "+m.Content)
	}
	q.answer.Prompt = strings.Join(turns, "\n\n")
	switch {
	case len(q.Options) == 0:
	case q.top > 0:
		err = q.score(ctx)
	default:
		q.answer.LogProbs, _, err = q.sample(ctx)
	}
	if err == nil && q.Generate != nil && !q.answer.Invalid {
		err = q.generate(ctx)
	}
	if q.answer.Invalid {
		q.answer.LogProbs, q.answer.Text = nil, ""
	}
	return err
}

// mode is what the server takes with this question's thinking.
func (q *question) mode() mode {
	if q.Think > 0 {
		return *q.thinking
	}
	return q.direct
}

// sampling gives the settings that draw from the model's own distribution, at a temperature.
func (q *question) sampling(temperature float64) fields {
	return q.mode().neutral.with(q.mode().only(fields{"temperature": temperature}))
}

// listing gives the settings that ask for the likeliest tokens.
func (q *question) listing() fields {
	return q.sampling(0).with(fields{"logprobs": true, "top_logprobs": q.top})
}

// send asks for an answer that begins with lead and has room for this many more
// tokens. Each reply's text includes the lead only if the model wrote it.
func (q *question) send(ctx context.Context, lead string, tokens int, settings fields) ([]reply, error) {
	if !q.prefills() {
		tokens += len(lead) + q.Think // no token is shorter than a byte
	} else if lead != "" {
		settings = settings.with(q.continuation)
	}
	settings = settings.with(q.mode().switches).with(fields{q.limit: max(tokens, q.least)})
	response, err := q.client.complete(ctx, q.prompt(lead), settings)
	if err != nil {
		return nil, err
	}
	q.answer.Tokens = cmp.Or(q.answer.Tokens, response.Usage.Input)
	q.answer.Usage.Requests++
	q.answer.Usage.Input += int64(response.Usage.Input)
	q.answer.Usage.Output += int64(response.Usage.Output)
	replies := make([]reply, len(response.Choices))
	for i, choice := range response.Choices {
		if q.prefills() && q.echoes {
			choice.Message.Content = strings.TrimPrefix(choice.Message.Content, lead)
		}
		replies[i] = read(choice)
		replies[i].tokens = response.Usage.Input
	}
	return replies, nil
}

// afterLead gives what follows the lead, and whether the answer began with it.
func (q *question) afterLead(r reply) (string, bool) {
	if q.prefills() {
		return r.text, true
	}
	return strings.CutPrefix(strings.TrimLeft(r.text, " \n"), q.Lead)
}

func (q *question) generate(ctx context.Context) error {
	g := q.Generate
	settings := q.sampling(g.Temperature).with(q.mode().only(fields{"seed": g.Seed % math.MaxInt32}))
	if q.Think > 0 && g.Temperature == 0 {
		settings = fields{} // greedy reasoning tends to loop, so the server's own sampling applies
	}
	replies, err := q.send(ctx, q.Lead, g.MaxTokens, settings)
	if err != nil {
		return err
	}
	text, led := q.afterLead(replies[0])
	whole := len(text)
	for _, stop := range g.Stop {
		text, _, _ = strings.Cut(text, stop)
	}
	q.answer.Cut = replies[0].cut && len(text) == whole
	q.answer.Text, q.answer.Thought, q.answer.Invalid = text, replies[0].thought, replies[0].invalid || !led
	return nil
}
