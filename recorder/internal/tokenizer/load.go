package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"beliefscope/internal/textfile"
)

// errUnsupported marks a tokenizer with a rule that is not implemented.
var errUnsupported = errors.New("not implemented in the native tokenizer: use --backend transformers")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), errUnsupported)
}

// maxID bounds the table that a damaged file could make us allocate.
const maxID = 1 << 22

// Added is a token that is matched before the text is split into words.
type Added struct {
	ID                         int32
	Content                    string
	SingleWord                 bool `json:"single_word"`
	LStrip, RStrip, Normalized bool
}

// file is tokenizer.json.
type file struct {
	AddedTokens   []Added       `json:"added_tokens"`
	PostProcessor postProcessor `json:"post_processor"`
	Normalizer    *normalizer
	PreTokenizer  preTokenizer `json:"pre_tokenizer"`
	Decoder       struct{ Type string }
	Model         struct {
		Type         string
		Dropout      float64
		UnkToken     string `json:"unk_token"`
		Prefix       string `json:"continuing_subword_prefix"`
		Suffix       string `json:"end_of_word_suffix"`
		ByteFallback bool   `json:"byte_fallback"`
		IgnoreMerges bool   `json:"ignore_merges"`
		Vocab        map[string]int32
		Merges       json.RawMessage
	}
}

type normalizer struct {
	Type        string
	Normalizers []normalizer
}

// isNFC reports whether the normalizer is NFC, as opposed to nothing.
func (n *normalizer) isNFC() (bool, error) {
	switch {
	case n == nil || (n.Type == "Sequence" && len(n.Normalizers) == 0):
		return false, nil
	case n.Type == "Sequence" && len(n.Normalizers) == 1:
		return n.Normalizers[0].isNFC()
	case n.Type == "NFC":
		return true, nil
	}
	return false, unsupported("the normalizer %q", n.Type)
}

type postProcessor struct {
	Type       string
	Processors []postProcessor
	Single     []struct{ SpecialToken *struct{ ID string } }
	Special    map[string]struct{ IDs []int } `json:"special_tokens"`
}

// start gives the tokens that go before a text.
func (p postProcessor) start() (ids []int, err error) {
	if !slices.Contains([]string{"", "ByteLevel", "Sequence", "TemplateProcessing"}, p.Type) {
		return nil, unsupported("the post-processor %q", p.Type)
	}
	for _, step := range p.Processors {
		first, err := step.start()
		if ids = append(first, ids...); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(p.Single) && p.Single[i].SpecialToken != nil; i++ {
		ids = append(ids, p.Special[p.Single[i].SpecialToken.ID].IDs...)
	}
	return ids, nil
}

// declare adds the tokens that the file lacks. As in Transformers, a new one takes the next free id.
func (f *file) declare(tokens []Added) {
	next, known := int32(len(f.Model.Vocab)), make(map[string]int)
	for i, token := range f.AddedTokens {
		next, known[token.Content] = max(next, token.ID+1), i
	}
	for _, token := range tokens {
		if i, ok := known[token.Content]; ok {
			old := &f.AddedTokens[i]
			old.SingleWord = old.SingleWord || token.SingleWord || token.LStrip || token.RStrip // any of which is refused
		} else if token.Content != "" {
			if token.ID, ok = f.Model.Vocab[token.Content]; !ok {
				token.ID, next = next, next+1
			}
			known[token.Content], f.AddedTokens = len(f.AddedTokens), append(f.AddedTokens, token)
		}
	}
}

// Load reads a tokenizer.json, and adds the tokens that the files beside it declare.
func Load(path string, declared ...Added) (*Tokenizer, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing: copy it beside the weights, or use --backend transformers", path)
	} else if err != nil {
		return nil, err
	}
	t, err := parse(textfile.Decode(text), declared)
	if errors.Is(err, errUnsupported) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): fetch it again", path, err)
	}
	return t, nil
}

func parse(text []byte, declared []Added) (*Tokenizer, error) {
	var f file
	err := json.Unmarshal(text, &f)
	// Other models have other shapes, so their name comes before a type error.
	if kind := f.Model.Type; kind != "BPE" && kind != "" {
		return nil, unsupported("the model %q", kind)
	}
	switch m := f.Model; {
	case err != nil:
		return nil, err
	case len(m.Vocab) == 0:
		return nil, errors.New("no vocabulary")
	case m.ByteFallback || m.Dropout != 0 || m.Prefix != "" || m.Suffix != "":
		return nil, unsupported("BPE with byte fallback, dropout or word affixes")
	case f.Decoder.Type != "ByteLevel":
		return nil, unsupported("the decoder %q", f.Decoder.Type)
	}
	t := &Tokenizer{ids: f.Model.Vocab, ignoreMerges: f.Model.IgnoreMerges}
	if t.nfc, err = f.Normalizer.isNFC(); err != nil {
		return nil, err
	}
	if t.splitters, err = f.PreTokenizer.splitters(); err != nil {
		return nil, err
	}
	if t.Start, err = f.PostProcessor.start(); err != nil {
		return nil, err
	}
	f.declare(declared)
	if err := t.readVocabulary(&f); err != nil {
		return nil, err
	}
	return t, t.readMerges(f.Model.Merges)
}

func (t *Tokenizer) readVocabulary(f *file) error {
	byContent := make(map[string]int32)
	for _, added := range f.AddedTokens {
		if added.SingleWord || added.LStrip || added.RStrip {
			return unsupported("the added token %q, which depends on the spaces around it,", added.Content)
		}
		if added.Content == "" {
			continue
		}
		table := &t.rawAdded
		if added.Normalized {
			table = &t.normalAdded
		}
		list := append(table[added.Content[0]], addedToken{added.Content, added.ID})
		slices.SortStableFunc(list, func(a, b addedToken) int { return len(b.text) - len(a.text) })
		table[added.Content[0]] = list
		byContent[added.Content] = added.ID
	}
	t.spellings = make([]string, len(t.ids))
	for _, ids := range []map[string]int32{t.ids, byContent} {
		for spelling, id := range ids {
			if id < 0 || id >= maxID {
				return fmt.Errorf("token %q has id %d", spelling, id)
			}
			for int(id) >= len(t.spellings) {
				t.spellings = append(t.spellings, "")
			}
			t.spellings[id] = spelling
		}
	}
	for b, letter := range letterOf {
		id, ok := t.ids[string(letter)]
		if !ok && f.Model.UnkToken != "" {
			return unsupported("an unknown token that stands for missing bytes")
		} else if !ok {
			id = -1
		}
		t.byteIDs[b] = id
	}
	return nil
}

// readMerges reads either form of the list: ["a b"] or [["a", "b"]].
func (t *Tokenizer) readMerges(list json.RawMessage) error {
	var pairs [][2]string
	if bytes.HasPrefix(bytes.TrimLeft(bytes.TrimPrefix(list, []byte("[")), " \t\r\n"), []byte(`"`)) {
		var lines []string
		if err := json.Unmarshal(list, &lines); err != nil {
			return fmt.Errorf("merges: %w", err)
		}
		pairs = make([][2]string, len(lines))
		for i, line := range lines {
			pairs[i][0], pairs[i][1], _ = strings.Cut(line, " ")
		}
	} else if err := json.Unmarshal(list, &pairs); err != nil {
		return fmt.Errorf("merges: %w", err)
	}
	t.merges = make(map[pair]merge, len(pairs))
	for rank, p := range pairs {
		left, hasLeft := t.ids[p[0]]
		right, hasRight := t.ids[p[1]]
		joined, hasJoined := t.ids[p[0]+p[1]]
		if !hasLeft || !hasRight || !hasJoined {
			return fmt.Errorf("merge %d, of %q and %q, is outside the vocabulary", rank, p[0], p[1])
		}
		t.merges[pair{left, right}] = merge{int32(rank), joined}
	}
	return nil
}
