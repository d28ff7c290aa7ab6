package data

import (
	"fmt"
	"math"
	"slices"
)

// normGap is the ratio between neighbouring norms that counts as a split. The
// norms of ordinary states vary smoothly; those at an attention sink, such as
// position 0, are tens of times larger.
const normGap = 3

// NormWarning returns a warning if the norms of a layer's states fall into two
// far-apart clusters, and "" if not. A probe can score well on such states by
// reading the norm alone. Rows without states are left out.
func (r *Recording) NormWarning(layer int) (string, error) {
	view, err := r.Read("")
	if err != nil {
		return "", err
	}
	norms := make([]float64, view.Len())
	vector := make([]float32, view.Width())
	for row := range norms {
		if err := view.StatesInto(vector, layer, row, row+1); err != nil {
			return "", err
		}
		sum := 0.0
		for _, v := range vector {
			sum += float64(v) * float64(v)
		}
		norms[row] = math.Sqrt(sum)
	}
	slices.Sort(norms)
	split, widest := 0, float64(normGap)
	for i := 1; i < len(norms); i++ {
		if ratio := norms[i] / norms[i-1]; ratio > widest {
			split, widest = i, ratio
		}
	}
	// Few or short vectors have such gaps by chance.
	if split == 0 || len(norms) < 10 || view.Width() < 8 {
		return "", nil
	}
	small, large := norms[:split], norms[split:]
	return fmt.Sprintf("layer %d: state norms split into two clusters: %d rows at %.4g to %.4g, and %d rows at %.4g to %.4g. "+
		"A probe can read the norm in place of the content. The usual cause is reading a prompt's first token, or padding; "+
		"check whether the split follows your target",
		layer, len(small), small[0], small[len(small)-1], len(large), large[0], large[len(large)-1]), nil
}
