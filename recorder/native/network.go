package native

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"beliefscope/internal/safetensors"
	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

// network is a model's weights, packed for the kernels.
type network struct {
	*config
	embedding, unembedding *simd.Weights
	blocks                 []block
	finalNorm              []float32
	frequencies            []float32
	memory                 arena
}

type block struct {
	attentionNorm, mlpNorm []float32
	// queryNorm and keyNorm apply to each head, or are nil.
	queryNorm, keyNorm        []float32
	query, key, value, output linear
	gate, up, down            linear
	// back holds the same layers transposed, once a gradient has needed them.
	back *block
}

func (n *network) shape() model.Info {
	return model.Info{Width: n.Width, Heads: n.Heads, HeadWidth: n.HeadWidth}
}

func loadNetwork(ctx context.Context, dir, adapterDir string, c *config, randomSeed *uint64) (*network, error) {
	l := loader{ctx: ctx, net: &network{config: c, memory: arena{dense: true}}}
	l.rows.New = func() any { return new([]float32) }
	if randomSeed != nil {
		l.source = untrained{*randomSeed, c.InitScale}
	} else if l.source, l.err = openCheckpoint(dir); l.err != nil {
		return nil, l.err
	}
	defer l.source.close()
	if adapterDir != "" {
		if l.adapter, l.err = openAdapter(adapterDir); l.err != nil {
			return nil, l.err
		}
		defer l.adapter.close()
	}
	l.load()
	if l.err != nil {
		return nil, errors.Join(l.err, l.net.memory.release())
	}
	return l.net, nil
}

// loader fills a network. After its first error it does nothing.
type loader struct {
	ctx     context.Context
	net     *network
	source  source
	adapter *adapter // or nil
	// rows holds room for a panel's numbers.
	rows sync.Pool
	err  error
}

func (l *loader) load() {
	n := l.net
	n.frequencies = n.Rope.frequencies(n.HeadWidth)
	embedding, unembedding := "model.embed_tokens", "lm_head"
	if n.Tied {
		embedding, unembedding = l.tie(embedding, unembedding)
	}
	n.embedding = l.weights(embedding, n.Vocabulary, n.Width, simd.F32)
	for i := range n.Blocks {
		n.blocks = append(n.blocks, l.block(fmt.Sprintf("model.layers.%d.", i)))
	}
	n.finalNorm = l.vector("model.norm.weight", n.Width)
	n.unembedding = n.embedding
	if unembedding != embedding {
		n.unembedding = l.weights(unembedding, n.Vocabulary, n.Width, simd.F32)
	}
	if l.err == nil {
		l.err = l.adapter.checkAllUsed()
	}
}

// tie names the layers to load for two that the configuration ties. As in
// Transformers, one stands for both unless both are stored and differ.
func (l *loader) tie(first, second string) (string, string) {
	stored, ok := l.source.(*checkpoint)
	if !ok || !stored.has(second+".weight") {
		return first, first
	} else if !stored.has(first + ".weight") {
		return second, second
	}
	seed := maphash.MakeSeed()
	sum := func(layer string) uint64 {
		t, _ := l.tensor(layer+".weight", l.net.Vocabulary, l.net.Width)
		return maphash.Bytes(seed, t.Data)
	}
	if sum(first) == sum(second) {
		return first, first
	}
	return first, second
}

func (l *loader) block(prefix string) block {
	c := l.net.config
	queries, keys := c.Heads*c.HeadWidth, c.KeyHeads*c.HeadWidth
	inputBias, outputBias, mlpBias := c.inputBias.given(c.AttentionBias), c.outputBias.given(c.AttentionBias), c.mlpBias.given(c.MLPBias)
	b := block{
		attentionNorm: l.vector(prefix+"input_layernorm.weight", c.Width),
		query:         l.linear(prefix+linearNames[queryLayer], queries, c.Width, inputBias),
		key:           l.linear(prefix+linearNames[keyLayer], keys, c.Width, inputBias),
		value:         l.linear(prefix+linearNames[valueLayer], keys, c.Width, inputBias),
		output:        l.linear(prefix+linearNames[outputLayer], c.Width, queries, outputBias),
		mlpNorm:       l.vector(prefix+"post_attention_layernorm.weight", c.Width),
		gate:          l.linear(prefix+linearNames[gateLayer], c.Inner, c.Width, mlpBias),
		up:            l.linear(prefix+linearNames[upLayer], c.Inner, c.Width, mlpBias),
		down:          l.linear(prefix+linearNames[downLayer], c.Width, c.Inner, mlpBias),
	}
	b.query.refined, b.key.refined, b.value.refined = c.format.refines(), c.format.refines(), c.format.refines()
	if c.headNorms {
		b.queryNorm = l.vector(prefix+"self_attn.q_norm.weight", c.HeadWidth)
		b.keyNorm = l.vector(prefix+"self_attn.k_norm.weight", c.HeadWidth)
	}
	return b
}

func (l *loader) tensor(name string, shape ...int) (t safetensors.Tensor, ok bool) {
	if l.err == nil {
		l.err = l.ctx.Err()
	}
	if l.err == nil {
		t, l.err = l.source.tensor(name, shape...)
	}
	return t, l.err == nil
}

func (l *loader) vector(name string, length int) (values []float32) {
	if t, ok := l.tensor(name, length); ok {
		values, l.err = t.Float32()
	}
	return values
}

func (l *loader) linear(layer string, out, in int, biased bool) linear {
	result := linear{Weights: l.weights(layer, out, in, l.net.format.precision)}
	if biased {
		result.bias = l.vector(layer+".bias", out)
	}
	return result
}

func (l *loader) weights(layer string, out, in int, precision simd.Precision) (w *simd.Weights) {
	t, ok := l.tensor(layer+".weight", out, in)
	if !ok {
		return nil
	}
	var change *update
	if change, l.err = l.adapter.update(layer, out, in); l.err != nil {
		return nil
	}
	if precision == simd.F32 && t.DType == safetensors.BF16 && change == nil {
		precision = simd.StoredBF16 // the same answers, in half the memory
	}
	if w, l.err = simd.NewWeights(out, in, precision, l.net.memory.allocate); l.err != nil {
		return nil
	}
	rowBytes := in * t.DType.Size()
	simd.Parallel(w.Panels(), func(panel int) {
		first := panel * simd.PanelWidth
		count := min(simd.PanelWidth, out-first)
		raw := t.Data[first*rowBytes:][:count*rowBytes]
		if precision == simd.StoredBF16 {
			w.SetPanelBF16(panel, raw)
			return
		}
		space := l.rows.Get().(*[]float32)
		defer l.rows.Put(space)
		*space = slices.Grow((*space)[:0], count*in)
		rows := (*space)[:count*in]
		t.DType.Decode(rows, raw)
		if change != nil {
			change.addTo(rows, first)
		}
		w.SetPanel(panel, rows)
	})
	return w
}
