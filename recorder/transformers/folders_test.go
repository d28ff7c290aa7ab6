package transformers

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/safetensors"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
)

// Each test saves a tiny checkpoint in another way that means the same to Transformers,
// so both back ends must give its stored answers.

// copied gives one folder with the files of several.
func copied(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.CopyFS(dir, os.DirFS(conformance.Dir(name))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

type object = map[string]any

func readObject(dir, file string) (content object) {
	text, _ := os.ReadFile(filepath.Join(dir, file))
	_ = json.Unmarshal(text, &content)
	return content
}

// set changes some keys of a JSON file, or makes one.
func set(t *testing.T, dir, file string, changes object) {
	content := object{}
	maps.Copy(content, readObject(dir, file))
	maps.Copy(content, changes)
	write(t, filepath.Join(dir, file), string(must(json.Marshal(content))))
}

func bothAnswer(t *testing.T, dir, adapter string, cases ...conformance.Case) {
	t.Helper()
	var revisions []string
	check := func(t *testing.T, m model.Model) {
		for _, c := range cases {
			conformance.Compare(t, c.Name, ask(t, m, c.Query)[0], c.Answer, 2e-4)
		}
		if revisions = append(revisions, m.Info().Revision); revisions[0] != m.Info().Revision {
			t.Errorf("the revisions are %q", revisions)
		}
	}
	t.Run("native", func(t *testing.T) {
		m, err := native.Open(t.Context(), dir, native.Options{Adapter: adapter})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		check(t, m)
	})
	t.Run("transformers", func(t *testing.T) { check(t, open(t, dir, Options{Adapter: adapter})) })
}

func TestAStoredHeadWinsOverATie(t *testing.T) {
	dir := copied(t, "llama")
	set(t, dir, "config.json", object{"tie_word_embeddings": true})
	bothAnswer(t, dir, "", conformance.Cases(t, "llama")[0])
}

func TestATiedPairMayBeStoredUnderEitherName(t *testing.T) {
	dir := copied(t, "qwen2")
	path := filepath.Join(dir, "model.safetensors")
	const embedding, head = `"model.embed_tokens.weight"`, `"lm_head.weight"`
	write(t, path, strings.Replace(string(must(os.ReadFile(path))), embedding, head+strings.Repeat(" ", len(embedding)-len(head)), 1))
	file := must(safetensors.Open(path))
	defer file.Close()
	if _, ok := file.Tensor("lm_head.weight"); !ok {
		t.Fatal("the tensor was not renamed")
	}
	bothAnswer(t, dir, "", conformance.Cases(t, "qwen2")[0])
}

func TestTokensMayBeDeclaredBesideTheTokenizer(t *testing.T) {
	for name, declare := range map[string]func(first, second string, id int) (file string, keys object){
		"decoder": func(first, second string, id int) (string, object) {
			return "tokenizer_config.json", object{"added_tokens_decoder": map[int]object{id: {"content": first}, id + 1: {"content": second}}}
		},
		"special": func(first, second string, _ int) (string, object) {
			return "tokenizer_config.json", object{"additional_special_tokens": []string{second}, "pad_token": first}
		},
		"special map": func(first, second string, _ int) (string, object) {
			return "special_tokens_map.json", object{"additional_special_tokens": []string{first, second}}
		},
		"added": func(first, second string, id int) (string, object) {
			return "added_tokens.json", object{first: id, second: id + 1}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copied(t, "qwen3")
			added := readObject(dir, "tokenizer.json")["added_tokens"].([]any)
			kept := len(added) - 2
			set(t, dir, "tokenizer.json", object{"added_tokens": added[:kept]})
			file, keys := declare("<think>", "</think>", int(added[kept].(object)["id"].(float64)))
			set(t, dir, file, keys)
			bothAnswer(t, dir, "", conformance.Cases(t, "qwen3")[0])
		})
	}
}

func TestTheTokenizersFileWinsOverItsClass(t *testing.T) {
	dir := copied(t, "llama")
	set(t, dir, "tokenizer_config.json", object{"tokenizer_class": "GPT2Tokenizer"})
	bothAnswer(t, dir, "", conformance.Cases(t, "llama")[0])
}

func TestAnAdapterBesideTheWeightsIsUsed(t *testing.T) {
	dir := copied(t, "llama", "adapter")
	bothAnswer(t, dir, "", conformance.Cases(t, "adapter")[0])
	bothAnswer(t, dir, dir, conformance.Cases(t, "adapter")[0])
	_, err := native.Open(t.Context(), dir, native.Options{Adapter: conformance.Dir("adapter")})
	wantError(t, err, "an adapter of its own")
	examples, _ := lessons()
	_, err = open(t, dir, Options{}).Train(t.Context(), examples, Training{}, t.TempDir())
	wantError(t, err, "an adapter of its own")
}

func TestAnAdaptersOwnTextWins(t *testing.T) {
	want := conformance.Cases(t, "adapter")[0]
	base, adapter := copied(t, "llama"), copied(t, "adapter")
	write(t, filepath.Join(base, "chat_template.jinja"), "{{ messages[-1].content }}")
	write(t, filepath.Join(adapter, "chat_template.jinja"), readObject(base, "tokenizer_config.json")["chat_template"].(string))
	bothAnswer(t, base, adapter, want)

	for _, file := range []string{"tokenizer.json", "tokenizer_config.json"} {
		set(t, adapter, file, readObject(base, file))
		set(t, base, file, readObject(conformance.Dir("qwen2"), file))
	}
	bothAnswer(t, base, adapter, want)

	m := open(t, base, Options{})
	tuned := must(m.WithAdapter(t.Context(), adapter))
	conformance.Compare(t, "beside the bare model", ask(t, tuned, want.Query)[0], want.Answer, 2e-4)
	if bare := ask(t, m, model.Query{Messages: want.Query.Messages})[0]; bare.Prompt != want.Query.Messages[len(want.Query.Messages)-1].Content {
		t.Errorf("the bare model read %q", bare.Prompt)
	}
	if err := m.UseAdapter(t.Context(), adapter); err != nil || m.Info() != tuned.Info() {
		t.Errorf("%+v (%v), want %+v", m.Info(), err, tuned.Info())
	}
}

// startingWith has a folder's tokenizer put one of its added tokens before a text.
func startingWith(t *testing.T, dir, token string) {
	added := readObject(dir, "tokenizer.json")["added_tokens"].([]any)
	id := added[slices.IndexFunc(added, func(a any) bool { return a.(object)["content"] == token })].(object)["id"]
	single := []object{{"SpecialToken": object{"id": token, "type_id": 0}}, {"Sequence": object{"id": "A", "type_id": 0}}}
	set(t, dir, "tokenizer.json", object{"post_processor": object{"type": "Sequence", "processors": []object{{
		"type": "TemplateProcessing", "single": single, "pair": append(single, object{"Sequence": object{"id": "B", "type_id": 0}}),
		"special_tokens": object{token: object{"id": token, "ids": []any{id}, "tokens": []string{token}}},
	}}}})
}

// spelt is a stored case as plain text, without a prefix, and with only its last token read.
func spelt(c conformance.Case, without string) conformance.Case {
	text := strings.TrimPrefix(strings.TrimSuffix(c.Answer.Prompt, c.Query.Lead), without)
	c.Query.Plain, c.Query.Messages = true, []model.Message{{Role: "user", Content: text}}
	c.Query.Reads, c.Answer.States = c.Query.Reads[:1], c.Answer.States[:1]
	return c
}

func TestPlainTextGetsTheTokenizersStartOnce(t *testing.T) {
	const start = "<|begin_of_text|>"
	dir, c := copied(t, "llama"), conformance.Cases(t, "llama")[0]
	startingWith(t, dir, start)
	bothAnswer(t, dir, "", c, spelt(c, start), spelt(c, ""))

	// This template writes no start token, so a chat that is spelt out has none either.
	dir, c = copied(t, "qwen2"), conformance.Cases(t, "qwen2")[0]
	startingWith(t, dir, "<|endoftext|>")
	bothAnswer(t, dir, "", c, spelt(c, ""))

	m := must(native.Open(t.Context(), dir, native.Options{}))
	defer m.Close()
	q := model.Query{Plain: true, Messages: []model.Message{{Role: "user", Content: "世 and more"}}, Reads: []model.Read{{Site: model.Residual, At: model.Position{End: 3}}}}
	if a := ask(t, m, q)[0]; a.Prompt[:a.Ends[a.ReadAt[0]]] != "<|endoftext|>世" {
		t.Errorf("it read token %d of %q", a.ReadAt[0], a.Prompt)
	}
}
