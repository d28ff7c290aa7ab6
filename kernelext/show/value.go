package show

import (
	"fmt"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/chart"
)

// Value shows a chart, a frame, a series or a matrix as such, and an error as
// [Check] does. Of any other value it shows, in this order, what these methods
// give, if it has them:
//
//	Warnings() []string
//	Chart() chart.Chart
//	Charts() []chart.Chart
//	Headline() string, with the next folded away under it
//	Verdict() string, or else Summary() string, or else String() string
//	Frame() dataframe.DataFrame (folded away if there is a chart)
//
// A value with none of them is printed.
func Value(value any) {
	switch v := value.(type) {
	case error:
		Check(v)
	case chart.Chart:
		Chart(v)
	case dataframe.DataFrame:
		Frame(v)
	case series.Series:
		Frame(dataframe.New(v))
	case mat.Matrix:
		Text("%.4g", mat.Formatted(v, mat.Excerpt(5), mat.Squeeze()))
	default:
		offers(value)
	}
}

func offers(value any) {
	if v, ok := value.(interface{ Warnings() []string }); ok {
		warn(v.Warnings()...)
	}
	var charts []chart.Chart
	if v, ok := value.(interface{ Chart() chart.Chart }); ok {
		charts = append(charts, v.Chart())
	}
	if v, ok := value.(interface{ Charts() []chart.Chart }); ok {
		charts = append(charts, v.Charts()...)
	}
	for _, c := range charts {
		Chart(c)
	}
	text, hasText := words(value)
	framed, hasFrame := value.(interface{ Frame() dataframe.DataFrame })
	headed, hasHeadline := value.(interface{ Headline() string })
	switch {
	case hasHeadline:
		headline := headed.Headline()
		p := paragraph(strings.TrimRight(headline, "\n"), "")
		if text != "" && text != headline {
			p.add(folded("Every claim and comparison", false, paragraph(strings.TrimRight(text, "\n"), "")))
		}
		p.show()
	case strings.Contains(text, "  "): // columns are lined up with spaces
		plain(text)
	case text != "":
		paragraph(strings.TrimRight(text, "\n"), "").show()
	case !hasText && !hasFrame && len(charts) == 0:
		Text("%+v", value)
	}
	switch {
	case hasFrame && len(charts) > 0:
		folded("The numbers", false, frameTable(framed.Frame(), foldedRows)).show()
	case hasFrame:
		Frame(framed.Frame())
	}
}

func words(value any) (text string, ok bool) {
	switch v := value.(type) {
	case interface{ Verdict() string }:
		return v.Verdict(), true
	case interface{ Summary() string }:
		return v.Summary(), true
	case fmt.Stringer:
		return v.String(), true
	}
	return "", false
}
