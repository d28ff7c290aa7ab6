package train

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/tokenizer"
)

// The network's shape.
const (
	blocks, width, heads, inner = 4, 64, 4, 160
	contextTokens               = 1024
)

const (
	// answerMark is all that the chat template adds.
	answerMark = "\nAnswer: "
	endToken   = "<|end|>"
	// mostPhrases bounds the vocabulary; what it leaves out is spelt in bytes.
	mostPhrases = 2048
)

// A unit of text is one token if it occurs at least this often per lesson.
// Otherwise it is cut into the next kind: lines, sentences, clauses (or two items of a
// list, which halves a long list of options), words.
var units = []struct {
	pattern *regexp.Regexp
	often   float64
}{
	{regexp.MustCompile(`\n?[^\n]+`), 0.05},
	{regexp.MustCompile(`[^.?!]+[.?!]*`), 0.05},
	{regexp.MustCompile(`(?: \pL+,){2}|[^,:;]+[,:;]*`), 0.01},
	{regexp.MustCompile(`\s?[\pL\pN]+%?`), 0},
}

// phrases chooses the tokens beyond single bytes. A fixed phrase as one token keeps
// prompts short, which is most of why a player trains in minutes.
func phrases(lessons []*lesson) []string {
	texts, tokens := map[string]int{}, map[string]int{}
	whole := len(lessons) * contextTokens // outranks any count
	for _, l := range lessons {
		histories := map[string]bool{}
		for _, q := range l.questions {
			content, cue := q.query.Messages[0].Content, ask.Cue(q.query).End
			histories[content[:cue-len(ask.CueText)]] = true
			texts[content[cue:]]++
			texts[q.text]++
			tokens[answerMark+q.query.Lead]++
			for _, option := range q.query.Options {
				tokens[option]++
			}
		}
		for history := range histories {
			texts[history]++
		}
	}
	tokens[ask.CueText], tokens[answerMark] = whole, whole
	for _, unit := range units {
		pieces := map[string]int{}
		for text, count := range texts {
			for _, piece := range unit.pattern.FindAllString(text, -1) {
				pieces[piece] += count
			}
		}
		for piece, count := range pieces {
			if float64(count) >= unit.often*float64(len(lessons)) {
				tokens[piece] += count
				delete(pieces, piece)
			}
		}
		texts = pieces
	}
	// One letter could have the spelling of a byte's token.
	maps.DeleteFunc(tokens, func(token string, _ int) bool { return utf8.RuneCountInString(token) < 2 || token == endToken })
	ranked := slices.SortedFunc(maps.Keys(tokens), func(a, b string) int { return cmp.Or(tokens[b]-tokens[a], cmp.Compare(a, b)) })
	return ranked[:min(len(ranked), mostPhrases)]
}

type object = map[string]any

// checkpointFiles gives all of a Hugging Face folder but the weights.
func checkpointFiles(game string, phrases []string) map[string][]byte {
	vocabulary := tokenizer.Bytes()
	end := len(vocabulary)
	var added []object
	for i, phrase := range append([]string{endToken}, phrases...) {
		added = append(added, object{
			"id": end + i, "content": phrase, "special": i == 0, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
		})
	}
	byteLevel := object{"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false}
	return map[string][]byte{
		"config.json": indented(object{
			"architectures": []string{"LlamaForCausalLM"}, "model_type": "llama", "beliefscope_player_of": game,
			"num_hidden_layers": blocks, "hidden_size": width, "num_attention_heads": heads, "intermediate_size": inner,
			"vocab_size": end + len(added), "max_position_embeddings": contextTokens, "initializer_range": 0.05,
			"bos_token_id": nil, "eos_token_id": end, "tie_word_embeddings": false, "rms_norm_eps": 1e-6, "rope_theta": 10000,
		}),
		"tokenizer.json": indented(object{
			"version": "1.0", "added_tokens": added, "pre_tokenizer": byteLevel, "decoder": byteLevel,
			"model": object{"type": "BPE", "vocab": vocabulary, "merges": []string{}},
		}),
		"tokenizer_config.json": indented(object{
			"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": endToken,
			"chat_template": "{% for message in messages %}{{ message['content'] }}{% endfor %}{{ " + strconv.Quote(answerMark) + " }}",
		}),
	}
}

func indented(value any) []byte {
	text, _ := json.MarshalIndent(value, "", " ") // nothing given is a NaN, a function or a channel
	return append(text, '\n')
}
