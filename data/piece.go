package data

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"

	"beliefscope/internal/safetensors"
	"beliefscope/internal/suggest"
)

// Row is one decision, as it is handed to a Writer.
type Row struct {
	// Values holds the row's values by column name. An absent entry, nil and
	// NaN are all stored as missing.
	Values map[string]any
	// Prompt is the exact text that the model saw.
	Prompt string
	// States holds, by read name, one vector for each of that read's layers.
	// A row may lack a read.
	States map[string][][]float32
}

const (
	// idStride is the step in row ids from one episode to the next, and so the
	// most rows that an episode can hold.
	idStride   = 1_000_000
	maxEpisode = 1<<53/idStride - 1 // ids stay exact as float64
)

// draft is a piece that is still in memory.
type draft struct {
	rows, prompts  []byte
	states         map[string]*draftStates
	empty          []int
	rowCount, size int
	newEpisodes    int
}

type draftStates struct {
	ids    []byte
	layers [][]byte
}

// encodeRow checks a row against the manifest and returns its line of JSON.
func encodeRow(m *Manifest, s splitter, episode, place int, row Row) ([]byte, error) {
	if place >= idStride {
		return nil, fmt.Errorf("an episode holds at most %d rows", idStride)
	}
	var line []byte
	used := 0
	for i, c := range m.Columns {
		value, given := row.Values[c.Name]
		if given {
			used++
		}
		switch {
		case c.Name == "id":
			value = episode*idStride + place
		case c.Name == "episode":
			value = episode
		case c.Name == "step" && !given:
			value = place
		}
		var err error
		if line, err = appendValue(append(line, s.keys[i]...), c.Type, value); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	if used != len(row.Values) {
		for _, name := range sortedKeys(row.Values) {
			if columnIndex(m.Columns, name) < 0 {
				return nil, fmt.Errorf("the manifest has no column %q; %s", name, suggest.Among(name, columnNames(m.Columns)))
			}
		}
	}
	return append(line, "}\n"...), checkStates(m, row.States)
}

func checkStates(m *Manifest, states map[string][][]float32) error {
	for _, name := range sortedKeys(states) {
		vectors := states[name]
		if len(vectors) == 0 {
			continue
		}
		read, err := m.read(name)
		if err != nil {
			return err
		}
		if len(vectors) != len(read.Layers) {
			return fmt.Errorf("read %q has %d layers, but the row has %d vectors", name, len(read.Layers), len(vectors))
		}
		for i, vector := range vectors {
			if len(vector) != read.Width {
				return fmt.Errorf("read %q, layer %d: the width is %d, but the vector has %d values", name, read.Layers[i], read.Width, len(vector))
			}
			if j := firstNotFinite(vector); j >= 0 {
				return fmt.Errorf("read %q, layer %d, column %d: the state is %v; f16 overflows on real models, so compute in bf16 or f32", name, read.Layers[i], j, vector[j])
			}
		}
	}
	return nil
}

// firstNotFinite returns the index of the first NaN or infinity, or -1.
func firstNotFinite(vector []float32) int {
	const exponent = 0x7f800000
	for i, v := range vector {
		if math.Float32bits(v)&exponent == exponent {
			return i
		}
	}
	return -1
}

var promptColumns = []Column{{Name: "id", Type: Int}, {Name: "prompt", Type: String}}

// add takes in a row that encodeRow has accepted.
func (d *draft) add(m *Manifest, id int, line []byte, row Row) {
	d.rowCount++
	d.size += len(line) + len(row.Prompt)
	d.rows = append(d.rows, line...)
	if row.Prompt != "" {
		d.prompts = fmt.Appendf(d.prompts, `{"id":%d,"prompt":%s}`+"\n", id, appendString(nil, row.Prompt))
	}
	encode := safetensors.AppendBF16
	if storedType(m.StateType) != safetensors.BF16 {
		encode = safetensors.AppendF32 // int8 is made from f32 when the piece is written
	}
	for name, vectors := range row.States {
		if len(vectors) == 0 {
			continue
		}
		if d.states == nil {
			d.states = map[string]*draftStates{}
		}
		if d.states[name] == nil {
			d.states[name] = &draftStates{layers: make([][]byte, len(vectors))}
		}
		s := d.states[name]
		s.ids = binary.LittleEndian.AppendUint64(s.ids, uint64(id))
		for i, vector := range vectors {
			before := len(s.layers[i])
			s.layers[i] = encode(s.layers[i], vector)
			d.size += len(s.layers[i]) - before
		}
	}
}

func storedType(stateType string) safetensors.DType {
	return map[string]safetensors.DType{BF16: safetensors.BF16, F32: safetensors.F32, Int8: safetensors.I8}[stateType]
}

func layerName(layer int) string { return "layer." + strconv.Itoa(layer) }

func textFileName(kind string, piece int) string { return fmt.Sprintf("%s-%05d.jsonl", kind, piece) }

func statesFileName(read string, piece int) string {
	return fmt.Sprintf("states-%s-%05d.safetensors", read, piece)
}

// write puts the draft's files in dir. After a failure none of them is left.
func (d *draft) write(dir string, m *Manifest, number int) (piece, error) {
	p := piece{Number: number, Empty: d.empty, States: map[string]file{}}
	text, suffix := content, ""
	if len(m.Packed) > 0 {
		text, suffix = gzipped, ".gz"
	}
	var err error
	p.Rows, err = createFile(dir, textFileName("rows", number)+suffix, text(d.rows))
	if err == nil && len(d.prompts) > 0 {
		p.Prompts, err = createFile(dir, textFileName("prompts", number)+suffix, text(d.prompts))
	}
	for _, read := range m.Reads {
		if s := d.states[read.Name]; s != nil && err == nil {
			p.States[read.Name], err = createFile(dir, statesFileName(read.Name, number), func(w io.Writer) error {
				return safetensors.Write(w, s.tensors(read, m.StateType))
			})
		}
	}
	if err != nil {
		removeFiles(dir, p.files())
	}
	return p, err
}

func (s *draftStates) tensors(read Read, stateType string) []safetensors.Tensor {
	rows := len(s.ids) / 8
	tensors := []safetensors.Tensor{{Name: "ids", DType: safetensors.I64, Shape: []int{rows}, Data: s.ids}}
	var quantised []safetensors.Tensor // these go last, which keeps the f32 tensors aligned
	for i, layer := range read.Layers {
		t := safetensors.Tensor{Name: layerName(layer), DType: storedType(stateType), Shape: []int{rows, read.Width}, Data: s.layers[i]}
		if stateType != Int8 {
			tensors = append(tensors, t)
			continue
		}
		var scale, offset []byte
		t.Data, scale, offset = quantise(t.Data, read.Width)
		quantised = append(quantised, t)
		tensors = append(tensors,
			safetensors.Tensor{Name: t.Name + ".scale", DType: safetensors.F32, Shape: []int{read.Width}, Data: scale},
			safetensors.Tensor{Name: t.Name + ".offset", DType: safetensors.F32, Shape: []int{read.Width}, Data: offset})
	}
	return append(tensors, quantised...)
}

// quantise maps each column of an F32 matrix onto -127 to 127, so that a value
// is near code*scale + offset.
func quantise(matrix []byte, width int) (codes, scales, offsets []byte) {
	values := make([]float32, len(matrix)/4)
	safetensors.F32.Decode(values, matrix)
	scale, offset := make([]float32, width), make([]float32, width)
	low, high := append([]float32{}, values[:width]...), append([]float32{}, values[:width]...)
	for i, v := range values {
		j := i % width
		low[j], high[j] = min(low[j], v), max(high[j], v)
	}
	for j := range width {
		scale[j] = float32((float64(high[j]) - float64(low[j])) / 254)
		offset[j] = float32((float64(high[j]) + float64(low[j])) / 2)
	}
	codes = make([]byte, len(values))
	for i, v := range values {
		j := i % width
		code := math.Round((float64(v) - float64(offset[j])) / cmp.Or(float64(scale[j]), 1))
		codes[i] = byte(int8(min(127, max(-127, code))))
	}
	return codes, safetensors.AppendF32(nil, scale), safetensors.AppendF32(nil, offset)
}
