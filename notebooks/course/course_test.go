// These tests run each lesson on plain GoNB as it is shipped, and then with its
// solutions. Package analysis/exercise tests the checks on wrong answers.
package course_test

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"beliefscope/kernelext/lab"
)

// patience bounds each cell. It is generous because the machine may be busy and its caches empty.
const patience = 5 * time.Minute

// largest bounds a saved lesson, in bytes.
const largest = 400_000

func TestLessonsRunUnsolvedAndSolved(t *testing.T) {
	kernel, err := lab.Prepare(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	eachLesson(t, func(t *testing.T, nb *lab.Notebook) {
		t.Parallel()
		exercises, shipped := exercisesOf(t, nb), len(nb.Cells)
		nb.Cells = append(nb.Cells, solved(exercises))
		if err := kernel.Run(t.Context(), nb, lab.RunOptions{Plain: true, Timeout: patience}); err != nil {
			t.Fatal(err)
		}
		for _, cell := range nb.Cells[:shipped] {
			if cell.HasTag("exercise") && !strings.Contains(cell.Text(), "There is a hint below") {
				t.Errorf("an unsolved exercise shows %q", cell.Text())
			}
		}
		if verdicts := nb.Cells[shipped].Text(); strings.Count(verdicts, "**Correct.**") != len(exercises) {
			t.Errorf("not all %d solutions pass:\n%s", len(exercises), verdicts)
		}
		claims[nb.Path](outputsOf(t, nb.Cells[:shipped]))
	})
}

func TestLessonEightHoldsWithAThirdJar(t *testing.T) {
	t.Parallel()
	nb, err := lab.ReadNotebook("8-a-study-of-your-own.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	for i, cell := range nb.Cells {
		nb.Cells[i].Source = strings.NewReplacer(`"amber", "green"}`, `"amber", "green", "blue"}`, "share = 0.65", "share = 0.55").Replace(cell.Source)
	}
	kernel, err := lab.Prepare(t.Context(), io.Discard)
	if err == nil {
		err = kernel.Run(t.Context(), nb, lab.RunOptions{Timeout: patience})
	}
	if err != nil {
		t.Fatal(err)
	}
	o := outputsOf(t, nb.Cells)
	o.claim("the game has changed", strings.Contains(o.text, "amber and green and blue"))
	o.claim("the jar is read", o.after("gain over the majority:").Low > 0)
	o.claim("counts and Bayes do as well", o.after("gain over the surface features:").Low <= 0 && o.after("gain over the Bayes ceiling:").Low <= 0)
	o.claim("nothing is found in the blind agent", o.after("blind agent's gain over the majority:").Low <= 0)
	o.claim("the planted recency is found", within(0.95, 1.05, o.after("planted recency:", "recency")))
}

// A reader sees the saved outputs first, so the prose must hold of those too.
func TestSavedOutputsBearOutTheProse(t *testing.T) {
	eachLesson(t, func(t *testing.T, nb *lab.Notebook) { claims[nb.Path](outputsOf(t, nb.Cells)) })
}

func TestLessonsHaveTheirParts(t *testing.T) {
	manual := read(t, "../../docs/course.md")
	eachLesson(t, func(t *testing.T, nb *lab.Notebook) {
		if !strings.Contains(nb.Cells[0].Source, "**In this lesson (about ") {
			t.Error("it does not open with its objectives")
		}
		if !strings.Contains(prose(nb), "**Predict.**") {
			t.Error("it asks for no prediction")
		}
		if n := len(exercisesOf(t, nb)); n < 2 {
			t.Errorf("it has %d exercises", n)
		}
		if len(outputsOf(t, nb.Cells).charts) == 0 {
			t.Error("it holds no chart")
		}
		if size := len(read(t, nb.Path)); size > largest {
			t.Errorf("it takes %d bytes", size)
		}
		if !strings.Contains(manual, nb.Path) {
			t.Error("docs/course.md does not list it")
		}
		for _, link := range regexp.MustCompile(`\]\(([^)]+\.(?:ipynb|md))\)`).FindAllStringSubmatch(prose(nb), -1) {
			if _, err := os.Stat(link[1]); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestTheManualHasTheChecklist(t *testing.T) {
	nb, err := lab.ReadNotebook("8-a-study-of-your-own.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	checklist := regexp.MustCompile(`(?m)(^\d+\. \*\*.*\n)+`).FindString(prose(nb))
	if checklist == "" || !strings.Contains(read(t, "../../docs/course.md"), checklist) {
		t.Errorf("docs/course.md lacks this checklist:\n%s", checklist)
	}
}

func eachLesson(t *testing.T, test func(*testing.T, *lab.Notebook)) {
	for path := range claims {
		nb, err := lab.ReadNotebook(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(path, func(t *testing.T) { test(t, nb) })
	}
}

// An exercise is a cell tagged "exercise", with a hint and a solution folded in the next.
type exercise struct{ solution, check string }

var folded = regexp.MustCompile("(?s)<summary>Hint</summary>.+<summary>Solution</summary>\\s*```go\n(.+)```")

func exercisesOf(t *testing.T, nb *lab.Notebook) (exercises []exercise) {
	for i, cell := range nb.Cells[:len(nb.Cells)-1] {
		if !cell.HasTag("exercise") {
			continue
		}
		_, check, runs := strings.Cut(cell.Source, "\n%%\n")
		found := folded.FindStringSubmatch(nb.Cells[i+1].Source)
		if !runs || found == nil {
			t.Fatalf("the exercise in cell %d needs a check below %%%%, and then a cell with a hint and a solution", i+1)
		}
		solution, whole := strings.CutSuffix(found[1], "\n%%\n"+check+"\n")
		if !whole {
			t.Fatalf("the solution in cell %d must end with its exercise's check, so that it runs when it is pasted", i+2)
		}
		exercises = append(exercises, exercise{solution, check})
	}
	return exercises
}

// solved is one cell with every solution filled in. Each cell costs a link, and
// no other cell of a lesson uses an exercise's function.
func solved(exercises []exercise) lab.Cell {
	var solutions, checks string
	for _, e := range exercises {
		solutions += e.solution
		checks += "{\n" + e.check + "\n}\n"
	}
	return lab.Cell{Type: "code", Source: solutions + "\n%%\n" + checks}
}

func prose(nb *lab.Notebook) string {
	var text strings.Builder
	for _, cell := range nb.Cells {
		if cell.Type == "markdown" {
			text.WriteString(cell.Source + "\n")
		}
	}
	return text.String()
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
