package model

import (
	"context"
	"errors"
)

// Model answers queries. It is not safe for concurrent use.
type Model interface {
	Info() Info
	// Ask returns one answer per query, in order.
	Ask(ctx context.Context, queries []Query) ([]Answer, error)
	Close() error
}

// Info says which model is running, and its shape.
type Info struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	Backend  string `json:"backend"`
	DType    string `json:"dtype"`
	// Adapter names the LoRA adapter in use, if any.
	Adapter string `json:"adapter,omitempty"`
	// Blocks counts transformer blocks; residual layers run from 0 to Blocks.
	Blocks int `json:"blocks"`
	// Width is the length of a [Residual] state.
	Width int `json:"width"`
	// A [Heads] state holds Heads runs of HeadWidth numbers.
	Heads     int `json:"heads"`
	HeadWidth int `json:"head_width"`
	// Synthetic marks a planted agent, which is no language model.
	Synthetic bool `json:"synthetic,omitempty"`
	// Untrained marks a control whose weights are random.
	Untrained bool `json:"untrained,omitempty"`
	// PlayerOf names the game of a trained player, which is no language model either.
	PlayerOf string `json:"player_of,omitempty"`
	// Probabilities says how a server's option probabilities are measured. It is
	// empty where they are computed from the weights.
	Probabilities string `json:"probabilities,omitempty"`
}

// HasStates is false for a model behind a server, whose Blocks and Width are 0.
func (i Info) HasStates() bool { return i.Blocks > 0 || i.Width > 0 }

// ErrNoStates marks a read or an edit of a model that shows no hidden states.
var ErrNoStates = errors.New("a server shows no hidden states: to read or edit them, use the native or transformers back end")

// Message is one turn of a chat. Role is "system", "user" or "assistant".
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Query is one prompt and what to do with it. The prompt is Messages in the
// model's chat template, the opening of its answer (past any think block or
// analysis channel), and then Lead.
type Query struct {
	Messages []Message `json:"messages"`
	// Plain drops the template, and thinking with it. The prompt is then the
	// messages' contents, with nothing before or between them, and Lead.
	Plain bool `json:"plain,omitempty"`
	// Lead is put in the model's mouth as the first words of its answer.
	Lead string `json:"lead,omitempty"`
	// Think lets a model with a thinking mode reason, for at most this many
	// tokens, before Lead. Zero turns thinking off.
	Think int `json:"think,omitempty"`
	// Options are continuations to score, tokenised in context: mind the
	// leading space.
	Options  []string    `json:"options,omitempty"`
	Generate *Generation `json:"generate,omitempty"`
	Reads    []Read      `json:"reads,omitempty"`
	// Edits apply in order, and before any read of the same place.
	Edits []Edit `json:"edits,omitempty"`
	// Facts is what the prompt means. Only planted agents look at it.
	Facts any `json:"-"`
}

// Generation asks for text. It ends at MaxTokens, at the end of the model's
// turn, or before the first of the Stop strings.
type Generation struct {
	MaxTokens int `json:"max_tokens"`
	// Temperature 0 is greedy; above 0, Seed fixes the sample.
	Temperature float64  `json:"temperature,omitempty"`
	Seed        uint64   `json:"seed,omitempty"`
	Stop        []string `json:"stop,omitempty"`
}

// Site is a place in a block where states are read or edited.
type Site string

const (
	// Residual is the residual stream, at layers 0 to Blocks.
	Residual Site = "residual"
	// Heads is the attention heads' outputs side by side, before the output
	// projection, at layers 1 to Blocks.
	Heads Site = "heads"
)

// Position names the token that holds the last byte of
// Messages[Message].Content[:End]. The zero Position is the last token of the
// prompt, from which the answer is predicted.
type Position struct {
	Message int `json:"message"`
	End     int `json:"end"`
}

// Read asks for the states of one token.
type Read struct {
	Site Site     `json:"site"`
	At   Position `json:"at"`
	// Layers nil means every layer of the site, in rising order.
	Layers []int `json:"layers,omitempty"`
}

// Op is what an edit does to a state x.
type Op string

const (
	// Add gives x + Strength·Vector.
	Add Op = "add"
	// Replace gives x + Strength·(Vector − x).
	Replace Op = "replace"
	// ProjectOut gives x − Strength·(x·u)u, where u is Vector at unit length.
	ProjectOut Op = "project_out"
)

// Edit changes a state during the forward pass. Vector is in raw units.
// Strength 0 changes nothing, whatever the Op.
type Edit struct {
	Op    Op       `json:"op"`
	Site  Site     `json:"site"`
	Layer int      `json:"layer"`
	At    Position `json:"at"`
	// Onward also edits every later token, scored and generated ones included.
	Onward   bool      `json:"onward,omitempty"`
	Vector   []float32 `json:"vector"`
	Strength float64   `json:"strength"`
}

// Answer is the result of one query.
type Answer struct {
	// Prompt is the exact text that the model read, template included. A server
	// keeps its template to itself, so there it is the messages that were sent.
	Prompt string
	// Tokens is the prompt's length.
	Tokens int
	// LogProbs holds each option's log-probability, summed over its tokens and
	// not renormalised over the options. From a server it is NaN where it is
	// unknown, and minus infinity where no sample named the option.
	LogProbs []float64
	// Text is what was generated after Lead. Thought is the reasoning before it.
	Text, Thought string
	// Invalid marks reasoning that did not close within Think tokens, or an answer
	// that a server withheld. LogProbs, Text and States are then empty.
	Invalid bool
	// States[i][j] is the state of the j-th layer asked for by Reads[i].
	States [][][]float32
	// Usage is what a server counted for this answer.
	Usage Usage
}

// Usage counts requests to a server, the tokens that it read, and those that it wrote.
type Usage struct{ Requests, Input, Output int64 }
