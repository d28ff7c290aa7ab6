package openai

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"beliefscope/recorder/model"
)

// reply is one completion.
type reply struct {
	text, thought string
	// invalid marks an answer that was withheld, or whose reasoning did not end.
	invalid bool
	// listed holds the log-probabilities of the likeliest next tokens, by the text written before them.
	listed map[string]map[string]float64
	// tokens is the prompt's length.
	tokens int
}

func read(choice api.ChatCompletionChoice) reply {
	r := reply{text: choice.Message.Content, thought: choice.Message.ReasoningContent, listed: map[string]map[string]float64{}}
	if thought, text, ok := strings.Cut(r.text, "</think>"); ok {
		r.thought, r.text = strings.TrimSpace(strings.TrimPrefix(thought, "<think>")), strings.TrimSpace(text)
	}
	written := ""
	if choice.LogProbs != nil {
		for _, place := range choice.LogProbs.Content {
			tokens := map[string]float64{}
			// The likeliest of two tokens with one spelling is set last.
			for _, t := range slices.Backward(place.TopLogProbs) {
				if t.LogProb > -9999 { // which stands for "not computed"
					tokens[spelling(t.Token, t.Bytes)] = t.LogProb
				}
			}
			if r.listed[written] == nil {
				r.listed[written] = tokens
			}
			written += spelling(place.Token, place.Bytes)
		}
	}
	r.invalid = choice.Message.Refusal != "" || choice.FinishReason == api.FinishReasonContentFilter ||
		strings.HasPrefix(r.text, "<think>") || r.text == "" && len(r.listed) == 0 && choice.FinishReason == api.FinishReasonLength
	return r
}

// spelling prefers a token's bytes, since its text cannot hold a part of a letter.
func spelling(token string, bytes []byte) string { return cmp.Or(string(bytes), token) }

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
		err = q.count(ctx)
	}
	if err == nil && q.Generate != nil && !q.answer.Invalid {
		err = q.generate(ctx)
	}
	if q.answer.Invalid {
		q.answer.LogProbs, q.answer.Text = nil, ""
	}
	return err
}

// send asks for an answer that begins with lead and has room for this many more
// tokens. Of the settings, those that the server refuses are left out. Each reply's
// text includes the lead only if the model wrote it.
func (q *question) send(ctx context.Context, lead string, tokens int, settings fields, listing bool) ([]reply, error) {
	thinking := thinkingOff
	if q.Think > 0 {
		thinking = thinkingOn
	}
	if !q.prefills() {
		tokens += len(lead) + q.Think // no token is shorter than a byte
	} else if lead != "" {
		settings = settings.with(continuation)
	}
	settings = q.only(settings.with(thinking)).with(fields{q.limit: tokens})
	if listing {
		settings["logprobs"], settings["top_logprobs"] = true, q.top
	}
	response, err := q.client.complete(ctx, q.prompt(lead), settings)
	if err != nil {
		return nil, err
	}
	q.answer.Tokens = cmp.Or(q.answer.Tokens, response.Usage.PromptTokens)
	q.answer.Usage.Requests++
	q.answer.Usage.Input += int64(response.Usage.PromptTokens)
	q.answer.Usage.Output += int64(response.Usage.CompletionTokens)
	replies := make([]reply, len(response.Choices))
	for i, choice := range response.Choices {
		if q.prefills() && q.echoes {
			choice.Message.Content = strings.TrimPrefix(choice.Message.Content, lead)
		}
		replies[i] = read(choice)
		replies[i].tokens = response.Usage.PromptTokens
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
	settings := wholeDistribution.with(fields{"temperature": g.Temperature, "seed": g.Seed % math.MaxInt32})
	if q.Think > 0 && g.Temperature == 0 {
		settings = fields{} // greedy reasoning tends to loop, so the server's own sampling applies
	}
	replies, err := q.send(ctx, q.Lead, g.MaxTokens, settings, false)
	if err != nil {
		return err
	}
	text, led := q.afterLead(replies[0])
	for _, stop := range g.Stop {
		text, _, _ = strings.Cut(text, stop)
	}
	q.answer.Text, q.answer.Thought, q.answer.Invalid = text, replies[0].thought, replies[0].invalid || !led
	return nil
}
