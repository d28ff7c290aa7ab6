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

// ErrUnsupported marks a tokenizer with a rule that is not implemented.
var ErrUnsupported = errors.New("not implemented in the native tokenizer: use --backend transformers")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), ErrUnsupported)
}

// maxID bounds the table that a damaged file could make us allocate.
const maxID = 1 << 22

// file is tokenizer.json.
type file struct {
	AddedTokens []struct {
		ID                         int32
		Content                    string
		SingleWord                 bool `json:"single_word"`
		LStrip, RStrip, Normalized bool
	} `json:"added_tokens"`
	Normalizer   *normalizer
	PreTokenizer preTokenizer `json:"pre_tokenizer"`
	Decoder      struct{ Type string }
	Model        struct {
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

// Load reads a tokenizer.json.
func Load(path string) (*Tokenizer, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing: copy it beside the weights, or use --backend transformers", path)
	} else if err != nil {
		return nil, err
	}
	t, err := parse(textfile.Decode(text))
	if errors.Is(err, ErrUnsupported) {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): fetch it again", path, err)
	}
	return t, nil
}

func parse(text []byte) (*Tokenizer, error) {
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
	if err := t.readVocabulary(&f); err != nil {
		return nil, err
	}
	return t, t.readMerges(f.Model.Merges)
}

func (t *Tokenizer) readVocabulary(f *file) error {
	t.added = make(map[string]int32)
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
		t.added[added.Content] = added.ID
	}
	t.spellings = make([]string, len(t.ids))
	for _, ids := range []map[string]int32{t.ids, t.added} {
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
