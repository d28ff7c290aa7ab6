package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"

	"beliefscope/recorder/internal/tokenizer"
	"beliefscope/recorder/model"
)

// PlainTemplate serves a base model, which has no template of its own.
const PlainTemplate = `{{ bos_token or '' }}{% for message in messages %}{{ message['content'] + '\n\n' }}{% endfor %}`

// settings is what a checkpoint says about its chat format.
type settings struct {
	template string
	tokens   map[string]string // bos_token, eos_token and so on
}

func loadSettings(dir string) (settings, error) {
	// Later files win, as they do in Transformers.
	fields := make(map[string]json.RawMessage)
	source, err := readFile(dir, "chat_template.jinja")
	err = errors.Join(err,
		readJSON(dir, "chat_template.json", &fields),
		readJSON(dir, "special_tokens_map.json", &fields),
		readJSON(dir, "tokenizer_config.json", &fields))
	s := settings{tokens: make(map[string]string)}
	for name, value := range fields {
		var token struct{ Content string }
		if strings.HasSuffix(name, "_token") && (json.Unmarshal(value, &token.Content) == nil || json.Unmarshal(value, &token) == nil) && token.Content != "" {
			s.tokens[name] = token.Content
		}
	}
	var named []struct{ Name, Template string }
	if value := fields["chat_template"]; json.Unmarshal(value, &s.template) != nil && json.Unmarshal(value, &named) == nil {
		for _, entry := range named {
			if entry.Name == "default" {
				s.template = entry.Template
			}
		}
	}
	s.template = cmp.Or(string(source), s.template, PlainTemplate)
	// Jinja reads any line ending as "\n", and drops one at the very end.
	s.template = strings.TrimSuffix(strings.ReplaceAll(s.template, "\r\n", "\n"), "\n")
	return s, err
}

// nativeText is a template and tokenizer run in Go.
type nativeText struct {
	tokenizer *tokenizer.Tokenizer
	template  *jinja.Template
	tokens    map[string]string
	today     time.Time
}

func loadText(dir string) (*nativeText, error) {
	s, err := loadSettings(dir)
	if err != nil {
		return nil, err
	}
	text := &nativeText{tokens: s.tokens, today: s.today()}
	if text.template, err = jinja.Compile(s.template); err != nil {
		return nil, fmt.Errorf("%s: cannot read the chat template (%w): try --backend transformers", dir, err)
	}
	if text.tokenizer, err = tokenizer.Load(filepath.Join(dir, "tokenizer.json")); err != nil {
		return nil, err
	}
	return text, nil
}

func (t *nativeText) Render(messages []model.Message, think bool) (string, error) {
	turns := make([]jinja.Value, len(messages))
	for i, message := range messages {
		turns[i] = jinja.NewDict()
		turns[i].AsDict().Set("role", jinja.NewString(message.Role))
		turns[i].AsDict().Set("content", jinja.NewString(message.Content))
	}
	values := map[string]jinja.Value{
		"messages":              jinja.NewList(turns),
		"add_generation_prompt": jinja.NewBool(true),
		"enable_thinking":       jinja.NewBool(think),
		"tools":                 jinja.None(),
		"documents":             jinja.None(),
		"strftime_now":          strftime(t.today),
	}
	for name, token := range t.tokens {
		values[name] = jinja.NewString(token)
	}
	prompt, err := t.template.RenderValues(values)
	if err != nil {
		return "", fmt.Errorf("the model's chat template refused the messages: %w", err)
	}
	return prompt, nil
}

func (t *nativeText) Tokenize(text string) (ids, ends []int, err error) {
	ids, ends = t.tokenizer.EncodeOffsets(text)
	return ids, ends, nil
}

func (t *nativeText) Detokenize(ids []int) (string, error) { return t.tokenizer.Decode(ids), nil }
