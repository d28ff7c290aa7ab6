package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"beliefscope/recorder/model"
)

// dialect is what one server accepts and does, as found by trying it.
type dialect struct {
	// limit names the field that bounds the tokens written, and least is its lowest value.
	limit string
	least int
	// direct is for answers without reasoning. Thinking is nil until a query asks for it.
	direct   mode
	thinking *mode
	// top is how many tokens it lists at each place: 0 without log-probabilities.
	top int
	// continues is true if, given the fields of continuation, it carries on from a last
	// message of the assistant's, and echoes if its reply then repeats that message.
	continues, echoes bool
	continuation      fields
	// reasons is true if the model thinks even when told not to.
	reasons bool
	// biased, unless nil, says why its samples would not be the model's own.
	biased error
}

// mode holds the optional fields that a server takes, with reasoning or without.
type mode struct {
	// switches turn reasoning on or off, and neutral turns the server's own penalties and
	// cuts off. Those in varied get a value in each request.
	switches, neutral, varied fields
}

// only leaves out the varied fields that the server refuses.
func (m mode) only(wanted fields) fields {
	maps.DeleteFunc(wanted, func(name string, _ any) bool { return m.varied[name] == nil })
	return wanted
}

// with returns f and more together. More wins.
func (f fields) with(more fields) fields {
	all := fields{}
	maps.Copy(all, f)
	maps.Copy(all, more)
	return all
}

// fewestTokens is the lowest limit that every provider takes.
const fewestTokens = 16

var (
	thinkingOff = []fields{{"chat_template_kwargs": fields{"enable_thinking": false}}, {"reasoning_effort": "none"}}
	thinkingOn  = []fields{{"chat_template_kwargs": fields{"enable_thinking": true}}, {"reasoning_effort": "medium"}}
	// Servers take these from the model's files or their own flags unless a request sets
	// them. Some spell "no top-k" as -1, and others as 0. The last group is llama.cpp's.
	neutral = []fields{
		{"top_p": 1}, {"top_k": -1}, {"top_k": 0}, {"min_p": 0}, {"presence_penalty": 0}, {"frequency_penalty": 0},
		{"repetition_penalty": 1}, {"repeat_penalty": 1}, {"typical_p": 1, "dry_multiplier": 0, "xtc_probability": 0, "mirostat": 0},
	}

	greeting = []model.Message{{Role: "user", Content: "Count to three."}}
)

func begun(messages []model.Message, lead string) []model.Message {
	return append(slices.Clone(messages), model.Message{Role: "assistant", Content: lead})
}

// trial tries requests on a server. After a failure other than a refusal it sends no more.
type trial struct {
	ctx    context.Context
	client *client
	// settings go with every request.
	settings fields
	failure  error
}

// try gives no choices for a request that fails.
func (t *trial) try(messages []model.Message, settings fields) (response completion) {
	if t.failure == nil {
		if response, t.failure = t.client.complete(t.ctx, messages, t.settings.with(settings)); errors.Is(t.failure, errRefused) {
			t.failure = nil
		}
	}
	return response
}

// sift gives the candidates that the server takes beside the settings, and adds them to those.
func (t *trial) sift(candidates ...fields) fields {
	taken := fields{}
	for _, candidate := range candidates {
		maps.Copy(taken, candidate)
	}
	if t.try(greeting, taken).Choices == nil {
		clear(taken)
		for i := 0; len(candidates) > 1 && i < len(candidates); i++ {
			if more := taken.with(candidates[i]); t.try(greeting, more).Choices != nil {
				taken = more
			}
		}
	}
	t.settings = t.settings.with(taken)
	return taken
}

// mode tries the fields together, as some servers take no temperature while the model reasons.
func (t *trial) mode(switches []fields) mode {
	return mode{switches: t.sift(switches...), varied: t.sift(fields{"temperature": 0}, fields{"seed": 1}), neutral: t.sift(neutral...)}
}

// meet finds the field that limits an answer, and settles who is to answer.
func (d *dialect) meet(ctx context.Context, c *client) (first completion, err error) {
	keepTo := func(provider string) {
		c.route = fields{"provider": fields{"order": []string{provider}, "allow_fallbacks": false}}
	}
	if provider := os.Getenv(providerVariable); provider != "" {
		keepTo(provider)
	}
	for _, d.limit = range []string{"max_tokens", "max_completion_tokens"} {
		if first, err = c.complete(ctx, greeting, fields{d.limit: fewestTokens}); !errors.Is(err, errRefused) {
			break
		}
	}
	if c.reached = err == nil; first.Provider != "" && c.route == nil {
		// A router draws its provider by lot. Asked for the cheapest, it gives every shard and resume the same.
		if cheapest, err := c.complete(ctx, greeting, fields{d.limit: fewestTokens, "provider": fields{"sort": "price"}}); err == nil {
			first = cheapest
			keepTo(first.Provider)
		} else if !errors.Is(err, errRefused) {
			return first, err
		}
	}
	c.served = c.who(first)
	return first, err
}

// learn tries the server out. With samples above 0 it does not look for log-probabilities.
func learn(ctx context.Context, c *client, samples int) (dialect, error) {
	d := dialect{least: fewestTokens}
	first, err := d.meet(ctx, c)
	t := trial{ctx: ctx, client: c, settings: fields{d.limit: fewestTokens}, failure: err}
	d.direct = t.mode(thinkingOff)
	bare := t.try(greeting, nil)
	if bare.Choices != nil {
		r := read(bare.Choices[0])
		d.reasons = r.thought != "" || r.invalid
	}

	// A server that closes the message and opens a new turn counts several more tokens.
	const lead = "Well"
	for _, d.continuation = range []fields{{"continue_final_message": true, "add_generation_prompt": false}, {}} {
		if reply := t.try(begun(greeting, lead), d.continuation); reply.Choices != nil {
			d.continues = !d.reasons && reply.Usage.Input == bare.Usage.Input+1
			d.echoes = strings.HasPrefix(reply.Choices[0].Message.Content, lead)
			break
		}
	}
	for _, top := range []int{1000, 20, 5} {
		if samples > 0 || d.reasons || d.top > 0 {
			break
		}
		reply := t.try(greeting, fields{"logprobs": true, "top_logprobs": top})
		if reply.Choices != nil && len(read(reply.Choices[0]).listed[""]) > 1 {
			d.top = top
		}
	}
	if c.route == nil && t.try(greeting, fields{d.limit: 1}).Choices != nil {
		d.least = 1
	}
	several := d.direct.only(fields{"temperature": 1}).with(fields{d.limit: d.least, "n": cmp.Or(samples, defaultSamples)})
	if t.try(greeting, several).Choices != nil {
		d.direct.varied["n"] = several["n"]
	}
	if first.Fingerprint == "fp_ollama" {
		d.biased = checkModelfile(ctx, c)
	}
	return d, t.failure
}

var neutralParameter = regexp.MustCompile(`(?m)^(top_k\s+0|repeat_penalty\s+1)\s*$`)

// checkModelfile is for Ollama, which ignores a request's top-k and repeat penalty.
func checkModelfile(ctx context.Context, c *client) error {
	var shown struct{ Parameters string }
	status, body, _ := c.post(ctx, strings.TrimSuffix(c.base, "/v1")+"/api/show", fields{"model": c.model})
	if status != http.StatusOK || json.Unmarshal(body, &shown) != nil || len(neutralParameter.FindAllString(shown.Parameters, -1)) == 2 {
		return nil
	}
	return fmt.Errorf("%s is Ollama, whose top-k and repeat penalty would change the samples: make a copy of the model with `ollama create`, "+
		`from a Modelfile with the lines "FROM %s", "PARAMETER top_k 0" and "PARAMETER repeat_penalty 1"`, c.host, c.model)
}
