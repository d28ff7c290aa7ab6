package frame

import (
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestSaveLaTeX(t *testing.T) {
	df, err := New(
		Column("said", []string{`[5%] \input{x}`, "a_b"}), Column("n", []int{3, -4}),
		Column("p", []float64{0.456, math.NaN()}), Column("p_low", []float64{-0.1, math.NaN()}), Column("p_high", []float64{math.Inf(1), math.NaN()}),
	)
	path := filepath.Join(t.TempDir(), "table.tex")
	if err == nil {
		err = SaveLaTeX(path, df, 2)
	}
	const want = `\begin{tabular}{lrr}
\toprule
said & n & p \\
\midrule
{[}5\%] \textbackslash{}input\{x\} & $3$ & $0.46$ [$-0.10$, $+\infty$] \\
a\_b & $-4$ & -- \\
\bottomrule
\end{tabular}
`
	if got, _ := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %s%v", got, err)
	}
}
