package class

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"beliefscope/analysis/exercise"
	"beliefscope/kernelext/lab"
)

// A Mark is the result of one exercise. That of a file which is no lesson names none.
type Mark struct {
	Exercise string
	Result   exercise.Result
	// Why is set for an error.
	Why string
}

// A Grader marks notebooks, and may do several at once.
type Grader struct {
	Kernel  *lab.Kernel
	Lessons []Lesson
	// Timeout limits each exercise.
	Timeout time.Duration
}

// Warm compiles what the checks import, so that no student's time pays for it.
func (g Grader) Warm(ctx context.Context) error {
	g.Timeout = 0
	_, err := g.run(ctx, "update", "import \"gonum.org/v1/gonum/floats\"\nvar update = floats.Sum")
	return err
}

// Grade marks each exercise of the lessons that a file holds.
func (g Grader) Grade(ctx context.Context, path string) (marks []Mark) {
	nb, err := lab.ReadNotebook(path)
	if err != nil {
		return []Mark{{Result: exercise.Failed, Why: err.Error()}}
	}
	p := parse(nb)
	lessons := slices.DeleteFunc(slices.Clone(g.Lessons), func(l Lesson) bool { return !l.isIn(nb) })
	if len(lessons) == 0 {
		lessons = slices.DeleteFunc(slices.Clone(g.Lessons), func(l Lesson) bool {
			return !slices.ContainsFunc(l.exercises, func(name string) bool { return p[name] != nil })
		})
	}
	for _, l := range lessons {
		for _, name := range l.exercises {
			marks = append(marks, g.mark(ctx, name, p, l.blank[name][0]))
		}
	}
	if marks == nil {
		return []Mark{{Result: exercise.Failed, Why: "it holds no exercise of the course: ask for a lesson's notebook"}}
	}
	return marks
}

// mark tries the last version of a function that differs from the blank one.
func (g Grader) mark(ctx context.Context, name string, p program, blank declaration) Mark {
	tries := slices.DeleteFunc(slices.Clone(p[name]), func(d declaration) bool { return d.source == blank.source })
	if len(tries) == 0 {
		return Mark{name, exercise.Unanswered, ""}
	}
	answer := tries[len(tries)-1]
	if answer.source == "" {
		return Mark{name, exercise.Failed, "its cell is not valid Go"}
	}
	result, err := g.run(ctx, name, p.with(name, answer))
	if err != nil {
		return Mark{name, exercise.Failed, err.Error()}
	}
	return result
}

// run checks a function in a kernel and a folder of its own. Only a line that starts with a
// new secret counts, so the function earns nothing by what it prints.
func (g Grader) run(ctx context.Context, name, source string) (Mark, error) {
	dir, err := os.MkdirTemp("", "beliefscope-grade-")
	if err != nil {
		return Mark{}, err
	}
	defer os.RemoveAll(dir)
	secret := "m" + rand.Text()
	nb := &lab.Notebook{Path: filepath.Join(dir, "answer"), Cells: []lab.Cell{{Type: "code", Source: fmt.Sprintf(
		"import (\n%[1]s \"beliefscope/analysis/exercise\"\n%[1]sfmt \"fmt\"\n)\n%[2]s\n%%%%\n"+
			"%[1]sresult, %[1]swhy := %[1]s.Mark(%[3]q, %[3]s)\n%[1]sfmt.Printf(\"\\n%[1]s %%s %%q\\n\", %[1]sresult, %[1]swhy)", secret, source, name)}}}
	if err := g.Kernel.Run(ctx, nb, lab.RunOptions{Timeout: g.Timeout}); err != nil {
		return Mark{}, fmt.Errorf("it %s", strings.NewReplacer(nb.Path+": cell 1: ", "was ", nb.Path+": cell 1 ", "").Replace(err.Error()))
	}
	found := regexp.MustCompile(secret + ` (\w+) "(.*)"`).FindStringSubmatch(nb.Cells[0].Text())
	if found == nil {
		return Mark{name, exercise.Failed, "it ended the program before it was checked"}, nil
	}
	m := Mark{Exercise: name, Result: exercise.Result(found[1])}
	if m.Result == exercise.Failed {
		m.Why = found[2]
	}
	return m, nil
}
