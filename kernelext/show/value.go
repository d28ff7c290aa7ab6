package show

import (
	"fmt"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/chart"
	"beliefscope/internal/list"
)

// Value shows a chart, a frame, a series or a matrix as such, and an error as [Check] does.
// Of a figure it shows the sentence and the one or two charts that tell the finding, and folds
// the rest away. Of any other value it shows, in this order, what these methods give, if it has them:
//
//	Warnings() []string
//	Chart() chart.Chart
//	Charts() []chart.Chart
//	Verdict() string, or else Summary() string, or else String() string
//	Frame() dataframe.DataFrame (folded away if there is a chart)
//
// A value with none of them is printed.
func Value(value any) {
	for _, b := range bundles(value) {
		send(b)
	}
}

func bundles(value any) []bundle {
	switch v := value.(type) {
	case error:
		Check(v)
	case chart.Chart:
		return []bundle{chartBundle(v)}
	case dataframe.DataFrame:
		return []bundle{frameTable(v, wholeRows).bundle()}
	case series.Series:
		return bundles(dataframe.New(v))
	case mat.Matrix:
		return []bundle{textBundle(fmt.Sprintf("%.4g", mat.Formatted(v, mat.Excerpt(5), mat.Squeeze())))}
	case figure:
		return tell(v)
	}
	return offers(value)
}

// figure is a figures.Figure, which not every cell should have to link.
type figure interface {
	Headline() string
	Verdict() string
	Warnings() []string
	Notes() []string
	Told() (first, rest []chart.Chart)
}

func tell(f figure) []bundle {
	first, rest := f.Told()
	head := paragraph(f.Headline(), "")
	head.add(cautions(f.Warnings()))
	var more, charts page
	for _, c := range rest {
		charts.add(folded(c.Title, false, embedded(chartBundle(c))))
	}
	if len(rest) > 0 {
		more.add(folded("Every subject, and more detail: "+count(len(rest), "chart"), false, charts))
	}
	more.add(folded("Every claim and comparison", false, paragraph(strings.Join(append([]string{f.Verdict()}, f.Notes()...), "\n\n"), "")))
	return append(append([]bundle{head.bundle()}, list.Map(first, chartBundle)...), more.bundle())
}

func offers(value any) (all []bundle) {
	if v, ok := value.(interface{ Warnings() []string }); ok && len(v.Warnings()) > 0 {
		all = append(all, cautions(v.Warnings()).bundle())
	}
	var charts []chart.Chart
	if v, ok := value.(interface{ Chart() chart.Chart }); ok {
		charts = append(charts, v.Chart())
	}
	if v, ok := value.(interface{ Charts() []chart.Chart }); ok {
		charts = append(charts, v.Charts()...)
	}
	all = append(all, list.Map(charts, chartBundle)...)
	text, hasText := words(value)
	framed, hasFrame := value.(interface{ Frame() dataframe.DataFrame })
	switch {
	case strings.Contains(text, "  "): // columns are lined up with spaces
		all = append(all, textBundle(text))
	case text != "":
		all = append(all, paragraph(strings.TrimRight(text, "\n"), "").bundle())
	case !hasText && !hasFrame && len(charts) == 0:
		all = append(all, textBundle(fmt.Sprintf("%+v", value)))
	}
	switch {
	case hasFrame && len(charts) > 0:
		all = append(all, folded("The numbers", false, frameTable(framed.Frame(), foldedRows)).bundle())
	case hasFrame:
		all = append(all, bundles(framed.Frame())...)
	}
	return all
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
