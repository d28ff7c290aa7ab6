package frame

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/output"
)

// SaveLaTeX writes a frame as a tabular for the booktabs package, with fractions
// rounded to some decimals. The columns NAME_low and NAME_high join NAME as its
// interval, and a missing value is a dash. It treats files as [SaveCSV] does.
func SaveLaTeX(path string, df dataframe.DataFrame, decimals int) error {
	columns, err := get(df, df.Names())
	if err != nil {
		return err
	}
	if decimals < 0 || decimals > 17 {
		return fmt.Errorf("%s: give 0 to 17 decimals, not %d", path, decimals)
	}
	var alignments string
	rows := make([][]string, 1+df.Nrow())
	names := df.Names()
	hasInterval := func(name string) bool {
		return slices.Contains(names, name) && slices.Contains(names, name+"_low") && slices.Contains(names, name+"_high")
	}
	for _, s := range columns {
		if i := strings.LastIndex(s.Name, "_"); i >= 0 && slices.Contains([]string{"_low", "_high"}, s.Name[i:]) && hasInterval(s.Name[:i]) {
			continue
		}
		if s.Type() == series.Int || s.Type() == series.Float {
			alignments += "r"
		} else {
			alignments += "l"
		}
		rows[0] = append(rows[0], latexText.Replace(s.Name))
		for row := range df.Nrow() {
			cell := latexCell(s.Elem(row), decimals)
			if hasInterval(s.Name) {
				low, high := df.Elem(row, slices.Index(names, s.Name+"_low")), df.Elem(row, slices.Index(names, s.Name+"_high"))
				if !low.IsNA() && !high.IsNA() {
					cell += fmt.Sprintf(" [%s, %s]", latexCell(low, decimals), latexCell(high, decimals))
				}
			}
			rows[1+row] = append(rows[1+row], cell)
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\\begin{tabular}{%s}\n\\toprule\n", alignments)
	for i, cells := range rows {
		b.WriteString(strings.Join(cells, " & ") + " \\\\\n")
		if i == 0 {
			b.WriteString("\\midrule\n")
		}
	}
	b.WriteString("\\bottomrule\n\\end{tabular}\n")
	return output.Save(path, []byte(b.String()))
}

// latexText keeps text as text. A [ or * at the start of a row would be read as part of the line break before it.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "*", "{*}", "\n", " ", "\r", " ",
)

func latexCell(e series.Element, decimals int) string {
	switch {
	case e.IsNA():
		return "--"
	case e.Type() == series.Int:
		return "$" + e.String() + "$"
	case e.Type() != series.Float:
		return latexText.Replace(e.String())
	case math.IsInf(e.Float(), 0):
		return "$" + strings.TrimSuffix(fmt.Sprint(e.Float()), "Inf") + `\infty$`
	}
	return "$" + strconv.FormatFloat(e.Float(), 'f', decimals, 64) + "$"
}
