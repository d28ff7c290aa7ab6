package figures

import (
	"cmp"
	"fmt"
	"slices"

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
func chosen[T comparable](e *evaluation, name string, given, fixed T) T {
	value := cmp.Or(given, fixed)
	if value != fixed {
		e.depart(fmt.Sprintf("%s is %v", name, value))
	}
	return value
}

func (e *evaluation) depart(how string) {
	if !slices.Contains(e.departures, how) {
		e.departures = append(e.departures, how)
	}
}

// layers gives the recorded layers that stand for those of the method.
func (s subject) layers() (layers []int) {
	recorded := s.Layers()
	if len(s.inputs.Method.Layers) == 0 || len(recorded) == 0 {
		return nil
	}
	s.depart(fmt.Sprintf("the layers are %v", s.inputs.Method.Layers))
	for _, wanted := range s.inputs.Method.Layers {
		if wanted < 0 || !slices.ContainsFunc(s.drawn, func(other subject) bool { return wanted <= deepest(other.Recording) }) {
			s.err = cmp.Or(s.err, fmt.Errorf("no model has a layer %d: %s has the layers %v", wanted, s.Name, recorded))
		}
		away := func(layer int) int { return max(layer-wanted, wanted-layer) }
		nearest := slices.MinFunc(recorded, func(x, y int) int { return away(x) - away(y) })
		if layers = append(layers, nearest); nearest != wanted {
			s.warn("%s has no layer %d, and is read at layer %d", s.Name, wanted, nearest)
		}
	}
	return layers
}

func deepest(rec *data.Recording) int {
	return slices.Max(append([]int{rec.Manifest.Model.Blocks}, rec.Layers()...))
}
