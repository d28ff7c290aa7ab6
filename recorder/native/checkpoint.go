package native

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/internal/hub"
	"beliefscope/internal/safetensors"
)

// source supplies a network's tensors by their names in Transformers.
type source interface {
	// tensor's data is valid until the next call.
	tensor(name string, shape ...int) (safetensors.Tensor, error)
	close()
}

// checkpoint is the safetensors files of a folder. One is mapped at a time, and
// afresh after every mappedBytes, so that loading does not hold the model twice.
type checkpoint struct {
	dir string
	// files names the file of each tensor.
	files    map[string]string
	open     *safetensors.File
	openName string
	// served counts the bytes handed out from the open file.
	served int
}

const mappedBytes = 64 << 20

func openCheckpoint(dir string) (*checkpoint, error) {
	const single = "model.safetensors"
	c := &checkpoint{dir: dir}
	if _, err := os.Stat(filepath.Join(dir, single)); err == nil {
		return c, c.index(single)
	}
	var index hub.Index
	err := hub.ReadJSON(filepath.Join(dir, single+".index.json"), &index)
	c.files = index.WeightMap
	return c, err
}

// index makes one file the whole checkpoint.
func (c *checkpoint) index(file string) error {
	if err := c.switchTo(file); err != nil {
		return err
	}
	c.files = make(map[string]string)
	for _, t := range c.open.Tensors {
		c.files[t.Name] = file
	}
	return nil
}

func (c *checkpoint) switchTo(file string) (err error) {
	if c.open == nil || c.openName != file || c.served > mappedBytes {
		c.close()
		c.openName, c.served = file, 0
		c.open, err = safetensors.Open(filepath.Join(c.dir, file))
	}
	return err
}

func (c *checkpoint) has(name string) bool { return c.files[name] != "" }

func (c *checkpoint) tensor(name string, shape ...int) (t safetensors.Tensor, err error) {
	found := c.has(name)
	if found {
		if err := c.switchTo(c.files[name]); err != nil {
			return t, err
		}
		t, found = c.open.Tensor(name)
		c.served += len(t.Data)
	}
	path := filepath.Join(c.dir, c.files[name])
	switch {
	case !found:
		return t, fmt.Errorf("%s lacks the tensor %s: the weights and their configuration must come from the same model", path, name)
	case !t.DType.IsFloat():
		return t, unsupported(path, "weights of type %s (%s)", t.DType, name)
	case !slices.Equal(t.Shape, shape):
		return t, fmt.Errorf("%s: %s has shape %v where %v is needed: the weights and their configuration must come from the same model", path, name, t.Shape, shape)
	}
	return t, nil
}

func (c *checkpoint) close() {
	if c.open != nil {
		_ = c.open.Close() // Nothing was written.
		c.open = nil
	}
}

// untrained initialises tensors as Transformers does: norms at one, biases at
// zero, and the rest normal with the configuration's initializer_range.
type untrained struct {
	seed  uint64
	scale float64
}

func (untrained) close() {}

func (u untrained) tensor(name string, shape ...int) (safetensors.Tensor, error) {
	stream := fnv.New64a()
	stream.Write(binary.LittleEndian.AppendUint64([]byte(name), u.seed))
	rng := rand.New(rand.NewPCG(u.seed, stream.Sum64()))
	t := safetensors.Tensor{Name: name, DType: safetensors.BF16, Shape: shape}
	row := make([]float32, shape[len(shape)-1])
	if len(shape) == 1 {
		if !strings.HasSuffix(name, ".bias") {
			row = slices.Repeat([]float32{1}, len(row))
		}
		t.Data = safetensors.AppendBF16(nil, row)
		return t, nil
	}
	for range shape[0] {
		for i := range row {
			row[i] = float32(u.scale * rng.NormFloat64())
		}
		t.Data = safetensors.AppendBF16(t.Data, row)
	}
	return t, nil
}
