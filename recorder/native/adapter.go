package native

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/hub"
	"beliefscope/internal/simd"
)

// adapter is a PEFT LoRA adapter. It is merged into the weights as they load.
type adapter struct {
	*checkpoint
	rank  int
	scale float32
	// unused holds the tensors that no layer has asked for yet.
	unused map[string]string
}

// harmless names the settings that are read here, or that change nothing in a trained
// adapter which its tensors do not show. Any other must be unset.
var harmless = strings.Fields(`peft_type peft_version r lora_alpha use_rslora init_lora_weights lora_dropout bias task_type inference_mode
	base_model_name_or_path revision auto_mapping target_modules exclude_modules layers_to_transform layers_pattern modules_to_save
	fan_in_fan_out megatron_core qalora_group_size eva_config corda_config lora_ga_config loftq_config runtime_config ensure_weight_tying`)

func openAdapter(dir string) (*adapter, error) {
	settings := struct {
		Type       string  `json:"peft_type"`
		Rank       int     `json:"r"`
		Alpha      float64 `json:"lora_alpha"`
		Stabilised bool    `json:"use_rslora"`
		Init       any     `json:"init_lora_weights"`
	}{Rank: 8, Alpha: 8}
	var all map[string]any
	path := filepath.Join(dir, "adapter_config.json")
	if err := cmp.Or(hub.ReadJSON(path, &settings), hub.ReadJSON(path, &all)); err != nil {
		return nil, err
	}
	// The other initialisations, such as PiSSA's, also rewrite the base weights.
	init, named := settings.Init.(string)
	switch {
	case settings.Type != "LORA":
		return nil, unsupported(path, "adapters of peft_type %q", settings.Type)
	case named && !slices.Contains([]string{"gaussian", "eva", "orthogonal"}, init):
		return nil, unsupported(path, "LoRA with init_lora_weights %q", init)
	case settings.Rank < 1:
		return nil, fmt.Errorf("%s: the rank r is %d, but must be positive: save the adapter again", path, settings.Rank)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(harmless, name) && !slices.Contains([]string{"<nil>", "false", "[]", "map[]", ""}, fmt.Sprint(all[name])) {
			return nil, unsupported(path, "LoRA with %s", name)
		}
	}
	divisor := float64(settings.Rank)
	if settings.Stabilised {
		divisor = math.Sqrt(divisor)
	}
	a := &adapter{checkpoint: &checkpoint{dir: dir}, rank: settings.Rank, scale: float32(settings.Alpha / divisor)}
	if err := a.index("adapter_model.safetensors"); err != nil {
		return nil, err
	}
	a.unused = maps.Clone(a.files)
	return a, nil
}

// update is a low-rank change to a layer's weights: scale·up·down.
type update struct {
	scale    float32
	up, down simd.Matrix[float32]
}

// update returns nil for a layer that the adapter leaves alone.
func (a *adapter) update(layer string, out, in int) (*update, error) {
	prefix := "base_model.model." + layer
	if a == nil || !a.has(prefix+".lora_A.weight") {
		return nil, nil
	}
	down, err := a.matrix(prefix+".lora_A.weight", a.rank, in)
	if err != nil {
		return nil, err
	}
	up, err := a.matrix(prefix+".lora_B.weight", out, a.rank)
	return &update{a.scale, up, down}, err
}

func (a *adapter) matrix(name string, rows, cols int) (simd.Matrix[float32], error) {
	delete(a.unused, name)
	t, err := a.tensor(name, rows, cols)
	if err != nil {
		return simd.Matrix[float32]{}, err
	}
	values, err := t.Float32()
	return simd.Dense(rows, cols, values), err
}

// checkAllUsed refuses an adapter that would be applied only in part.
func (a *adapter) checkAllUsed() error {
	if a == nil || len(a.unused) == 0 {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(a.unused)))
	return fmt.Errorf("%s: %s belongs to no projection of this model: check that the adapter was trained on it, or use --backend transformers", a.dir, name)
}

// addTo changes consecutive rows of the weights, from first on.
func (u *update) addTo(rows []float32, first int) {
	in := u.down.Cols
	count := len(rows) / in
	simd.Gemm(false, false, u.scale, u.up.View(first, 0, count, u.up.Cols), u.down, 1, simd.Dense(count, in, rows))
}
