package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// PackOptions says what Pack keeps. The zero value keeps everything exactly.
type PackOptions struct {
	// Reads and Layers are those to keep; nil keeps all. Each read keeps the
	// listed layers that it has.
	Reads  []string
	Layers []int
	// NoStates drops every read.
	NoStates bool
	// NoAttachments drops the side files, such as a tuned adapter, but for the copies of inputs.
	NoAttachments bool
	// StateType is Int8, BF16 or F32; "" keeps the recording's.
	StateType string
	// Episodes keeps only that many, the first; 0 keeps all.
	Episodes int
}

// packing records what one call of Pack did.
type packing struct {
	// FromStateType, FromReads and FromEpisodes are what the recording held before.
	FromStateType string `json:"from_state_type"`
	FromReads     []Read `json:"from_reads,omitempty"`
	FromEpisodes  int    `json:"from_episodes"`
	// Errors has an entry for each layer that was kept.
	Errors []PackError `json:"errors,omitempty"`
}

// PackError is the change that packing made to one layer's states.
type PackError struct {
	Read  string `json:"read"`
	Layer int    `json:"layer"`
	// Max is the largest change to any value.
	Max float64 `json:"max"`
	// Relative is the root mean square change in units of each column's
	// standard deviation, which is how a probe sees it.
	Relative float64 `json:"relative"`
}

// packedPieceBytes is large because every piece repeats its scales and offsets.
const packedPieceBytes = 256 << 20

// Pack writes a slim copy of a recording to the new or empty folder out: few
// files, gzipped text, and the states that options choose. Rows and prompts
// stay exact. It measures the change to the states by reading the copy back,
// records that in the copy's manifest, and returns it.
func Pack(ctx context.Context, nameOrPath, out string, options PackOptions) (changes []PackError, err error) {
	from, err := Open(nameOrPath)
	if err != nil {
		return nil, err
	}
	m, err := options.apply(from.Manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from.Name, err)
	}
	episodes := from.store.episodes()
	if n := options.Episodes; n != 0 {
		if n < 0 || n > len(episodes) || m.Shard.Count > 1 {
			return nil, fmt.Errorf("cannot keep %d episodes: %s has %d, and is %s", n, from.Name, len(episodes), m.Shard)
		}
		episodes = episodes[:n]
		if episodes[n-1] == n-1 { // exactly the first n of the run
			m.Status = StatusComplete
		}
		if m.Status == StatusComplete {
			m.Episodes = n
		}
	}
	m.Rows, m.Recorded = 0, 0
	m.Packed = append(slices.Clip(m.Packed), packing{
		FromStateType: from.Manifest.StateType, FromReads: from.Manifest.Reads, FromEpisodes: from.Manifest.Recorded,
	})
	err = staged(out, func(dir string) error {
		w := newWriter(dir, m)
		if err := w.copyEpisodes(ctx, from, episodes); err != nil {
			return err
		}
		if err := w.copyAttachments(from.store, !options.NoAttachments); err != nil {
			return err
		}
		if err := w.commit(w.catalog); err != nil {
			return err
		}
		if changes, err = measureChange(ctx, from, dir); err != nil {
			return err
		}
		w.catalog.Status, w.catalog.Packed[len(m.Packed)-1].Errors = m.Status, changes
		return w.commit(w.catalog)
	})
	return changes, err
}

// apply returns m with only the reads and layers that are to be kept.
func (o PackOptions) apply(m Manifest) (Manifest, error) {
	reads := m.Reads
	if o.NoStates {
		if o.Reads != nil || o.Layers != nil {
			return m, errors.New("either choose reads and layers, or drop all states")
		}
		reads = nil
	} else if o.Reads != nil {
		reads = nil
		for _, name := range o.Reads {
			read, err := m.read(name)
			if err != nil {
				return m, err
			}
			reads = append(reads, read)
		}
	}
	m.Reads, m.StateType = nil, cmp.Or(o.StateType, m.StateType)
	var kept []int
	for _, read := range reads {
		if all := read.Layers; o.Layers != nil {
			read.Layers = slices.DeleteFunc(slices.Clone(all), func(layer int) bool { return !slices.Contains(o.Layers, layer) })
			if len(read.Layers) == 0 {
				return m, fmt.Errorf("read %q has none of layers %v, only %v; keep one of those, or leave the read out", read.Name, o.Layers, all)
			}
		}
		kept = append(kept, read.Layers...)
		m.Reads = append(m.Reads, read)
	}
	for _, layer := range o.Layers {
		if !slices.Contains(kept, layer) {
			return m, fmt.Errorf("there is no layer %d to keep", layer)
		}
	}
	return m, m.validate()
}

// copyEpisodes writes the given episodes, which are the first of a whole recording.
func (w *Writer) copyEpisodes(ctx context.Context, from *Recording, episodes []int) error {
	rows := from.store.rows
	next := 0
	for _, episode := range episodes {
		w.begin(episode)
		first := next
		for ; next < len(rows) && rows[next].id/idStride == episode; next++ {
			if err := cmp.Or(ctx.Err(), w.flushAbove(packedPieceBytes)); err != nil {
				return err
			}
			row, err := from.promptAndStates(next, w.catalog.Reads)
			if err != nil {
				return err
			}
			w.draft.add(&w.catalog.Manifest, rows[next].id, w.splitter.join(nil, rows[next].cells), row)
		}
		if next == first {
			w.draft.empty = append(w.draft.empty, episode)
		}
	}
	return w.Flush()
}

func (r *Recording) promptAndStates(index int, reads []Read) (Row, error) {
	prompt, err := r.Prompt(index)
	if err != nil {
		return Row{}, err
	}
	row := Row{Prompt: prompt, States: map[string][][]float32{}}
	for _, read := range reads {
		file, place, err := r.store.locateStates(read.Name, r.rows[index])
		if err != nil {
			return row, err
		}
		if file == nil {
			continue
		}
		original, _ := r.store.catalog.read(read.Name) // a file of it was just found
		for _, layer := range read.Layers {
			vector := make([]float32, read.Width)
			file.decode(vector, slices.Index(original.Layers, layer), place)
			row.States[read.Name] = append(row.States[read.Name], vector)
		}
	}
	return row, nil
}

// copyAttachments copies them all, or else only the inputs.
func (w *Writer) copyAttachments(from *store, all bool) error {
	for _, name := range sortedKeys(from.catalog.Attachments) {
		if !all && !from.catalog.isInput(name) {
			continue
		}
		contents, err := from.catalog.attachment(from.dir, name)
		if err != nil {
			return err
		}
		if err := w.Attach(name, contents); err != nil {
			return err
		}
	}
	return nil
}

func measureChange(ctx context.Context, from *Recording, packedDir string) ([]PackError, error) {
	packed, err := Open(packedDir)
	if err != nil {
		return nil, err
	}
	var changes []PackError
	for _, read := range packed.Manifest.Reads {
		before, errBefore := from.Read(read.Name)
		after, errAfter := packed.Read(read.Name)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, err
		}
		for _, layer := range read.Layers {
			change, err := layerChange(before, after, layer)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// layerChange compares after with as many rows from the start of before.
func layerChange(before, after *Recording, layer int) (PackError, error) {
	change := PackError{Read: after.read.Name, Layer: layer}
	was, is := make([]float32, after.Width()), make([]float32, after.Width())
	columns := make([]struct{ mean, spread, squaredError float64 }, after.Width())
	for row := range after.Len() {
		if err := cmp.Or(before.StatesInto(was, layer, row, row+1), after.StatesInto(is, layer, row, row+1)); err != nil {
			return change, err
		}
		for j := range columns {
			c, x := &columns[j], float64(was[j])
			step := x - c.mean // Welford's update
			c.mean += step / float64(row+1)
			c.spread += step * (x - c.mean)
			difference := math.Abs(x - float64(is[j]))
			c.squaredError += difference * difference
			change.Max = max(change.Max, difference)
		}
	}
	sum, varying := 0.0, 0.0
	for _, c := range columns {
		if c.spread > 0 {
			sum, varying = sum+c.squaredError/c.spread, varying+1
		}
	}
	change.Relative = math.Sqrt(sum / max(varying, 1))
	return change, nil
}
