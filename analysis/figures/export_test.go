package figures

import (
	"slices"
	"testing"
)

// SkipPictures has every finding judged without being drawn, for the rest of a test.
func SkipPictures(t *testing.T) {
	whole := slices.Clone(catalog)
	t.Cleanup(func() { catalog = whole })
	for i, d := range catalog {
		if f, ok := d.declaration.(interface{ undrawn() declaration }); ok {
			catalog[i].declaration = f.undrawn()
		}
	}
}

func (f finding[M]) undrawn() declaration {
	f.pictures = []picture[M]{{draw: func(canvas, subject, M) {}}}
	return f
}
