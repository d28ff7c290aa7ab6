package recorder

import (
	"fmt"
	"maps"
	"slices"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/recorder/model"
)

// describe works out the manifest of the run, and which layers it keeps.
func (r *Run) describe(e Experiment) error {
	o, info := r.options, r.Model.Info()
	r.manifest = data.Manifest{
		Experiment: e.Name,
		Settings:   map[string]any{"think": o.Think},
		Seed:       o.Seed,
		Source:     data.SourceModel,
		Model: data.ModelInfo{
			Name: info.Name, Revision: info.Revision, DType: info.DType,
			Backend: info.Backend, Adapter: info.Adapter, Blocks: info.Blocks, Untrained: info.Untrained,
			Player: info.PlayerOf != "", Probabilities: info.Probabilities,
		},
		Wording:     r.wording(e),
		Columns:     e.Columns,
		Assumptions: e.Assumptions,
		Episodes:    o.Episodes,
		Command:     o.Command,
		Inputs:      map[string]string{},
	}
	maps.Copy(r.manifest.Settings, e.Settings)
	if o.Reason > 0 {
		r.manifest.Settings[schema.ReasonSetting] = o.Reason
	}
	if o.Think+o.Reason > 0 {
		r.manifest.Columns = slices.Concat(e.Columns, e.Thoughts)
	}
	for role, input := range o.Inputs {
		r.manifest.Inputs[role] = input.Kept
	}
	if info.PlayerOf != "" && info.PlayerOf != e.Settings[schema.GameSetting] {
		fmt.Fprintf(o.Progress, "warning: %s is a trained player that knows only %s, so its answers in %s mean little\n", info.Name, info.PlayerOf, e.Name)
	}
	for _, assumption := range e.Assumptions {
		fmt.Fprintln(o.Progress, "warning:", assumption)
	}
	if info.Synthetic {
		r.manifest.Source = data.SourcePlanted
	}
	if o.Shards > 1 {
		r.manifest.Shard = data.Shard{Index: o.Shard, Count: o.Shards}
	}
	if !info.HasStates() {
		if o.Layers != nil {
			return fmt.Errorf("%s has no layers to choose from: %w", info.Name, model.ErrNoStates)
		}
		return nil
	}
	for _, layer := range o.Layers {
		if layer < 0 || layer > info.Blocks {
			return fmt.Errorf("%s has no layer %d: choose from 0 to %d", info.Name, layer, info.Blocks)
		}
	}
	r.kept = map[string][]int{}
	for _, read := range e.Reads {
		first, width := 0, info.Width
		switch model.Site(read.Site) {
		case model.Heads:
			first, width = 1, info.Heads*info.HeadWidth
		case model.AttentionOutput, model.MLP:
			first = 1
		}
		if read.Width == 0 {
			read.Width = width
		}
		all := read.Layers
		for layer := first; read.Layers == nil && layer <= info.Blocks; layer++ {
			all = append(all, layer)
		}
		read.Layers = nil
		for place, layer := range all {
			if o.Layers == nil || slices.Contains(o.Layers, layer) {
				read.Layers = append(read.Layers, layer)
				r.kept[read.Name] = append(r.kept[read.Name], place)
			}
		}
		if read.Layers == nil {
			return fmt.Errorf("the layers %v leave nothing of the %q states: include one of %v", o.Layers, read.Name, all)
		}
		r.manifest.Reads = append(r.manifest.Reads, read)
	}
	return nil
}

// keepLayers drops, in place, the layers that the caller did not ask for.
func (r *Run) keepLayers(rows []data.Row) []data.Row {
	if r.options.Layers == nil {
		return rows
	}
	for _, row := range rows {
		for name, states := range row.States {
			var kept [][]float32
			for _, place := range r.kept[name] {
				// The writer reports a row that lacks layers.
				if place < len(states) {
					kept = append(kept, states[place])
				}
			}
			row.States[name] = kept
		}
	}
	return rows
}
