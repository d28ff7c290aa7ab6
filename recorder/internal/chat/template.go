package chat

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"

	"beliefscope/recorder/internal/tokenizer"
	"beliefscope/recorder/model"
)

// nativeText is a template and tokenizer run in Go.
type nativeText struct {
	tokenizer *tokenizer.Tokenizer
	template  *jinja.Template
	tokens    map[string]string
	today     time.Time
}

// InGo starts a template and tokenizer that need no Python.
func InGo(f Format) (_ Text, err error) {
	if f.splitsSpecial {
		return nil, fmt.Errorf("%s: split_special_tokens is not implemented in the native tokenizer: use --backend transformers", f.Folder)
	}
	text := &nativeText{tokens: f.tokens, today: f.Today}
	// Jinja reads any line ending as "\n", and drops one at the very end.
	if text.template, err = jinja.Compile(strings.TrimSuffix(strings.ReplaceAll(f.Template, "\r\n", "\n"), "\n")); err != nil {
		return nil, fmt.Errorf("%s: cannot read the chat template (%w): try --backend transformers", f.Folder, err)
	}
	text.tokenizer, err = tokenizer.Load(filepath.Join(f.Folder, "tokenizer.json"), f.added...)
	return text, err
}

func (t *nativeText) Start() []int { return t.tokenizer.Start }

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
	ids, ends = t.tokenizer.Encode(text)
	return ids, ends, nil
}

func (t *nativeText) Detokenize(ids []int) (string, error) { return t.tokenizer.Decode(ids), nil }
