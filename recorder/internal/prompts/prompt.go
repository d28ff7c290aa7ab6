package prompts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/simd"
	"beliefscope/internal/table"
	"beliefscope/recorder/model"
)

const spanOpens, spanCloses = "[[", "]]"

// prompt is a row of the table.
type prompt struct {
	// place says where the row is, for errors.
	place string
	query model.Query
	// ends holds the first and the last place of each stretch that is read.
	ends   []model.Position
	values map[string]any
}

// chat matches the start of a list of messages, as JSON or Python prints it.
var chat = regexp.MustCompile(`(?s)^\s*\[\s*\{(?:.*['"](?:role|from)['"]\s*:.*[\]}]\s*$|\s*['"](?:role|content|from)['"]\s*:)`)

// roles holds the names that OpenAI's and ShareGPT's formats give to speakers.
var roles = map[string]string{
	"system": "system", "developer": "system", "user": "user", "human": "user", "assistant": "assistant", "gpt": "assistant", "model": "assistant",
}

// messagesIn reads a list of messages.
func messagesIn(text string) (messages []model.Message, err error) {
	var turns []struct {
		Role, From     string
		Content, Value any
	}
	if err := json.Unmarshal([]byte(table.AsJSON(text)), &turns); err != nil {
		return nil, fmt.Errorf("the prompt %.40q starts as a list of messages, but is not one (%w): write it as JSON", text, err)
	}
	for i, turn := range turns {
		role, content := cmp.Or(turn.Role, turn.From), turn.Content
		if content == nil {
			content = turn.Value
		}
		said, isText := content.(string)
		parts, _ := content.([]any)
		for _, part := range parts {
			fields, _ := part.(map[string]any)
			piece, ok := fields["text"].(string)
			if said, isText = said+piece, ok; !ok {
				break
			}
		}
		if roles[strings.ToLower(role)] == "" || !isText {
			return nil, fmt.Errorf("message %d of the prompt, with the role %q, cannot be sent: each needs the role system, user or assistant, and text alone as its content", i+1, role)
		}
		messages = append(messages, model.Message{Role: roles[strings.ToLower(role)], Content: said})
	}
	return messages, nil
}

func (p *prompt) parse(text string, s Settings) (err error) {
	messages := []model.Message{{Role: "user", Content: text}}
	if chat.MatchString(text) {
		if s.Plain {
			return errors.New("the prompt is a list of messages, which needs the chat template: do not set plain")
		}
		if messages, err = messagesIn(text); err != nil {
			return err
		}
	}
	if text == "[]" || !slices.ContainsFunc(messages, func(m model.Message) bool { return strings.TrimSpace(m.Content) != "" }) {
		return errors.New("the prompt holds no text: fill it in, or delete the row")
	}
	p.query = model.Query{Messages: messages, Plain: s.Plain}
	unmarked := fmt.Errorf("the prompt %.40q does not mark exactly one span: mark the words to read %slike this%s", text, spanOpens, spanCloses)
	for i, m := range messages {
		before, rest, opens := strings.Cut(m.Content, spanOpens)
		switch span, after, closed := strings.Cut(rest, spanCloses); {
		case s.Read == "mean" && m.Content != "":
			p.ends = append(p.ends, model.Position{Message: i, End: 1}, model.Position{Message: i, End: len(m.Content)})
		case s.Read != "span" || !opens:
		case !closed || strings.TrimSpace(span) == "" || strings.Contains(rest, spanOpens) || p.ends != nil:
			return unmarked
		default:
			messages[i].Content = before + span + after
			p.ends = []model.Position{{Message: i, End: len(before) + 1}, {Message: i, End: len(before) + len(span)}}
		}
	}
	if s.Read == "last" {
		p.ends = make([]model.Position, 2)
	} else if p.ends == nil {
		return unmarked
	}
	return nil
}

// locating is the query that finds the tokens of the prompt's ends, and computes nothing.
func (p prompt) locating() model.Query {
	for _, at := range p.ends {
		p.query.Reads = append(p.query.Reads, model.Read{Site: model.Residual, At: at, Layers: []int{}})
	}
	return p.query
}

// heldFloats bounds the states of one prompt that are held at once.
const heldFloats = 16 << 20

// read gives each prompt's row, with the mean of its tokens' states. It asks about them together.
func read(ctx context.Context, m model.Model, prompts []prompt, s Settings) ([]data.Row, error) {
	var queries []model.Query
	for _, p := range prompts {
		queries = append(queries, p.locating())
	}
	found, err := m.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	rows, reads := make([]data.Row, len(prompts)), make([][]model.Read, len(prompts))
	for i, p := range prompts {
		rows[i] = data.Row{Values: p.values, Prompt: found[i].Prompt, States: map[string][][]float32{}}
		for ends := range slices.Chunk(found[i].ReadAt, 2) {
			for token := ends[0]; token <= ends[1]; token++ {
				reads[i] = append(reads[i], model.Read{Site: s.Site, At: model.Token(token)})
			}
		}
	}
	for from, most := 0, max(heldFloats/((m.Info().Blocks+1)*m.Info().Width), 1); ; from += most {
		var asked []int
		queries = nil
		for i, p := range prompts {
			if from < len(reads[i]) {
				p.query.Reads = reads[i][from:min(from+most, len(reads[i]))]
				asked, queries = append(asked, i), append(queries, p.query)
			}
		}
		if asked == nil {
			return rows, nil
		}
		answers, err := m.Ask(ctx, queries)
		if err != nil {
			return nil, err
		}
		for j, i := range asked {
			rows[i].States[s.Read] = addStates(rows[i].States[s.Read], 1/float32(len(reads[i])), answers[j].States)
		}
	}
}

// addStates adds a share of each token's states to their sum, which is by layer.
func addStates(sum [][]float32, share float32, tokens [][][]float32) [][]float32 {
	for _, layers := range tokens {
		for layer, state := range layers {
			if layer == len(sum) {
				sum = append(sum, make([]float32, len(state)))
			}
			simd.Axpy(share, state, sum[layer])
		}
	}
	return sum
}
