package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/textfile"
	"beliefscope/recorder/internal/tokenizer"
)

// Format is where a checkpoint's template and tokenizer come from. Both back ends are given the same.
type Format struct {
	// Folder holds the tokenizer.
	Folder   string
	Template string
	// Today is the date that the template sees, so that a prompt is the same on any day.
	Today time.Time
	settings
}

// plainTemplate serves a base model, which has no template of its own.
const plainTemplate = `{{ bos_token or '' }}{% for message in messages %}{{ message['content'] + '\n\n' }}{% endfor %}`

// findFormat takes the tokenizer and the template that were saved with an adapter, since it
// was tuned with those, and otherwise the model's.
func findFormat(dir, adapterDir string) (Format, error) {
	base, err := loadSettings(dir)
	f := Format{Folder: dir, settings: base}
	var own settings
	if err == nil && adapterDir != "" {
		own, err = loadSettings(adapterDir)
		for _, vocabulary := range []string{"tokenizer.json", "tokenizer.model", "vocab.json"} {
			if _, missing := os.Stat(filepath.Join(adapterDir, vocabulary)); missing == nil {
				f.Folder, f.settings = adapterDir, own
			}
		}
	}
	f.Template = cmp.Or(own.template, base.template, plainTemplate)
	f.Today = today(f.Template)
	return f, err
}

// settings is what a folder says about its text, besides tokenizer.json.
type settings struct {
	template string
	tokens   map[string]string // bos_token, eos_token and so on
	// added holds the tokens that it declares, in the order in which Transformers adds them.
	added []tokenizer.Added
	// splitsSpecial is true if special tokens are to be spelt out like other text.
	splitsSpecial bool
}

// namedTokens come before any other special token.
var namedTokens = []string{"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}

func loadSettings(dir string) (settings, error) {
	fields := make(map[string]json.RawMessage)
	var declared struct {
		Added map[int]tokenizer.Added `json:"added_tokens_decoder"`
		Split bool                    `json:"split_special_tokens"`
	}
	source, err := os.ReadFile(filepath.Join(dir, "chat_template.jinja"))
	err = cmp.Or(optional(err), readJSON(dir, "chat_template.json", &fields), readJSON(dir, "tokenizer_config.json", &fields), readJSON(dir, "tokenizer_config.json", &declared))
	if declared.Added == nil { // only then does Transformers read the two older files
		var ids map[string]int
		err = errors.Join(err, readJSON(dir, "special_tokens_map.json", &fields), readJSON(dir, "added_tokens.json", &ids))
		declared.Added = make(map[int]tokenizer.Added)
		for content, id := range ids {
			declared.Added[id] = tokenizer.Added{Content: content, Normalized: true}
		}
	}
	s := settings{tokens: make(map[string]string), splitsSpecial: declared.Split}
	for _, id := range slices.Sorted(maps.Keys(declared.Added)) {
		s.added = append(s.added, declared.Added[id])
	}
	// Fields of other shapes are no tokens.
	var extra []json.RawMessage
	if _ = json.Unmarshal(fields["extra_special_tokens"], &extra); len(extra) == 0 {
		_ = json.Unmarshal(fields["extra_special_tokens"], &fields)
		_ = json.Unmarshal(fields["additional_special_tokens"], &extra)
	}
	declare := func(value json.RawMessage) string {
		var token tokenizer.Added
		if json.Unmarshal(value, &token.Content) == nil || json.Unmarshal(value, &token) == nil {
			s.added = append(s.added, token)
		}
		return token.Content
	}
	for _, name := range slices.Concat(namedTokens, slices.Sorted(maps.Keys(fields))) {
		if strings.HasSuffix(name, "_token") {
			if content := declare(fields[name]); content != "" {
				s.tokens[name] = content
			}
		}
	}
	for _, value := range extra {
		declare(value)
	}

	var named []struct{ Name, Template string }
	if value := fields["chat_template"]; json.Unmarshal(value, &s.template) != nil && json.Unmarshal(value, &named) == nil {
		for _, entry := range named {
			if entry.Name == "default" {
				s.template = entry.Template
			}
		}
	}
	if s.template = cmp.Or(string(textfile.Decode(source)), s.template); s.template == "" && named != nil {
		err = errors.Join(err, fmt.Errorf(`%s has chat templates, but none named "default": save the one to use as chat_template.jinja`, dir))
	}
	return s, err
}
