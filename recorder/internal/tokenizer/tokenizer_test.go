package tokenizer

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"beliefscope/internal/need"
)

// expected holds Hugging Face's answers, from reference/tokenizer_ids.py.
type expected struct {
	Tokenizer  json.RawMessage
	IDs, Noise [][]int
	Decoded    []string
}

type reference struct {
	Strings []string
	Trained map[string]expected
	Real    expected
}

func readReference(t testing.TB) (ref reference) {
	t.Helper()
	file, err := os.Open("testdata/ids.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(text).Decode(&ref); err != nil || len(ref.Strings) != 1000 {
		t.Fatalf("%d strings: %v", len(ref.Strings), err)
	}
	return ref
}

func load(t testing.TB, text string) (*Tokenizer, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokenizer.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func (want expected) check(t *testing.T, tok *Tokenizer, texts []string) {
	for i, text := range texts {
		if got, _ := tok.Encode(text); !slices.Equal(got, want.IDs[i]) {
			t.Fatalf("%+q gives %v, want %v", text, got, want.IDs[i])
		}
	}
	for i, ids := range want.Noise {
		if got := tok.Decode(ids); got != want.Decoded[i] {
			t.Fatalf("%v decodes to %+q, want %+q", ids, got, want.Decoded[i])
		}
	}
}

func TestEachFamilysRulesMatchHuggingFace(t *testing.T) {
	ref := readReference(t)
	for _, rules := range []string{"llama3", "qwen", "gpt-oss", "smollm2"} {
		t.Run(rules, func(t *testing.T) {
			tok, err := load(t, "\ufeff"+string(ref.Trained[rules].Tokenizer))
			if err != nil {
				t.Fatal(err)
			}
			ref.Trained[rules].check(t, tok, ref.Strings)
			for _, text := range ref.Strings {
				checkOffsets(t, tok, text)
			}
		})
	}
}

func TestRealTokenizerMatchesHuggingFace(t *testing.T) {
	tok, err := Load(filepath.Join(need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct"), "tokenizer.json"))
	if err != nil {
		t.Fatal(err)
	}
	ref := readReference(t)
	ref.Real.check(t, tok, ref.Strings)
}

// checkOffsets checks that the tokens up to each offset spell the text up to it.
func checkOffsets(t *testing.T, tok *Tokenizer, text string) {
	t.Helper()
	ids, ends := tok.Encode(text)
	if !slices.IsSorted(ends) || (text != "" && ends[len(ends)-1] != len(text)) {
		t.Fatalf("%+q has offsets %v", text, ends)
	}
	changed := tok.nfc && !norm.NFC.IsNormalString(text)
	var spelt []byte
	for i, id := range ids {
		spelt = appendBytes(spelt, tok.spellings[id])
		want := text[:ends[i]]
		if changed && !strings.HasPrefix(norm.NFC.String(want), string(spelt)) && !strings.HasPrefix(want, string(spelt)) ||
			!changed && want != string(spelt) {
			t.Fatalf("%+q: %d tokens spell %+q, but end at %d", text, i+1, spelt, ends[i])
		}
	}
}

func FuzzOffsets(f *testing.F) {
	tok, err := load(f, string(readReference(f).Trained["llama3"].Tokenizer))
	if err != nil {
		f.Fatal(err)
	}
	f.Add("a\xff\xc3 <think>\xe4\xb8 12345\r\n")
	f.Add(strings.Repeat(" ", 3000) + strings.Repeat("ab", 2000))
	f.Fuzz(func(t *testing.T, text string) { checkOffsets(t, tok, text) })
}

func TestRefusals(t *testing.T) {
	good := string(readReference(t).Trained["qwen"].Tokenizer)
	for _, c := range []struct {
		old, new, want string
		unsupported    bool
	}{
		{`"type":"BPE"`, `"type":"Unigram"`, "Unigram", true},
		{`"type":"NFC"`, `"type":"NFKC"`, "NFKC", true},
		{`"type":"Split"`, `"type":"Metaspace"`, "Metaspace", true},
		{`"Isolated"`, `"Removed"`, "Split", true},
		{`"Regex":"`, `"Regex":"^\\w+|`, "pattern", true},
		{`"Regex":"`, `"Regex":"(`, "pattern", true},
		{`"byte_fallback":false`, `"byte_fallback":true`, "byte fallback", true},
		{`"add_prefix_space":false`, `"add_prefix_space":true`, "add_prefix_space", true},
		{`"rstrip":false`, `"rstrip":true`, "added token", true},
		{`"merges":[`, `"merges":[["no","such"],`, "merge 0", false},
		{`"!":0`, `"!":2000000000`, "id 2000000000", false},
		{good, good[:len(good)/2], "damaged", false},
		{good, "{}", "no vocabulary", false},
	} {
		_, err := load(t, strings.Replace(good, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "tokenizer.json") || errors.Is(err, errUnsupported) != c.unsupported {
			t.Errorf("want an error with %q, got %v", c.want, err)
		}
	}
}
