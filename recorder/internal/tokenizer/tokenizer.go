// Package tokenizer runs the byte-level BPE tokenizers of Hugging Face's
// tokenizer.json, which Llama 3, Qwen, SmolLM2 and gpt-oss use.
//
// It gives the ids that Hugging Face gives with add_special_tokens=False: chat
// templates write their own. A file with a rule that is not implemented is
// refused rather than approximated.
package tokenizer

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// Tokenizer turns text into token ids and back. It is safe for concurrent use.
type Tokenizer struct {
	// Start holds the tokens that add_special_tokens=True puts before a text.
	Start []int

	// Added tokens are matched in the raw text, or in the normalised text.
	rawAdded, normalAdded addedTokens
	nfc                   bool
	splitters             []splitter

	ids          map[string]int32 // by spelling in tokenizer.json
	spellings    []string
	byteIDs      [256]int32 // -1 for a byte outside the vocabulary
	merges       map[pair]merge
	ignoreMerges bool
}

// Encode returns the ids of a text, and the byte offset in it at which each token ends.
// A token that ends within a character changed by normalisation is given that
// character's end.
func (t *Tokenizer) Encode(text string) (ids, ends []int) {
	e := encoder{Tokenizer: t}
	t.rawAdded.split(text, 0, e.emit, e.normalise)
	return e.out, e.ends
}

// encoder holds the output and the scratch space of one call.
type encoder struct {
	*Tokenizer
	out, ends []int
	symbols   []symbol
	queue     mergeQueue
}

func (e *encoder) emit(id int32, end int) {
	e.out = append(e.out, int(id))
	e.ends = append(e.ends, end)
}

func (e *encoder) normalise(text string, offset int) {
	words := func(text string, offset int) { e.splitWords(text, offset, e.splitters) }
	if !e.nfc || norm.NFC.IsNormalString(text) {
		e.normalAdded.split(text, offset, e.emit, words)
		return
	}
	var normal []byte
	var origin []int // origin[i] is where normal[:i+1] ends in text
	for start := 0; start < len(text); {
		end := start + max(1, norm.NFC.NextBoundaryInString(text[start:], true))
		segment := norm.NFC.String(text[start:end])
		for i := range len(segment) {
			if segment == text[start:end] {
				origin = append(origin, start+i+1)
			} else {
				origin = append(origin, end)
			}
		}
		normal = append(normal, segment...)
		start = end
	}
	first := len(e.ends)
	e.normalAdded.split(string(normal), 0, e.emit, words)
	for i := first; i < len(e.ends); i++ {
		e.ends[i] = offset + origin[e.ends[i]-1]
	}
}

func (e *encoder) splitWords(text string, offset int, splitters []splitter) {
	if len(splitters) == 0 {
		e.encodeWord(text, offset)
		return
	}
	start := 0
	cut := func(end int) {
		if end > start {
			e.splitWords(text[start:end], offset+start, splitters[1:])
			start = end
		}
	}
	splitters[0](text, cut)
	cut(len(text))
}

// Decode returns the text of ids, special tokens included. Unknown ids are
// skipped, and broken UTF-8 becomes U+FFFD as it does in Hugging Face's.
func (t *Tokenizer) Decode(ids []int) string {
	var raw []byte
	for _, id := range ids {
		if id >= 0 && id < len(t.spellings) {
			raw = appendBytes(raw, t.spellings[id])
		}
	}
	text, _ := unicode.UTF8.NewDecoder().Bytes(raw) // it replaces what it cannot decode
	return string(text)
}

// addedTokens lists tokens by their first byte, longest first.
type addedTokens [256][]addedToken

type addedToken struct {
	text string
	id   int32
}

// split passes on the added tokens in text, and the stretches between them.
func (a *addedTokens) split(text string, offset int, token func(id int32, end int), between func(text string, offset int)) {
	start := 0
	for i := 0; i < len(text); i++ {
		for _, added := range a[text[i]] {
			if !strings.HasPrefix(text[i:], added.text) {
				continue
			}
			if i > start {
				between(text[start:i], offset+start)
			}
			start = i + len(added.text)
			token(added.id, offset+start)
			i = start - 1
			break
		}
	}
	if start < len(text) {
		between(text[start:], offset+start)
	}
}
