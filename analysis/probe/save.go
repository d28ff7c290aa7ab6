package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"beliefscope/analysis/probe/internal/solver"
	"beliefscope/internal/output"
	"beliefscope/internal/textfile"
)

const (
	fileFormat   = 1
	maxFileBytes = 512 << 20
)

// description has Probe's fields without its methods.
type description Probe

type file struct {
	Format int `json:"beliefscope_probe"`
	description
	Parts parts `json:"fitted"`
}

// MarshalJSON gives the content of the file that Save writes.
func (p Probe) MarshalJSON() ([]byte, error) {
	if p.width() == 0 {
		return nil, errEmptyProbe
	}
	return json.Marshal(file{fileFormat, description(p), p.parts})
}

// UnmarshalJSON reads what MarshalJSON wrote, and checks it.
func (p *Probe) UnmarshalJSON(content []byte) error {
	var f file
	if err := json.Unmarshal(content, &f); err != nil {
		return err
	}
	if f.Format != fileFormat {
		return fmt.Errorf("its beliefscope_probe is %d, and this version reads %d", f.Format, fileFormat)
	}
	loaded := Probe(f.description)
	loaded.parts = f.Parts
	if err := loaded.check(); err != nil {
		return err
	}
	*p = loaded
	return nil
}

func (p *Probe) check() error {
	if !slices.Contains(kinds, p.Kind) {
		return fmt.Errorf("its kind is %q, not one of %q", p.Kind, kinds)
	}
	model, link := p.parts.Model, p.parts.Link
	layers := []solver.Affine{model.Output}
	if model.Hidden != nil {
		layers = []solver.Affine{*model.Hidden, model.Output}
	}
	for i, layer := range layers {
		if len(layer.Weights) == 0 || len(layer.Weights) != len(layer.Bias) {
			return fmt.Errorf("it has %d rows of weights and %d biases", len(layer.Weights), len(layer.Bias))
		}
		width := len(layer.Weights[0])
		if i > 0 {
			width = len(layers[0].Bias)
		}
		if width == 0 || slices.ContainsFunc(layer.Weights, func(row []float32) bool { return len(row) != width }) {
			return errors.New("its rows of weights differ in length")
		}
	}
	outputs := len(model.Output.Bias)
	outside := slices.ContainsFunc(link.Fitted, func(class int) bool { return class < 0 || class >= link.Classes })
	if link.Classes != len(p.Classes) || outside || len(link.outputs(outputs)) != outputs || len(link.Fitted) == 1 {
		return fmt.Errorf("its %d classes do not match its %d rows of weights", len(p.Classes), outputs)
	}
	return nil
}

// Save writes the probe to a JSON file, atomically. It refuses a file that is no
// probe, and keeps a probe that it did not save there as NAME.kept-1.json.
func (p *Probe) Save(path string) error {
	if p.width() == 0 {
		return errEmptyProbe
	}
	content, err := json.Marshal(p)
	if err == nil && !holdsProbe(path) {
		err = output.Check(path)
	}
	if err == nil {
		err = output.Save(path, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("saving the probe to %s: %w", path, err)
	}
	return nil
}

func holdsProbe(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // reading a pipe would wait
		return false
	}
	_, err = Load(path)
	return err == nil
}

// Load reads a probe that Save wrote. Files over 512 MB are refused.
func Load(path string) (*Probe, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is over %d MB, too large for a probe", path, maxFileBytes>>20)
	}
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes))
	if err != nil {
		return nil, err
	}
	p := new(Probe)
	if err := json.Unmarshal(textfile.Decode(content), p); err != nil {
		return nil, fmt.Errorf("%s is not a probe as Save writes it, in UTF-8 JSON (%w): fit and save it again", path, err)
	}
	return p, nil
}
