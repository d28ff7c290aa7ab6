package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/chart"
	"beliefscope/games/matrix"
)

var errIdentity = errors.New("identity says nothing of a game's kind, so it places none: use another embedding, such as transfer.ENTSW")

// longestLabel keeps a shared label from being cut short.
const longestLabel = 36

// Map draws the 15 families, and any games of your own, in an embedding. One of
// more than two axes is shown by its first two principal components. Games that
// fall on one spot share a label.
func Map(e Embedding, yours ...matrix.Game) (chart.Chart, error) {
	if e.Of == nil {
		return chart.Chart{}, errIdentity
	}
	games := Families()
	families := len(games)
	for i, g := range yours {
		games = append(games, Game{cmp.Or(g.Title, fmt.Sprint("your game ", i+1)), []matrix.Game{g}})
	}
	points, err := e.Points(games)
	if err != nil {
		return chart.Chart{}, err
	}
	if len(e.Axes) < 2 {
		return chart.Chart{}, fmt.Errorf("the embedding %s has %d axes, and a map needs two", e.Name, len(e.Axes))
	}
	xy, axes := mat.NewDense(len(points), len(e.Axes), slices.Concat(points...)), e.Axes
	if len(axes) > 2 {
		var pca stat.PC
		if !pca.PrincipalComponents(xy, nil) {
			return chart.Chart{}, fmt.Errorf("the embedding %s gives numbers that are not finite", e.Name)
		}
		var vectors, projected mat.Dense
		pca.VectorsTo(&vectors)
		projected.Mul(xy, &vectors)
		xy, axes = &projected, []string{"first principal component", "second principal component"}
	}
	var dots []chart.Point
	for i, g := range games {
		// The first axis stands upright, where names have room beside points that differ only in it.
		p := chart.Point{X: xy.At(i, 1), Y: xy.At(i, 0), Label: g.Name, Series: "family", Tip: map[string]string{"game": g.Name}}
		if i >= families {
			p.Series = "yours"
		}
		near := func(q chart.Point) bool {
			return q.Label != "" && len(q.Label+p.Label) <= longestLabel && math.Hypot(p.X-q.X, p.Y-q.Y) < 0.01
		}
		if twin := slices.IndexFunc(dots, near); twin >= 0 {
			dots[twin].Label, p.Label = dots[twin].Label+", "+p.Label, ""
		}
		dots = append(dots, p)
	}
	return chart.Chart{
		Title: "Games by " + e.Name, Subtitle: fmt.Sprintf("Each family is the mean of %d instances", len(games[0].Instances)),
		X: chart.Axis{Title: axes[1]}, Y: chart.Axis{Title: axes[0]}, Width: 520, Height: 480,
		Layers: []chart.Layer{{Mark: chart.Dots, Points: dots}},
	}, nil
}
