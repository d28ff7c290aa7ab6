package live

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/games"
	"beliefscope/internal/list"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// Prompt is a query to look into. Its edits apply. If it thinks or generates, the
// model first writes, and what it wrote counts as more tokens of the prompt.
type Prompt struct {
	model.Query
	// moments are those of a game's episode, up to the one that is asked about.
	moments []games.Moment
}

// Text is a prompt with no chat template, and the options that may continue it.
// To use the template, set its Plain to false.
func Text(text string, options ...string) Prompt {
	return Prompt{Query: model.Query{Messages: []model.Message{{Role: "user", Content: text}}, Plain: true, Options: options}}
}

// Episode plays a game as [Position] does, and asks for the last action. Of a seat
// that only watches, it asks what is hidden.
func Episode(game games.Game, seed uint64) (Prompt, error) {
	moments, err := play(game, seed)
	if err != nil {
		return Prompt{}, err
	}
	switch last := moments[len(moments)-1]; {
	case len(last.Hidden) == 0:
		return Prompt{}, fmt.Errorf("nothing is hidden in the %s episode of seed %d: give its text to live.Text", game.Name(), seed)
	case len(last.Action.Options) == 0:
		return Prompt{ask.Belief(last.Text, last.Hidden[0], list.UpTo(len(last.Hidden[0].Question.Options))), moments}, nil
	default:
		return Prompt{ask.Action(last, list.UpTo(len(last.Action.Options))), moments}, nil
	}
}

// Pair is two prompts with the same two options. The first option is the answer to
// Recipient, and the second the answer to Donor.
type Pair struct{ Recipient, Donor Prompt }

const mostPairs = 10_000

// Pairs draws n pairs of a game's histories. Each one's answer is its best action.
func Pairs(game games.Paired, n int, seed uint64) ([]Pair, error) {
	if n < 1 || n > mostPairs {
		return nil, fmt.Errorf("cannot draw %d pairs: ask for 1 to %d", n, mostPairs)
	}
	pairs := make([]Pair, n)
	for i := range pairs {
		rng := rand.New(rand.NewPCG(seed, uint64(i)))
		actual, other, err := game.Pair(rng)
		if err != nil {
			return nil, err
		}
		if actual.Best() < 0 || other.Best() < 0 || actual.Best() == other.Best() {
			return nil, fmt.Errorf("the pairs of %s have no two best actions: give its moments Payoffs, or make each live.Pair yourself", game.Name())
		}
		order := rng.Perm(len(actual.Action.Options))
		prompt := func(moment games.Moment) Prompt {
			q := ask.Action(moment, order)
			q.Options = []string{q.Options[actual.Best()], q.Options[other.Best()]}
			return Prompt{q, []games.Moment{moment}}
		}
		pairs[i] = Pair{prompt(actual), prompt(other)}
	}
	return pairs, nil
}

// The parts of a prompt.
const (
	templatePart  = "template"
	messagePart   = "message"
	reasoningPart = "reasoning"
	leadPart      = "lead"
	generatedPart = "generated"
)

// spelt is a prompt whose tokens are known and fixed.
type spelt struct {
	// query gives those tokens, and neither thinks, generates nor reads.
	query     model.Query
	text      string
	ids, ends []int
	parts     []string
	// cue is the token at which recordings read the belief, or -1 outside a game.
	cue      int
	warnings []string
}

func (s spelt) token(i int) string {
	start := 0
	if i > 0 {
		start = s.ends[i-1]
	}
	return strings.ToValidUTF8(s.text[start:max(start, s.ends[i])], "\uFFFD")
}

func (m Model) askOne(q model.Query) (model.Answer, error) {
	answers, err := m.Ask(context.Background(), []model.Query{q})
	if err != nil {
		return model.Answer{}, unnumbered{err}
	}
	return answers[0], nil
}

// locate finds tokens. It runs the model only if the query thinks or generates.
func (m Model) locate(q model.Query, places ...model.Position) (model.Answer, error) {
	q.Options, q.Reads = nil, nil
	for _, at := range places {
		q.Reads = append(q.Reads, model.Read{Site: model.Residual, At: at, Layers: []int{}})
	}
	return m.askOne(q)
}

func (m Model) spell(p Prompt) (s spelt, err error) {
	if info := m.Info(); info.Synthetic || !info.HasStates() {
		return s, fmt.Errorf("%s shows no tokens: open a language model, or a trained player", info.Name)
	}
	bounds := []model.Position{{}} // the cue, then the two ends of each message
	for i, message := range p.Messages {
		if strings.TrimSpace(message.Content) != "" {
			bounds = append(bounds, model.Position{Message: i, End: 1}, model.Position{Message: i, End: len(message.Content)})
		}
	}
	inGame := p.moments != nil && len(p.Messages) > 0 && (p.Plain || strings.Contains(p.Messages[0].Content, ask.CueText))
	if inGame {
		bounds[0] = ask.Cue(p.Query)
	}
	silent := p.Query
	silent.Think, silent.Generate, silent.Edits = 0, nil, nil
	found, err := m.locate(silent, bounds...)
	if err != nil {
		return s, err
	}
	s = spelt{query: p.Query, text: found.Prompt, ids: found.IDs, ends: found.Ends, cue: -1}
	if s.query.Reads = nil; inGame {
		s.cue = found.ReadAt[0]
	}
	written := found
	if p.Think > 0 || p.Generate != nil {
		if written, err = m.write(&s); err != nil {
			return s, err
		}
	}
	s.parts = slices.Repeat([]string{templatePart}, len(s.ids))
	for ends := range slices.Chunk(found.ReadAt[1:], 2) {
		for i := ends[0]; i <= ends[1]; i++ {
			s.parts[i] = messagePart
		}
	}
	end := len(s.text) - len(written.Text)
	s.mark(generatedPart, end, len(s.text))
	if !written.Invalid {
		s.mark(leadPart, end-len(p.Lead), end)
		end -= len(p.Lead)
	}
	thought := strings.LastIndex(s.text[:end], written.Thought)
	s.mark(reasoningPart, thought, thought+len(written.Thought))
	return s, nil
}

// mark gives a part the tokens that end within some bytes.
func (s *spelt) mark(part string, from, to int) {
	for i, end := range s.ends {
		if from < end && end <= to {
			s.parts[i] = part
		}
	}
}

// write lets the model think and generate, and fixes what it wrote as plain text.
func (m Model) write(s *spelt) (model.Answer, error) {
	q := s.query
	var places []model.Position
	for _, e := range q.Edits {
		places = append(places, e.At)
	}
	a, err := m.locate(q, places...)
	if err != nil {
		return a, err
	}
	text := a.Prompt + a.Text
	switch {
	case a.Invalid && places != nil:
		return a, errors.New("the reasoning did not end, so the edits have no place: raise the prompt's Think")
	case a.Invalid:
		text += a.Thought
		s.warnings = append(s.warnings, fmt.Sprintf("The reasoning did not end within %d tokens, so the prompt stops in the middle of it: raise its Think.", q.Think))
	case q.Think > 0 && a.Thought == "":
		s.warnings = append(s.warnings, "The model wrote no reasoning. For one without a thinking mode, ask it to reason, and set the prompt's Generate.")
	}
	s.query = Text(text, q.Options...).Query
	for i, e := range q.Edits {
		e.At = model.Token(a.ReadAt[i])
		s.query.Edits = append(s.query.Edits, e)
	}
	whole, err := m.locate(s.query)
	s.text, s.ids, s.ends = whole.Prompt, whole.IDs, whole.Ends
	return a, err
}

// Tokens lists a prompt's tokens. The frame has the columns token, which is the
// index that [At] and [model.Token] take, id, text and part: template, message,
// reasoning, lead or generated.
func (m Model) Tokens(p Prompt) (Result, error) {
	s, err := m.spell(p)
	if err != nil {
		return Result{}, err
	}
	rows, words := newSheet("token", "id", "text", "part"), chart.Layer{Mark: chart.Words}
	for i, id := range s.ids {
		rows.add(i, id, s.token(i), s.parts[i])
		words.Points = append(words.Points, chart.Point{Label: s.token(i), Value: float64(i), Tip: map[string]string{
			"from the end": strconv.Itoa(i - len(s.ids)), "id": strconv.Itoa(id), "part": s.parts[i],
		}})
	}
	c := chart.Chart{
		Title: fmt.Sprintf("The prompt's %d tokens", len(s.ids)), Subtitle: m.subject(),
		Shade: chart.Shade{Title: "token"}, Layers: []chart.Layer{words},
	}
	if s.cue >= 0 {
		c.Caption = fmt.Sprintf("The cue, at which recordings read the belief, is token %s, or %d from the end.", tokenName(s.cue, s.token(s.cue)), s.cue-len(s.ids))
	}
	return Result{frame: rows.frame(), charts: []chart.Chart{c}, warnings: s.warnings}, nil
}

// readAt gives a read for each of some tokens.
func readAt(read model.Read, tokens []int) []model.Read {
	reads := make([]model.Read, len(tokens))
	for i, token := range tokens {
		read.At = model.Token(token)
		reads[i] = read
	}
	return reads
}
