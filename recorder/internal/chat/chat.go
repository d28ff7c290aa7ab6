// Package chat does the text work that the real back ends share. It turns a
// [model.Query] into a [Job] of token ids, and the numbers that come back into a
// [model.Answer]: templates, thinking, positions, options, sampling and stops.
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"beliefscope/internal/hub"
	"beliefscope/recorder/model"
)

// Runner is a model that knows only tokens.
type Runner interface {
	// Run returns one result per job, in order.
	Run(ctx context.Context, jobs []Job) ([]Result, error)
}

// Job is one checked prompt.
type Job struct {
	Tokens []int `json:"tokens"`
	// Options holds the tokens of each continuation of Tokens; none is empty.
	Options [][]int `json:"options"`
	Toward  int     `json:"toward"`
	Reads   []Read  `json:"reads"`
	// Edits apply in order. None has strength 0.
	Edits []Edit `json:"edits"`
	// Next, unless nil, generates. Call it with the logits that follow Tokens;
	// while it returns more, feed its token and call it with the new logits.
	Next func(logits []float32) (token int, more bool) `json:"-"`
	// Most bounds the calls of Next.
	Most int `json:"-"`
}

// Read is a [model.Read] at an index of [Job.Tokens], with its layers spelt out.
type Read struct {
	Site   model.Site `json:"site"`
	Token  int        `json:"token"`
	Layers []int      `json:"layers"`
	// A state of the lens holds the log-probabilities of the tokens Of, then those
	// of the Top likeliest tokens, then those tokens' ids.
	Of  []int `json:"of,omitempty"`
	Top int   `json:"top,omitempty"`

	Gradient bool `json:"gradient,omitempty"`
}

// Size is the length of each state that the read gives.
func (r Read) Size(info model.Info) int {
	switch r.Site {
	case model.Heads:
		return info.Heads * info.HeadWidth
	case model.Attention:
		return info.Heads * (r.Token + 1)
	case model.Lens:
		return len(r.Of) + 2*r.Top
	}
	return info.Width
}

// Edit is a [model.Edit] at an index of [Job.Tokens].
type Edit struct {
	Op       model.Op   `json:"op"`
	Site     model.Site `json:"site"`
	Layer    int        `json:"layer"`
	Token    int        `json:"token"`
	Onward   bool       `json:"onward"`
	Heads    []int      `json:"heads,omitempty"`
	Vector   []float32  `json:"vector"`
	Strength float64    `json:"strength"`
}

// Result holds a job's numbers, as in [model.Answer].
type Result struct {
	LogProbs []float64
	States   [][][]float32
}

// Text is a checkpoint's template and tokenizer.
type Text interface {
	// Render gives the messages and the opening of the model's turn.
	Render(messages []model.Message, think bool) (string, error)
	// Tokenize gives ids, and the byte offset at which each token ends.
	Tokenize(text string) (ids, ends []int, err error)
	Detokenize(ids []int) (string, error)
	// Start gives the tokens that the tokenizer puts before any text, unless it is told not to.
	Start() []int
}

// Chat speaks one checkpoint's format.
type Chat struct {
	// PlayerOf is as in [model.Info].
	PlayerOf string

	text     Text
	thinking *thinking // nil without a thinking mode
	stops    map[int]bool
	spelt    map[int]string // the tokens that the lens has named
	// start is the text of [Text.Start]. Plain text that begins with one of openings gets none.
	start    string
	openings []string
	// reasoning is how the checkpoint's makers sample it.
	reasoning sampling
	// Zero means that the checkpoint states no such limit.
	context, vocabulary int
}

// Load reads the template and tokenizer in a checkpoint's folder.
func Load(dir string) (*Chat, error) { return New(dir, "", InGo) }

// New is [Load] with the adapter in adapterDir, unless that is empty. Open starts the template and tokenizer.
func New(dir, adapterDir string, open func(Format) (Text, error)) (*Chat, error) {
	type limits struct {
		EOS        tokenIDs `json:"eos_token_id"`
		Context    int      `json:"max_position_embeddings"`
		Positions  int      `json:"n_positions"`
		Vocabulary int      `json:"vocab_size"`
	}
	var config struct {
		limits
		Text     limits `json:"text_config"`
		PlayerOf string `json:"beliefscope_player_of"`
	}
	generation := struct {
		limits
		sampling
		Sample bool `json:"do_sample"`
	}{sampling: sampling{Temperature: 1}}
	format, err := findFormat(dir, adapterDir)
	if err := errors.Join(err, readJSON(dir, "config.json", &config), readJSON(dir, "generation_config.json", &generation)); err != nil {
		return nil, err
	}
	text, err := open(format)
	if err != nil {
		return nil, err
	}
	c := &Chat{
		PlayerOf:   config.PlayerOf,
		text:       text,
		stops:      make(map[int]bool),
		spelt:      make(map[int]string),
		context:    cmp.Or(config.Context, config.Positions, config.Text.Context),
		vocabulary: cmp.Or(config.Vocabulary, config.Text.Vocabulary),
	}
	if generation.Sample && generation.Temperature > 0 {
		c.reasoning = generation.sampling
	}
	eos, _, err := text.Tokenize(format.tokens["eos_token"])
	if err != nil {
		return nil, err
	}
	if len(eos) == 1 {
		c.stops[eos[0]] = true
	}
	for _, ids := range []tokenIDs{config.EOS, config.Text.EOS, generation.EOS} {
		for _, id := range ids {
			c.stops[id] = true
		}
	}
	if c.thinking, err = findThinking(text); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if ids := text.Start(); len(ids) > 0 {
		c.start = c.Decode(ids)
		c.openings = append(c.templateOpenings(), c.start)
	}
	return c, nil
}

// templateOpenings gives what the template writes before a first message, of the user's or the system's.
func (c *Chat) templateOpenings() (openings []string) {
	for _, messages := range [][]model.Message{{{Role: "user", Content: mark}}, {{Role: "system", Content: mark}, {Role: "user"}}} {
		rendered, _ := c.text.Render(messages, false) // some templates refuse a system message
		if before, _, found := strings.Cut(rendered, mark); found && strings.TrimSpace(before) != "" {
			openings = append(openings, before)
		}
	}
	return openings
}

// Encode returns the ids of plain text, or nil if the tokenizer fails.
func (c *Chat) Encode(text string) []int {
	ids, _, _ := c.text.Tokenize(text)
	return ids
}

// Decode returns the text of ids, or nothing if the tokenizer fails.
func (c *Chat) Decode(ids []int) string {
	text, _ := c.text.Detokenize(ids)
	return text
}

// tokenIDs reads one id, a list of them, or null.
type tokenIDs []int

func (ids *tokenIDs) UnmarshalJSON(text []byte) error {
	if text[0] != '[' && text[0] != 'n' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]int)(ids))
}

// readJSON leaves value alone if the file does not exist.
func readJSON(dir, name string, value any) error {
	return optional(hub.ReadJSON(filepath.Join(dir, name), value))
}

func optional(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
