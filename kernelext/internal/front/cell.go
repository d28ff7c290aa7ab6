package front

import (
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// GoNB's own commands, without their first "%". The word "%" is "%%", which starts main.
var (
	gonbLineMagics = []string{
		"%", "args", "autoget", "capture", "cd", "env", "exec", "goflags", "goworkfix", "help", "list", "ls", "main",
		"noautoget", "remove", "reset", "rm", "test", "track", "untrack", "version", "wasm", "widgets", "widgets_hb",
		"with_inputs", "with_password",
	}
	gonbCellMagics = []string{"%bash", "%gx", "%script", "%sh", "%writefile"}
)

// cell is a cell made ready for GoNB.
type cell struct {
	code                         string
	wantsHelp, resets, runsShell bool
}

// command splits a line that GoNB reads as a command into "%" or "!", the name
// and the rest. For a line of Go, mark is empty.
func command(line string) (mark, name, rest string) {
	line = strings.TrimPrefix(line, "//gonb:")
	if len(line) < 2 || line[0] != '%' && line[0] != '!' {
		return "", "", ""
	}
	name, rest = cutWord(strings.TrimSpace(line[1:]))
	return line[:1], name, rest
}

// isScript reports whether the cell's body is not Go, as after %%bash.
func isScript(code string) bool {
	first, _, _ := strings.Cut(code, "\n")
	mark, name, _ := command(first)
	return mark == "%" && slices.Contains(gonbCellMagics, name)
}

var ownMain = regexp.MustCompile(`(?m)^(func main\(|(//gonb:)?%(exec|test)\b)`)

var (
	// GoNB would take what follows %% for the program's arguments, and run nothing.
	codeAfterMain = regexp.MustCompile(`^(?://gonb:)?%%\s*[^-/\s].*(?:[({=]|\+\+|<-)`)
	// A message's remedy may be a command of ours, which is never Go.
	pastedCommand = regexp.MustCompile(`^\s*beliefscope [a-z]`)
)

// expand replaces the magics in a cell by Go, and refuses what GoNB would get wrong.
func expand(source string) (cell, error) {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	if isScript(source) {
		return cell{code: source, runsShell: true}, nil
	}
	e := expansion{lines: strings.Split(source, "\n"), main: -1}
	for i := range e.lines {
		if err := e.line(i); err != nil {
			return cell{}, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	switch {
	case len(e.early) == 0:
	case e.main >= 0:
		e.lines = slices.Insert(e.lines, e.main+1, e.early...)
	case ownMain.MatchString(source):
		return cell{}, errors.New("this cell has its own main function: move the magic to another cell")
	default:
		e.lines = slices.Concat(e.lines, []string{"%%"}, e.early)
	}
	e.code = strings.Join(e.lines, "\n")
	return e.cell, nil
}

// expansion is a cell part of the way through [expand].
type expansion struct {
	cell
	lines []string
	// main is the line that starts the main function, or -1.
	main int
	// early holds the statements of magics that came before it.
	early []string
	// source is the lines of Go so far.
	source string
	// continued is true after a command that ends in a backslash.
	continued bool
}

func (e *expansion) line(i int) error {
	if !e.continued && pastedCommand.MatchString(e.lines[i]) && !endsOpen(e.source) {
		e.lines[i] = "!" + strings.TrimSpace(e.lines[i])
	}
	line := e.lines[i]
	mark, name, rest := command(line)
	switch {
	case e.continued:
	case mark == "":
		e.source += line + "\n"
		return nil
	case endsOpen(e.source):
		return fmt.Errorf("it starts with %s inside a raw string or comment, where GoNB would still run it as a command: "+
			"indent it, or use a \"quoted\" string", mark)
	case name == "":
		return fmt.Errorf("a command must follow %s", mark)
	case mark == "%" && !slices.Contains(gonbCellMagics, name) && codeAfterMain.MatchString(line):
		return errors.New("%% must stand alone on its line: put the code on the next one")
	case mark == "!":
		e.runsShell = true
	case slices.Contains(gonbLineMagics, name):
		e.wantsHelp = e.wantsHelp || name == "help"
		e.resets = e.resets || name == "reset"
		if name == "%" || name == "main" {
			e.main = i
		}
	default:
		return e.magic(i, name, rest)
	}
	e.continued = strings.HasSuffix(line, `\`)
	return nil
}

func (e *expansion) magic(i int, name, rest string) error {
	m, found := findMagic(name)
	if slices.Contains(gonbCellMagics, name) {
		return fmt.Errorf("%%%s must be the first line of its cell", name)
	} else if !found {
		return fmt.Errorf("unknown magic %%%s: Beliefscope's are %%recordings, %%episode, %%probe and %%figure, and %%help lists all", name)
	}
	statement, err := m.expand(rest)
	if err != nil {
		return fmt.Errorf("%%%s: %w", name, err)
	}
	if e.main >= 0 {
		e.lines[i] = statement
	} else {
		e.lines[i], e.early = "", append(e.early, statement)
	}
	return nil
}

// endsOpen reports whether Go source ends inside a raw string or a comment.
func endsOpen(source string) (open bool) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), func(_ token.Position, message string) {
		open = open || message == "raw string literal not terminated" || message == "comment not terminated"
	}, 0)
	for kind := token.ILLEGAL; kind != token.EOF; {
		_, kind, _ = s.Scan()
	}
	return open
}
