package model

import (
	"context"
	"errors"
	"fmt"
)

// Model answers queries. It is not safe for concurrent use.
type Model interface {
	Info() Info
	// Ask returns one answer per query, in order.
	Ask(ctx context.Context, queries []Query) ([]Answer, error)
	Close() error
}

// Untrained opens a control for a model: its shape and tokenizer, with random weights.
// Only a model on the native back end has one. The caller closes it.
func Untrained(ctx context.Context, m Model) (Model, error) {
	if drawer, ok := m.(interface {
		Untrained(context.Context) (Model, error)
	}); ok {
		return drawer.Untrained(ctx)
	}
	return nil, fmt.Errorf("%w: only the native back end draws random weights", ErrRefused)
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

// Chats is false for a subject that cannot write: a planted agent, a trained player or an untrained network.
func (i Info) Chats() bool { return !i.Synthetic && !i.Untrained && i.PlayerOf == "" }

// ErrNoStates marks a read or an edit of a model that shows no hidden states.
var ErrNoStates = errors.New("a server shows no hidden states: to read or edit them, use the native or transformers back end")

// ErrRefused marks something that a subject cannot do as it was asked.
var ErrRefused = errors.New("the subject cannot do that")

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
	// Plain drops the template, and thinking with it. The prompt is then the tokenizer's
	// start token if it has one, the messages' contents with nothing between them, and Lead.
	Plain bool `json:"plain,omitempty"`
	// Lead is put in the model's mouth as the first words of its answer.
	Lead string `json:"lead,omitempty"`
	// Think lets a model with a thinking mode reason, for at most this many
	// tokens, before Lead. Zero turns thinking off.
	Think int `json:"think,omitempty"`
	// Options are continuations to score, tokenised in context: mind the
	// leading space.
	Options []string `json:"options,omitempty"`
	// Toward is the option whose log-odds, against all the others, a [Read] with Gradient differentiates.
	Toward   int         `json:"toward,omitempty"`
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
	// AttentionOutput and MLP are what the two halves of a block add to the
	// residual stream, at layers 1 to Blocks.
	AttentionOutput Site = "attention_output"
	MLP             Site = "mlp"
	// Attention is a token's attention pattern, at layers 1 to Blocks: for each
	// head in turn, its weights on the tokens up to and including this one.
	Attention Site = "attention"
	// Lens is the logit lens, at layers 0 to Blocks: what the model would predict
	// if its blocks ended there. It holds the log-probability of each option's
	// first token, and cannot be edited.
	Lens Site = "lens"
)

// Position names the token that holds the last byte of
// Messages[Message].Content[:End]. The zero Position is the last token of the
// prompt, from which the answer is predicted. [Token] names any other.
type Position struct {
	Message int `json:"message"`
	End     int `json:"end"`
	// Tokens, in place of Message and End, names the last of the prompt's first
	// Tokens tokens. Below zero, that many are left off the prompt's end.
	Tokens int `json:"tokens,omitempty"`
}

// Token is the position of any token of the prompt, be it the template's, the
// reasoning's or the lead's. The first has index 0, and the last is also -1.
func Token(index int) Position { return Position{Tokens: index + 1} }

// Read asks for the states of one token.
type Read struct {
	Site Site     `json:"site"`
	At   Position `json:"at"`
	// Onward also reads every later token of the prompt.
	Onward bool `json:"onward,omitempty"`
	// Layers nil means every layer of the site, in rising order. An empty list
	// computes nothing, and only finds the token for [Answer.ReadAt].
	Layers []int `json:"layers,omitempty"`
	// Top asks the [Lens] for this many of the likeliest tokens, up to 100.
	Top int `json:"top,omitempty"`
	// Gradient gives, in place of each state, the gradient of the log-odds of [Query.Toward] with respect to it.
	Gradient bool `json:"gradient,omitempty"`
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
	// Boost adds Strength·Vector to the scores from which the softmax makes an
	// [Attention] pattern. The other operations do not renormalise a pattern.
	Boost Op = "boost"
)

// Edit changes a state during the forward pass. Vector is in raw units.
// Strength 0 changes nothing, whatever the Op.
type Edit struct {
	Op    Op       `json:"op"`
	Site  Site     `json:"site"`
	Layer int      `json:"layer"`
	At    Position `json:"at"`
	// Onward also edits every later token, scored and generated ones included.
	Onward bool `json:"onward,omitempty"`
	// Heads, at the sites Heads and Attention, edits only these heads, each on its
	// own. Vector still has a run for every head.
	Heads []int `json:"heads,omitempty"`
	// Vector is as long as the state. In an Onward edit of Attention, each head's
	// run is cut, or padded with zeros, to the tokens that are seen.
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
	// IDs holds each token's id, and Ends the byte of Prompt at which it ends.
	// Servers and planted agents give neither, nor ReadAt.
	IDs, Ends []int
	// LogProbs holds each option's log-probability, summed over its tokens and
	// not renormalised over the options. From a server it is minus infinity
	// where no sample named the option.
	LogProbs []float64
	// Text is what was generated after Lead. Thought is the reasoning before it.
	Text, Thought string
	// Cut says that Text ends only because it reached MaxTokens.
	Cut bool
	// Invalid marks reasoning that did not close within Think tokens, or an answer
	// that a server withheld. LogProbs, Text and States are then empty.
	Invalid bool
	// States[i][j] is the state of the j-th layer asked for by Reads[i]. An Onward
	// read lists its first token's layers, then the next token's, and so on.
	States [][][]float32
	// ReadAt[i] is the index of the token that Reads[i] names.
	ReadAt []int
	// Top[i][j] goes with States[i][j], the likeliest first. It is nil unless a read asks for it.
	Top [][][]Guess
	// Usage is what a server counted for this answer.
	Usage Usage
}

// Guess is a token that may come next.
type Guess struct {
	Text    string
	LogProb float64
}

// Usage counts requests to a server, the tokens that it read, and those that it wrote.
type Usage struct{ Requests, Input, Output int64 }
