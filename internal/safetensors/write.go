package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// Write writes the tensors, in the order given, as one safetensors file.
func Write(w io.Writer, tensors []Tensor) error {
	header := map[string]entry{}
	end := 0
	for _, t := range tensors {
		size, err := byteSize(t.DType, t.Shape)
		if err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if size != len(t.Data) {
			return fmt.Errorf("tensor %q: shape %v of %s needs %d bytes, not %d", t.Name, t.Shape, t.DType, size, len(t.Data))
		}
		if _, taken := header[t.Name]; taken || t.Name == metadataKey {
			return fmt.Errorf("tensor name %q is taken", t.Name)
		}
		header[t.Name] = entry{t.DType, append([]int{}, t.Shape...), []int{end, end + size}}
		end += size
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	for len(text)%8 != 0 { // keeps the data aligned
		text = append(text, ' ')
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)); err != nil {
		return err
	}
	for _, t := range tensors {
		if _, err := w.Write(t.Data); err != nil {
			return err
		}
	}
	return nil
}
