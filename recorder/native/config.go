package native

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"beliefscope/internal/hub"
)

// config is what the forward pass needs from config.json.
type config struct {
	architecture
	format numberFormat
	// cacheBytes, unless 0, is the size of the prefix cache.
	cacheBytes int

	Blocks     int     `json:"num_hidden_layers"`
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	KeyHeads   int     `json:"num_key_value_heads"`
	HeadWidth  int     `json:"head_dim"`
	Vocabulary int     `json:"vocab_size"`
	Epsilon    float32 `json:"rms_norm_eps"`
	Tied       bool    `json:"tie_word_embeddings"`
	Activation string  `json:"hidden_act"`
	InitScale  float64 `json:"initializer_range"`

	AttentionBias bool `json:"attention_bias"`
	MLPBias       bool `json:"mlp_bias"`

	// Transformers 5 writes rope_parameters; earlier versions write the others.
	Rope        *rope   `json:"rope_parameters"`
	RopeScaling *rope   `json:"rope_scaling"`
	RopeTheta   float64 `json:"rope_theta"`
	// Rotates has a 0 for each block without RoPE. Where it is missing, every Unrotated-th block is one.
	Rotates   []int `json:"no_rope_layers"`
	Unrotated int   `json:"no_rope_layer_interval"`

	LayerTypes   []string       `json:"layer_types"`
	Sliding      bool           `json:"use_sliding_window"`
	Quantization map[string]any `json:"quantization_config"`
}

// rope describes the rotary position embedding.
type rope struct {
	Type       string  `json:"rope_type"`
	OldType    string  `json:"type"`
	Theta      float64 `json:"rope_theta"`
	Factor     float64 `json:"factor"`
	LowFactor  float64 `json:"low_freq_factor"`
	HighFactor float64 `json:"high_freq_factor"`
	Context    float64 `json:"original_max_position_embeddings"`
}

func unsupported(path, format string, args ...any) error {
	return fmt.Errorf("%s: the native back end does not run %s: use --backend transformers", path, fmt.Sprintf(format, args...))
}

func readConfig(dir string, format numberFormat) (*config, error) {
	path := filepath.Join(dir, "config.json")
	// Other architectures give other types to the same keys, so the name comes first.
	var kind struct {
		Type string `json:"model_type"`
	}
	if err := hub.ReadJSON(path, &kind); err != nil {
		return nil, err
	}
	a, known := architectures[kind.Type]
	if !known {
		return nil, unsupported(path, "model_type %q, only %s", kind.Type, namesIn(architectures))
	}
	c := &config{architecture: a, format: format, Epsilon: 1e-6, Activation: "silu", InitScale: 0.02, RopeTheta: 10000}
	if err := errors.Join(json.Unmarshal([]byte(cmp.Or(a.defaults, "{}")), c), hub.ReadJSON(path, c)); err != nil {
		return nil, err
	}
	c.KeyHeads = cmp.Or(c.KeyHeads, c.Heads)
	c.HeadWidth = cmp.Or(c.HeadWidth, c.Width/max(c.Heads, 1))
	c.Rope = cmp.Or(c.RopeScaling, c.Rope, &rope{})
	c.Rope.Type = cmp.Or(c.Rope.Type, c.Rope.OldType, "default")
	c.Rope.Theta = cmp.Or(c.Rope.Theta, c.RopeTheta)

	switch {
	case c.Quantization != nil:
		return nil, unsupported(path, "quantised weights")
	case c.Sliding || slices.Contains(c.LayerTypes, "sliding_attention"):
		return nil, unsupported(path, "sliding-window attention")
	case c.Activation != "silu":
		return nil, unsupported(path, "hidden_act %q", c.Activation)
	case !slices.Contains([]string{"default", "linear", "llama3"}, c.Rope.Type):
		return nil, unsupported(path, "RoPE scaling of type %q", c.Rope.Type)
	}
	if err := c.checkNumbers(); err != nil {
		return nil, fmt.Errorf("%s: %w: mend it or fetch it again", path, err)
	}
	return c, nil
}

func (c *config) checkNumbers() error {
	for _, size := range []struct {
		key          string
		value, limit int
	}{
		{"num_hidden_layers", c.Blocks, 1 << 10}, {"hidden_size", c.Width, 1 << 16},
		{"intermediate_size", c.Inner, 1 << 18}, {"num_attention_heads", c.Heads, 1 << 10},
		{"num_key_value_heads", c.KeyHeads, 1 << 10}, {"head_dim", c.HeadWidth, 1 << 12},
		{"vocab_size", c.Vocabulary, 1 << 22},
	} {
		if size.value < 1 || size.value > size.limit {
			return fmt.Errorf("%s is %d, not between 1 and %d", size.key, size.value, size.limit)
		}
	}
	switch r := c.Rope; {
	case c.Heads%c.KeyHeads != 0:
		return fmt.Errorf("num_attention_heads (%d) is no multiple of num_key_value_heads (%d)", c.Heads, c.KeyHeads)
	case c.HeadWidth%2 != 0:
		return fmt.Errorf("head_dim is %d, but RoPE needs an even number", c.HeadWidth)
	case c.skipsRope && c.Rotates != nil && len(c.Rotates) < c.Blocks:
		return fmt.Errorf("no_rope_layers has %d entries for %d blocks", len(c.Rotates), c.Blocks)
	case c.skipsRope && c.Rotates == nil && c.Unrotated < 1:
		return fmt.Errorf("no_rope_layer_interval is %d, not 1 or more", c.Unrotated)
	case c.Epsilon < 0:
		return fmt.Errorf("rms_norm_eps is negative (%g)", c.Epsilon)
	case r.Theta <= 0, r.Type != "default" && r.Factor <= 0,
		r.Type == "llama3" && (r.LowFactor <= 0 || r.HighFactor <= r.LowFactor || r.Context <= 0):
		return fmt.Errorf("the RoPE settings %+v are incomplete or out of range", *r)
	}
	return nil
}

// rotates says whether a block, counted from 0, gives its queries and keys their position.
func (c *config) rotates(block int) bool {
	switch {
	case !c.skipsRope:
		return true
	case c.Rotates != nil:
		return c.Rotates[block] != 0
	}
	return (block+1)%c.Unrotated != 0
}

// frequencies returns the angle per position of each pair in a head. It rounds
// to float32 where Transformers does, since positions multiply any difference.
func (r *rope) frequencies(headWidth int) []float32 {
	frequencies := make([]float32, headWidth/2)
	for i := range frequencies {
		f := 1 / float32(math.Pow(r.Theta, float64(float32(2*i)/float32(headWidth))))
		slowed := f / float32(r.Factor)
		switch r.Type {
		case "linear":
			f = slowed
		case "llama3":
			turns := r.Context * float64(f) / (2 * math.Pi)
			kept := min(max((turns-r.LowFactor)/(r.HighFactor-r.LowFactor), 0), 1)
			f = float32((1-kept)*float64(slowed) + kept*float64(f))
		}
		frequencies[i] = f
	}
	return frequencies
}
