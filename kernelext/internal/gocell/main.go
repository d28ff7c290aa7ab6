// Command gocell is what GoNB finds as "go". It passes every call on to the real
// go command, which $BELIEFSCOPE_GO names, but for the build of a cell:
//
//   - The go command takes as long to find that some 300 packages are unchanged
//     as to link them. So it is asked once, and its answer serves later cells.
//   - GoNB cuts what a cell prints wherever a read ends, and spoils a character
//     that lies across the cut. So the file that it runs is a link to this
//     program, which runs the cell and passes on only whole characters.
//
// It imports only the standard library, and so builds in a moment.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// suffix marks the cell's own program, beside the link that GoNB runs.
const suffix = ".cell"

func main() {
	var err error
	if filepath.Base(os.Args[0]) == "go" {
		err = goCommand(os.Getenv("BELIEFSCOPE_GO"), os.Args[1:])
	} else {
		err = runCell(os.Args[0]+suffix, os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "beliefscope:", err)
		os.Exit(1)
	}
}

func goCommand(realGo string, args []string) error {
	dir := os.Getenv("GONB_TMP_DIR")
	link := filepath.Join(dir, filepath.Base(dir))
	if at := slices.Index(args, link); at > 0 && args[at-1] == "-o" {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		if err := os.Symlink(self, link); err != nil && !os.IsExist(err) {
			return err
		}
		args[at] += suffix
		// Whatever goes wrong here, the go command will mend it or explain it.
		if len(args) == 3 && args[0] == "build" && build(realGo, dir, args[at]) == nil {
			return nil
		}
	}
	return syscall.Exec(realGo, append([]string{realGo}, args...), os.Environ())
}
