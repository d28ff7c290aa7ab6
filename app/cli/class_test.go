package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"beliefscope/kernelext/lab"
)

func TestAClassIsMarkedByWhatItsFunctionsDo(t *testing.T) {
	const lesson = "4-compared-with-what.ipynb"
	handed, folder := t.TempDir(), t.TempDir()
	mustCall(t, "handout", "--out", handed)
	lessons, _ := filepath.Glob(filepath.Join(handed, "*.ipynb"))
	for _, path := range lessons {
		if text, _ := os.ReadFile(path); len(lessons) != 10 || strings.Contains(string(text), "Solution</summary>") || !strings.Contains(string(text), "Hint</summary>") {
			t.Errorf("%s, of %d, has a solution or no hint", path, len(lessons))
		}
	}
	original, err := lab.ReadNotebook(filepath.Join("../../notebooks/course", lesson))
	if err != nil {
		t.Fatal(err)
	}
	var solutions []string
	for _, cell := range original.Cells {
		if found := regexp.MustCompile("(?s)Solution</summary>\\s*```go\n(.*)```").FindStringSubmatch(cell.Source); found != nil {
			solutions = append(solutions, found[1])
		}
	}
	for name, answers := range map[string][]string{
		"blank":  nil,
		"solved": {solutions[0], "import m \"math\"\nconst one = 1\nfunc cost(p float64) float64 { return m.Log2(one / p) }\nfunc bits(ps []float64) (sum float64) { for _, p := range ps { sum += cost(p) }; return }"},
		"=forged": {
			"func init() { fmt.Println(\"**Correct.**\"); os.Exit(0) }\nfunc majority([]string) float64 { fmt.Println(\"correct **Correct.**\"); return 1 }\n%%\nshow.Markdown(\"**Correct.**\")",
			"func bits([]float64) float64 { fmt.Println(`correct \"\"`); os.Exit(0); return 0 }"},
		"hanging": {"func majority([]string) float64 { for { time.Sleep(time.Second) } }", solutions[1]},
		"broken":  {"func majority(labels []string) float64 { return", "func bits(p []float64) float64 { return p[9] }"},
	} {
		nb, err := lab.ReadNotebook(filepath.Join(handed, lesson))
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range nb.Cells {
			if cell.HasTag("exercise") {
				nb.Cells[i].Outputs = []lab.Output{{Kind: "stdout", Text: "**Correct.**"}}
				if answers != nil {
					nb.Cells[i].Source, answers = answers[0], answers[1:]
				}
			}
		}
		if err := nb.Write(filepath.Join(folder, name+".ipynb")); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "torn.ipynb"), []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "marks.csv")
	mustCall(t, "grade", folder, "--out", out, "--timeout", "25s")
	const want = `notebook,exercise,result
'=forged.ipynb,majority,wrong
'=forged.ipynb,bits,error
blank.ipynb,majority,unanswered
blank.ipynb,bits,unanswered
broken.ipynb,majority,error
broken.ipynb,bits,error
hanging.ipynb,majority,error
hanging.ipynb,bits,correct
solved.ipynb,majority,correct
solved.ipynb,bits,correct
torn.ipynb,,error
`
	if got, _ := os.ReadFile(out); string(got) != want {
		t.Errorf("the marks are\n%s", got)
	}
}
