package webpage

import (
	"strings"
	"testing"

	"beliefscope/kernelext/lab"
)

func TestPageHoldsEachKindOfOutput(t *testing.T) {
	page, err := Of(&lab.Notebook{Path: "a/mine.ipynb", Cells: []lab.Cell{
		{Type: "markdown", Source: "# Title\n\n| a |\n|---|\n| b |"},
		{Type: "code", Source: "x < y", Outputs: []lab.Output{
			{Kind: "stdout", Text: "<script>"},
			{Kind: "display", Data: map[string]string{"text/plain": "<i>said</i>"}},
			{Kind: "display", Data: map[string]string{"text/plain": "table", "text/html": "<td>1</td>"}},
			{Kind: "display", Data: map[string]string{"text/plain": "a chart", "image/svg+xml": "<svg/>"}},
		}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	rest := string(page)
	for _, want := range []string{
		"default-src 'none'", "<title>mine</title>", "<h1>Title</h1>", "<td>b</td>", "x &lt; y",
		"&lt;script&gt;", "&lt;i&gt;said", "<td>1</td>", `base64,PHN2Zy8&#43;" alt="a chart"`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, page)
		}
	}
}
