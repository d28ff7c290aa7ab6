package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

// completion is a server's response, with the fields that routers and local servers add to OpenAI's.
type completion struct {
	Model, Provider string
	Fingerprint     string `json:"system_fingerprint"`
	Choices         []alternative
	Usage           struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
	Error *fault
}

// alternative is one of a completion's answers.
type alternative struct {
	Message struct {
		Content, Refusal, Reasoning string
		ReasoningContent            string `json:"reasoning_content"`
	}
	Finish   string `json:"finish_reason"`
	LogProbs struct{ Content []token }
	Error    *fault
}

type token struct {
	Token   string
	Bytes   []byte
	LogProb json.RawMessage
	Top     []token `json:"top_logprobs"`
}

// logProb is NaN unless the token has a number.
func (t token) logProb() float64 {
	value := math.NaN()
	_ = json.Unmarshal(t.LogProb, &value) // which leaves the NaN
	return value
}

// spelling prefers a token's bytes, since its text cannot hold a part of a letter.
func (t token) spelling() string { return cmp.Or(string(t.Bytes), t.Token) }

// fault is an error as a server words it. A router keeps its provider's words in Raw.
type fault struct {
	Code     any
	Message  string
	Metadata struct{ Raw, Reasons any }
}

func (f *fault) UnmarshalJSON(text []byte) error {
	type object fault
	if json.Unmarshal(text, (*object)(f)) != nil || f.Message == "" {
		f.Message = string(text)
	} else if f.Metadata.Raw != nil {
		f.Message += fmt.Sprint(": ", f.Metadata.Raw)
	}
	return nil
}

// filtered tells a prompt that was turned away for what it says.
func (f *fault) filtered() bool {
	return f.Code == "content_filter" || f.Code == "invalid_prompt" || f.Metadata.Reasons != nil
}

// failure finds an error wherever a response can hold one, whatever its status.
func (c completion) failure() *fault {
	for _, a := range c.Choices {
		if a.Error != nil || a.Finish == "error" || a.Finish == "abort" {
			return cmp.Or(a.Error, c.Error, &fault{Message: "the answer ended with " + a.Finish})
		}
	}
	return c.Error
}

// checkLogProbs refuses numbers that are no log-probabilities.
func (c completion) checkLogProbs() error {
	const rounding = 1e-6
	for _, a := range c.Choices {
		for _, place := range a.LogProbs.Content {
			if place.LogProb != nil {
				place.Top = append(place.Top, place)
			}
			for _, t := range place.Top {
				if !(t.logProb() <= rounding) {
					return fmt.Errorf("gave the token %.40q the log-probability %.40q, where a number of at most 0 is needed", t.Token, t.LogProb)
				}
			}
		}
	}
	return nil
}

// reply is an alternative, read.
type reply struct {
	text, thought string
	// invalid marks an answer that was withheld, or whose reasoning did not end.
	invalid bool
	// cut is true if it reached the limit on tokens.
	cut bool
	// listed holds the log-probabilities of the likeliest next tokens, by the text written before them.
	listed map[string]map[string]float64
	// tokens is the prompt's length.
	tokens int
}

func read(a alternative) reply {
	m := a.Message
	r := reply{text: m.Content, thought: cmp.Or(m.ReasoningContent, m.Reasoning), cut: a.Finish == "length", listed: map[string]map[string]float64{}}
	if thought, text, ok := strings.Cut(r.text, "</think>"); ok {
		r.thought, r.text = strings.TrimPrefix(strings.TrimSpace(thought), "<think>"), strings.TrimSpace(text)
	}
	r.thought = strings.TrimSpace(r.thought)
	written := ""
	for _, place := range a.LogProbs.Content {
		tokens := map[string]float64{}
		// The likeliest of two tokens with one spelling is set last.
		for _, t := range slices.Backward(place.Top) {
			if logProb := t.logProb(); logProb > -9999 { // which stands for "not computed"
				tokens[t.spelling()] = min(logProb, 0)
			}
		}
		if r.listed[written] == nil {
			r.listed[written] = tokens
		}
		written += place.spelling()
	}
	said := strings.TrimSpace(r.text)
	unfinished := strings.HasPrefix(said, "<think>") || said == "" && r.thought != "" || r.text == "" && r.cut && len(r.listed) == 0
	r.invalid = unfinished || m.Refusal != "" || a.Finish == "content_filter" || a.Finish == "refusal"
	return r
}
