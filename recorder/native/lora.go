package native

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"beliefscope/internal/output"
	"beliefscope/internal/safetensors"
	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/backend"
)

// The places of a block's linear layers in [block.linears].
const (
	queryLayer = iota
	keyLayer
	valueLayer
	outputLayer
	gateLayer
	upLayer
	downLayer
	linearLayers
)

// linearNames are those of Transformers.
var linearNames = [linearLayers]string{
	"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj",
}

func (b *block) linears() [linearLayers]*linear {
	return [...]*linear{&b.query, &b.key, &b.value, &b.output, &b.gate, &b.up, &b.down}
}

// moduleName is what a recipe calls a linear layer.
func moduleName(layer string) string { return layer[strings.Index(layer, ".")+1:] }

// loraScale is PEFT's alpha over the rank.
const loraScale = 2

// A lora is a linear layer with a change that is being learnt. Where the recipe leaves the layer alone, it has no name.
type lora struct {
	plain, back linear
	name        string
	// The change is loraScale·outᵀ·in, and each has a row for every unit of rank.
	in, out parameter
	// narrowed is the last input, after in.
	narrowed matrix
}

// A parameter is some weights with their gradient, and Adam's running means of that and of its square.
type parameter struct{ weights, gradient, mean, square matrix }

func newParameter(rows, cols int) parameter {
	zeros := func() matrix { return simd.Dense(rows, cols, make([]float32, rows*cols)) }
	return parameter{zeros(), zeros(), zeros(), zeros()}
}

// start draws the first weights as PEFT does, so that they change nothing yet.
func (l *lora) start(name string, rank int, rng *rand.Rand) {
	l.name, l.in, l.out = name, newParameter(rank, l.plain.In), newParameter(rank, l.plain.Out)
	for i := range l.in.weights.Data {
		l.in.weights.Data[i] = float32((2*rng.Float64() - 1) / math.Sqrt(float64(l.plain.In)))
	}
}

// narrow gives loraScale·x·weightsᵀ, which has too few columns to fill the panels of a [simd.Gemm].
func (p parameter) narrow(x matrix) matrix {
	dst := newMatrix(x.Rows, p.weights.Rows)
	simd.Parallel(x.Rows, func(i int) {
		for j := range dst.Cols {
			dst.Row(i)[j] = loraScale * simd.Dot(x.Row(i), p.weights.Row(j))
		}
	})
	return dst
}

func (l *lora) forward(x matrix) matrix {
	y := l.plain.times(x)
	if l.name != "" {
		l.narrowed = l.in.narrow(x)
		simd.Gemm(false, false, 1, l.narrowed, l.out.weights, 1, y)
	}
	return y
}

// backward gives the gradient of x, the last input, from that of the output, and adds to the change's own.
func (l *lora) backward(x, g matrix) matrix {
	before := l.back.times(g)
	if l.name != "" {
		between := l.out.narrow(g)
		simd.Gemm(true, false, 1, l.narrowed, g, 1, l.out.gradient)
		simd.Gemm(true, false, 1, between, x, 1, l.in.gradient)
		simd.Gemm(false, false, 1, between, l.in.weights, 1, before)
	}
	return before
}

// descend takes the given step of Adam, counted from 1, with the gradient clipped to norm 1, and clears the gradient.
func descend(parameters []parameter, rate float64, step int) {
	const keepMean, keepSquare, epsilon = 0.9, 0.999, 1e-8
	norm := 0.0
	for _, p := range parameters {
		norm += float64(simd.Dot(p.gradient.Data, p.gradient.Data))
	}
	clip := float32(min(1, 1/(math.Sqrt(norm)+1e-6)))
	rate, unbias := rate/(1-math.Pow(keepMean, float64(step))), 1/(1-math.Pow(keepSquare, float64(step)))
	simd.Parallel(len(parameters), func(i int) {
		p := parameters[i]
		for j, g := range p.gradient.Data {
			g *= clip
			mean, square := keepMean*p.mean.Data[j]+(1-keepMean)*g, keepSquare*p.square.Data[j]+(1-keepSquare)*g*g
			p.mean.Data[j], p.square.Data[j], p.gradient.Data[j] = mean, square, 0
			p.weights.Data[j] -= float32(rate * float64(mean) / (math.Sqrt(float64(square)*unbias) + epsilon))
		}
	})
}

// saveAdapter writes the changes of some blocks, counted from 0, in PEFT's format.
func saveAdapter(dir, base string, recipe backend.Recipe, blocks []int, changes []*lora) error {
	var tensors []safetensors.Tensor
	add := func(l *lora, half string, values []float32, shape ...int) {
		tensors = append(tensors, safetensors.Tensor{
			Name: fmt.Sprintf("base_model.model.%s.lora_%s.weight", l.name, half), DType: safetensors.F32, Shape: shape, Data: safetensors.AppendF32(nil, values),
		})
	}
	for _, l := range changes {
		byOutput := make([]float32, len(l.out.weights.Data))
		for i, w := range l.out.weights.Data {
			byOutput[i%l.plain.Out*recipe.Rank+i/l.plain.Out] = w
		}
		add(l, "A", l.in.weights.Data, recipe.Rank, l.plain.In)
		add(l, "B", byOutput, l.plain.Out, recipe.Rank)
	}
	var weights bytes.Buffer
	if err := safetensors.Write(&weights, tensors); err != nil {
		return err
	}
	settings, err := json.MarshalIndent(map[string]any{
		"peft_type": "LORA", "task_type": "CAUSAL_LM", "base_model_name_or_path": base,
		"r": recipe.Rank, "lora_alpha": loraScale * recipe.Rank, "target_modules": recipe.Modules, "layers_to_transform": blocks,
	}, "", "  ")
	if err != nil {
		return err
	}
	return output.SaveAll(dir, map[string][]byte{"adapter_config.json": settings, "adapter_model.safetensors": weights.Bytes()})
}
