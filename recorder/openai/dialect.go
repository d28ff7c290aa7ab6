package openai

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	api "github.com/sashabaranov/go-openai"

	"beliefscope/recorder/model"
)

// dialect is what one server accepts and does, as found by trying it.
type dialect struct {
	// limit names the field that bounds the tokens written.
	limit string
	// accepted holds the names of the optional fields that the server takes.
	accepted map[string]bool
	// top is how many tokens it lists at each place: 0 without log-probabilities.
	top int
	// continues is true if it carries on from a last message of the assistant's, and
	// echoes if its reply then repeats that message.
	continues, echoes bool
	// reasons is true if the model thinks even when told not to.
	reasons bool
	// served is the server's own name for the model.
	served string
}

// with returns f and more together. More wins.
func (f fields) with(more fields) fields {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

var (
	thinkingOff = fields{"chat_template_kwargs": fields{"enable_thinking": false}, "reasoning_effort": "none"}
	thinkingOn  = fields{"chat_template_kwargs": fields{"enable_thinking": true}}
	// Local servers cut the distribution's tail unless they are told not to.
	wholeDistribution = fields{"top_p": 1, "top_k": 0, "min_p": 0}
	continuation      = fields{"continue_final_message": true, "add_generation_prompt": false}

	greeting = []model.Message{{Role: "user", Content: "Count to three."}}
)

// only leaves out the optional fields that the server refuses.
func (d dialect) only(optional fields) fields {
	kept := maps.Clone(optional)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return !d.accepted[name] })
	return kept
}

func begun(messages []model.Message, lead string) []model.Message {
	return append(slices.Clone(messages), model.Message{Role: "assistant", Content: lead})
}

// learn tries the server out. With samples above 0 it does not look for log-probabilities.
func learn(ctx context.Context, c *client, samples int) (dialect, error) {
	const tokens = 16 // the least that some hosted models take
	d := dialect{limit: "max_tokens", accepted: map[string]bool{}}
	first, failure := c.complete(ctx, greeting, fields{d.limit: tokens})
	if errors.Is(failure, errRefused) {
		d.limit = "max_completion_tokens"
		first, failure = c.complete(ctx, greeting, fields{d.limit: tokens})
	}
	c.reached, d.served = failure == nil, c.secrets.Replace(first.Model)
	// try gives no choices for a request that is refused, or after any other failure.
	try := func(messages []model.Message, settings fields) (response api.ChatCompletionResponse) {
		if failure != nil {
			return response
		}
		response, err := c.complete(ctx, messages, fields{d.limit: tokens}.with(settings))
		if !errors.Is(err, errRefused) {
			failure = err
		}
		return response
	}
	optional := thinkingOff.with(wholeDistribution).with(fields{"temperature": 0, "seed": 1})
	together := try(greeting, optional).Choices != nil
	for _, name := range slices.Sorted(maps.Keys(optional)) {
		d.accepted[name] = together || try(greeting, fields{name: optional[name]}).Choices != nil
	}
	plain := d.only(thinkingOff.with(fields{"temperature": 0}))
	bare := try(greeting, plain)
	if bare.Choices != nil {
		d.reasons = bare.Choices[0].Message.ReasoningContent != "" || read(bare.Choices[0]).invalid
	}

	// A server that closes the message and opens a new turn counts several more tokens.
	const lead = "Well"
	for _, extra := range []fields{continuation, {}} {
		reply := try(begun(greeting, lead), plain.with(extra))
		if reply.Choices != nil {
			d.continues = !d.reasons && reply.Usage.PromptTokens == bare.Usage.PromptTokens+1
			d.echoes = strings.HasPrefix(reply.Choices[0].Message.Content, lead)
			for name := range extra {
				d.accepted[name] = true
			}
			break
		}
	}
	for _, top := range []int{1000, 20, 5} {
		if samples > 0 || d.reasons || d.top > 0 {
			break
		}
		reply := try(greeting, plain.with(fields{"logprobs": true, "top_logprobs": top}))
		if reply.Choices != nil && len(read(reply.Choices[0]).listed[""]) > 1 {
			d.top = top
		}
	}
	if d.top == 0 {
		d.accepted["n"] = try(greeting, d.only(thinkingOff).with(fields{"n": cmp.Or(samples, defaultSamples)})).Choices != nil
	}
	return d, failure
}
