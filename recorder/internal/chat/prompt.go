package chat

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode"

	"beliefscope/recorder/model"
)

// longestToken bounds a token's bytes, so that a prompt far past the context
// is refused before it is tokenised.
const longestToken = 128

// mark stands for a message, to find where a template puts it.
const mark = "\uE000mark\uE001"

// prompt is a query as text and tokens.
type prompt struct {
	*Chat
	query     model.Query
	think     bool
	text      string
	ids, ends []int
	starts    map[int]int // where each located message begins in text
	// started is true if text begins with the tokenizer's start tokens, which were added to it.
	started bool
	// readAt holds the first token of each of the query's reads.
	readAt []int
}

// open renders a query up to its reasoning or, without any, up to its lead.
func (c *Chat) open(q model.Query) (*prompt, error) {
	p := &prompt{Chat: c, query: q, think: q.Think > 0 && c.thinking != nil && !q.Plain, starts: make(map[int]int)}
	if q.Plain {
		var text strings.Builder
		for i, message := range q.Messages {
			p.starts[i] = text.Len()
			text.WriteString(message.Content)
		}
		p.text = text.String()
		if p.started = c.start != "" && !slices.ContainsFunc(c.openings, func(opening string) bool { return strings.HasPrefix(p.text, opening) }); p.started {
			p.text = c.start + p.text
			for i := range p.starts {
				p.starts[i] += len(c.start)
			}
		}
		return p, nil
	}
	text, err := c.text.Render(q.Messages, p.think)
	// A message can turn thinking off, as /no_think does in SmolLM3's template.
	p.think = p.think && !c.thinking.closed(text)
	p.text = c.thinking.opening(text, p.think)
	return p, err
}

// split tokenises a text that begins as the prompt does. Added start tokens are
// set apart, as some tokenizers mark only a text's first word with a space.
func (p *prompt) split(text string) (ids, ends []int, err error) {
	rest, ok := strings.CutPrefix(text, p.start)
	if !ok || !p.started {
		return p.Chat.text.Tokenize(text)
	}
	ids, ends, err = p.Chat.text.Tokenize(rest)
	for i := range ends {
		ends[i] += len(p.start)
	}
	start := p.Chat.text.Start()
	return slices.Concat(start, ids), append(slices.Repeat([]int{len(p.start)}, len(start)), ends...), err
}

func (p *prompt) tokenize() (err error) {
	if p.context > 0 && len(p.text)/longestToken > p.context {
		return fmt.Errorf("the prompt has %d bytes, far past the model's context of %d tokens: shorten it", len(p.text), p.context)
	}
	if p.ids, p.ends, err = p.split(p.text); err != nil {
		return err
	}
	if len(p.ids) == 0 {
		return errors.New("the prompt is empty")
	}
	return p.fits(p.ids, 0)
}

// fits checks that the model has these ids, and room for more after the prompt.
func (p *prompt) fits(ids []int, more int) error {
	if id := slices.Max(ids); p.vocabulary > 0 && id >= p.vocabulary {
		return fmt.Errorf("token %q has id %d, but the model has %d tokens: the tokenizer is another model's", p.Decode([]int{id}), id, p.vocabulary)
	}
	if p.context > 0 && more > p.context-len(p.ids) {
		return fmt.Errorf("a prompt of %d tokens and %d more do not fit the model's context of %d: shorten them", len(p.ids), more, p.context)
	}
	return nil
}

// token returns the index of the token at a position.
func (p *prompt) token(at model.Position) (int, error) {
	if at.End == 0 {
		index := at.Tokens - 1
		if index < -len(p.ids) || index >= len(p.ids) {
			return 0, fmt.Errorf("no token %d: the prompt has tokens 0 to %d, or %d to -1 from its end", index, len(p.ids)-1, -len(p.ids))
		}
		return (index + len(p.ids)) % len(p.ids), nil
	}
	start, err := p.messageStart(at.Message)
	if err != nil {
		return 0, err
	}
	// Templates may trim a message; a position in what was cut moves to the
	// nearest byte that was kept.
	content, end := p.query.Messages[at.Message].Content, at.End
	if !strings.HasPrefix(p.text[start:], content) {
		end -= len(content) - len(strings.TrimLeftFunc(content, unicode.IsSpace))
		content = strings.TrimSpace(content)
		end = min(max(end, 1), len(content))
	}
	if content == "" || !strings.HasPrefix(p.text[start:], content) {
		return 0, fmt.Errorf("the chat template rewrites message %d, so no position in it can be found", at.Message)
	}
	return min(sort.SearchInts(p.ends, start+end), len(p.ids)-1), nil
}

// messageStart finds a message by rendering a mark in its place: searching for
// its text could find the same words elsewhere.
func (p *prompt) messageStart(index int) (int, error) {
	if start, ok := p.starts[index]; ok {
		return start, nil
	}
	messages := slices.Clone(p.query.Messages)
	messages[index].Content = mark
	marked, err := p.Chat.text.Render(messages, p.think)
	if err != nil {
		return 0, err
	}
	before, _, found := strings.Cut(marked, mark)
	if !found || !strings.HasPrefix(p.text, before) {
		return 0, fmt.Errorf("the chat template drops or moves message %d, so no position in it can be found", index)
	}
	p.starts[index] = len(before)
	return len(before), nil
}

// options tokenises each option as a continuation of the prompt.
func (p *prompt) options() ([][]int, error) {
	if len(p.query.Options) == 0 {
		return nil, nil
	}
	// The last few tokens are context enough, if they come out the same alone.
	text, ids := p.text, p.ids
	if from := len(ids) - 24; from > 0 {
		if tail := text[p.ends[from-1]:]; slices.Equal(p.Encode(tail), ids[from:]) {
			text, ids = tail, ids[from:]
		}
	}
	options := make([][]int, len(p.query.Options))
	for i, option := range p.query.Options {
		joined, _, err := p.split(text + option)
		if err != nil {
			return nil, err
		}
		if len(joined) > len(ids) && slices.Equal(joined[:len(ids)], ids) {
			options[i] = joined[len(ids):]
		} else if p.query.Lead == "" && !p.query.Plain {
			// An answer starts a new token whatever the template ends with.
			options[i] = p.Encode(option)
		}
		if len(options[i]) == 0 {
			return nil, fmt.Errorf("option %q joins the end of the prompt, %q, in one token: end the prompt at a whole word, and start each option with the space",
				option, p.Decode(ids[max(0, len(ids)-4):]))
		}
		if err := p.fits(options[i], len(options[i])); err != nil {
			return nil, err
		}
	}
	return options, nil
}

// edits places the query's edits. While the model reasons, the end of the prompt
// does not exist yet, so edits that count from there wait.
func (p *prompt) edits(info model.Info, reasoning bool) ([]Edit, error) {
	var edits []Edit
	for i, e := range p.query.Edits {
		if reasoning && e.At.End == 0 && e.At.Tokens <= 0 {
			continue
		}
		token, err := p.token(e.At)
		if reasoning && e.At.Tokens > 0 {
			token, err = e.At.Tokens-1, nil
		}
		switch {
		case e.Strength == 0 && (err == nil || e.At.End > 0):
			continue
		case err != nil:
			return nil, fmt.Errorf("edit %d: %w", i, err)
		case e.Site == model.Attention && !e.Onward && len(e.Vector) != info.Heads*(token+1):
			return nil, fmt.Errorf("edit %d: the pattern covers %d tokens, but token %d sees %d: take it from a prompt that is as long",
				i, len(e.Vector)/max(info.Heads, 1), token, token+1)
		}
		edits = append(edits, Edit{Op: e.Op, Site: e.Site, Layer: e.Layer, Token: token, Onward: e.Onward, Heads: e.Heads, Vector: e.Vector, Strength: e.Strength})
	}
	return edits, nil
}

// job adds the lead and gives everything but generation.
func (p *prompt) job(info model.Info) (job Job, err error) {
	p.text += p.query.Lead
	if err = p.tokenize(); err != nil {
		return job, err
	}
	job.Tokens, job.Toward = p.ids, p.query.Toward
	if job.Options, err = p.options(); err != nil {
		return job, err
	}
	if job.Reads, err = p.reads(info.Blocks, job.Options); err != nil {
		return job, err
	}
	job.Edits, err = p.edits(info, false)
	return job, err
}

// Prepare gives the job and the prompt of a query without running a model, and
// so with no thinking or generation.
func (c *Chat) Prepare(info model.Info, q model.Query) (Job, string, error) {
	if err := q.Check(info); err != nil {
		return Job{}, "", err
	}
	q.Think = 0
	p, err := c.open(q)
	if err != nil {
		return Job{}, "", err
	}
	job, err := p.job(info)
	return job, p.text, err
}
