package native

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/internal/simd"
)

// architecture is how a model_type differs from the plainest decoder.
type architecture struct {
	// defaults holds, as JSON, the settings whose default in Transformers is not Llama's.
	defaults string
	// The biases of the queries, keys and values, of attention's output, and of the MLP.
	inputBias, outputBias, mlpBias bias
	// headNorms puts an RMS norm on each head's query and key.
	headNorms bool
	// skipsRope lets some blocks leave their queries and keys unrotated.
	skipsRope bool
}

var architectures = map[string]architecture{
	"llama": {inputBias: configured, outputBias: configured, mlpBias: configured},
	"qwen2": {inputBias: always},
	"qwen3": {defaults: `{"head_dim": 128}`, inputBias: configured, outputBias: configured, headNorms: true},
	"smollm3": {
		defaults:  `{"num_key_value_heads": 4, "rope_theta": 2e6, "tie_word_embeddings": true, "no_rope_layer_interval": 4}`,
		inputBias: configured, outputBias: configured, mlpBias: configured, skipsRope: true,
	},
}

// bias says when a layer has one.
type bias int

const (
	never bias = iota
	configured
	always
)

func (b bias) given(setting bool) bool { return b == always || b == configured && setting }

// numberFormat is the arithmetic of the blocks' linear layers. All else is float32.
type numberFormat struct {
	// recorded is its name in a manifest.
	recorded  string
	precision simd.Precision
	// cacheBytes bounds the prefix cache.
	cacheBytes int
}

// refines has some inputs rounded a second time, which all but removes their error
// and doubles their cost. They are those that count most: the inputs of every
// token's query, key and value, and all those of a fine token. Fine tokens are the
// first, on which attention rests, and any that is read, ends a prompt or is part of an option.
func (f numberFormat) refines() bool { return f.precision == simd.Int8 }

var numberFormats = map[string]numberFormat{
	"f32":  {"float32", simd.F32, 2 << 30},
	"bf16": {"bf16", simd.BF16, 2 << 30},
	"int8": {"int8", simd.Int8, 600 << 20},
}

func findFormat(name string) (numberFormat, error) {
	format, ok := numberFormats[name]
	if !ok {
		return format, fmt.Errorf("the native back end has no number type %q: use %s", name, namesIn(numberFormats))
	}
	return format, nil
}

func namesIn[T any](table map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}
