package show

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/chart"
	"beliefscope/data"
)

func TestKeptValuesComeBackWhole(t *testing.T) {
	t.Setenv("GONB_TMP_DIR", t.TempDir())
	df := dataframe.New(
		series.New([]any{"007", nil}, series.String, "id"), series.New([]any{nil, math.MaxInt64}, series.Int, "seed"),
		series.New([]any{1e-300, nil}, series.Float, "p"), series.New([]any{true, nil}, series.Bool, "won"),
	)
	for _, want := range []dataframe.DataFrame{df, df.Subset([]int{})} {
		Keep("a/frame", want)
		if got := Kept[dataframe.DataFrame]("a/frame"); !reflect.DeepEqual(got.Maps(), want.Maps()) || !reflect.DeepEqual(got.Types(), want.Types()) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	c, m := chart.Chart{Layers: []chart.Layer{chart.Baseline("chance", 0.5)}}, mat.NewDense(1, 2, []float64{1, 2})
	Keep("chart", c)
	Keep("matrix", m)
	if !reflect.DeepEqual(Kept[chart.Chart]("chart"), c) || !mat.Equal(Kept[*mat.Dense]("matrix"), m) {
		t.Error("the chart or the matrix changed")
	}
	_, missing := kept[int]("nothing")
	_, mistyped := kept[int]("matrix")
	lossy := keep("rec", map[string][]*data.Recording{})
	wantInOrder(t, fmt.Sprint(missing, mistyped, lossy), "after a restart", `show.Kept[*mat.Dense]("matrix")`, "data.Recording has unexported fields")
}
