// Package class serves a teacher: it hands the lessons out without their solutions, and marks what comes back.
package class

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"beliefscope/kernelext/lab"
)

// A Lesson is one notebook of the course.
type Lesson struct {
	*lab.Notebook
	// exercises names its functions to fill in, and blank holds them as they are handed out.
	exercises []string
	blank     program
}

var (
	checked  = regexp.MustCompile(`exercise\.Check\("(\w+)"`)
	solution = regexp.MustCompile(`(?s)\s*<details><summary>Solution</summary>.*?</details>`)
)

// Course reads the lessons in a folder.
func Course(dir string) (lessons []Lesson, err error) {
	paths, err := lab.FindNotebooks(dir)
	for _, path := range paths {
		nb, err := lab.ReadNotebook(path)
		if err != nil {
			return nil, err
		}
		l := Lesson{Notebook: nb, blank: parse(nb)}
		for _, cell := range nb.Cells {
			if found := checked.FindStringSubmatch(cell.Source); found != nil && cell.HasTag("exercise") {
				l.exercises = append(l.exercises, found[1])
			}
		}
		if l.exercises != nil {
			lessons = append(lessons, l)
		}
	}
	if err == nil && lessons == nil {
		err = fmt.Errorf("%s holds no lesson: restore the course's notebooks", dir)
	}
	return lessons, err
}

// Handout gives the lesson with its hints, and without its solutions.
func (l Lesson) Handout() *lab.Notebook {
	nb := *l.Notebook
	nb.Cells = slices.Clone(nb.Cells)
	for i := range nb.Cells {
		nb.Cells[i].Source = solution.ReplaceAllString(nb.Cells[i].Source, "")
	}
	return &nb
}

// isIn reports whether a student's notebook, under any name, holds some of the lesson.
// A function alone does not tell, as a helper may have the name of another lesson's exercise.
func (l Lesson) isIn(nb *lab.Notebook) bool {
	title, _, _ := strings.Cut(l.Cells[0].Source, "\n")
	return slices.ContainsFunc(nb.Cells, func(cell lab.Cell) bool {
		return strings.HasPrefix(cell.Source, title) || slices.ContainsFunc(checked.FindAllStringSubmatch(cell.Source, -1), func(found []string) bool {
			return slices.Contains(l.exercises, found[1])
		})
	})
}
