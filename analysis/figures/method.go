package figures

import (
	"cmp"
	"fmt"
	"slices"

	"beliefscope/analysis/probe"
	"beliefscope/data"
)

// A Method changes how figures measure. Its zero value is the method that was fixed
// in advance. A figure that departs from that says so, in its subtitle and a warning,
// and each figure ignores the fields that are not for it.
type Method struct {
	// Layers are those among which the Broken Links probes choose, in place of all.
	// A recording that lacks one is read at its nearest.
	Layers []int
	// Verbal lets the verbal belief decide belief-position, belief-coherence and
	// action-payoff, in place of the internal one.
	Verbal bool
	// Early and Late are the steps that belief-coherence and hanabi-turns compare,
	// counting from 1. In a shorter game, its last step stands in.
	Early, Late int
	// Direction and Dose name the edit that action-steering and action-conditioning
	// judge, in place of the probe's direction at dose 2.
	Direction string
	Dose      float64
	// Donor is the patch that decides hanabi-transfer, in place of "oracle action".
	Donor string
	// Score decides the transfer figures: "choice", as by default, "performance" or
	// "confidence alone".
	Score string
}

// chosen gives a field of the method or, if that is zero, the value fixed in advance.
func chosen[T comparable](b *builder, name string, given, fixed T) T {
	value := cmp.Or(given, fixed)
	if value != fixed {
		b.depart(fmt.Sprintf("%s is %v", name, value))
	}
	return value
}

func (b *builder) depart(how string) {
	if !slices.Contains(b.departures, how) {
		b.departures = append(b.departures, how)
	}
}

// layers gives the recorded layers that stand for those of the method.
func (b *builder) layers(rec *data.Recording) (layers []int) {
	recorded := rec.Layers()
	if len(b.inputs.Method.Layers) == 0 || len(recorded) == 0 {
		return nil
	}
	b.depart(fmt.Sprintf("the layers are %v", b.inputs.Method.Layers))
	for _, wanted := range b.inputs.Method.Layers {
		if wanted < 0 || !slices.ContainsFunc(b.used, func(other *data.Recording) bool { return wanted <= deepest(other) }) {
			b.err = cmp.Or(b.err, fmt.Errorf("no model has a layer %d: %s has the layers %v", wanted, rec.Name, recorded))
		}
		away := func(layer int) int { return max(layer-wanted, wanted-layer) }
		nearest := slices.MinFunc(recorded, func(x, y int) int { return away(x) - away(y) })
		if layers = append(layers, nearest); nearest != wanted {
			b.warn("%s has no layer %d, and is read at layer %d", rec.Name, wanted, nearest)
		}
	}
	return layers
}

func deepest(rec *data.Recording) int {
	return slices.Max(append([]int{rec.Manifest.Model.Blocks}, rec.Layers()...))
}

// probing gives the options with which a belief is read from rec.
func (b *builder) probing(rec *data.Recording) []probe.Option {
	if layers := b.layers(rec); layers != nil {
		return []probe.Option{probe.Layers(layers...)}
	}
	return nil
}
