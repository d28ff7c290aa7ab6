// Command gocell is what GoNB finds as "go". It passes every call on to the real
// go command, which $BELIEFSCOPE_GO names, but for the build of a cell.
//
// # The direct build
//
// The go command takes as long to find that some 300 packages are unchanged as to
// link them. So it is asked once, with "go list -export", where their compiled
// files are. That answer, the listing, is saved in GoNB's folder, and each cell is
// then built by calling Go's compiler and linker directly.
//
// The listing is made anew when a cell imports a package that it lacks, when a
// compiled file has left Go's cache, or when any of these changes: a GO* or CGO_*
// variable, the cell's go.mod, go.sum or go.work, or a file of a package that a
// user may edit, such as those of a checkout.
//
// # When the go command builds
//
// The go command builds the cell, with the arguments that GoNB gave, if:
//
//   - the system is not Linux;
//   - the call is more than "go build -o FILE", as after %goflags or %test;
//   - GOFLAGS holds more than the kernel's own flags and those in usualFlags;
//   - the cell holds "//go:", or imports "C" or an internal package;
//   - GoNB's folder holds another .go, .s or .syso file;
//   - or any step of the direct build fails. So a compile error is always the go
//     command's own.
//
// # Whole characters
//
// GoNB cuts what a cell prints wherever a read ends, and spoils a character that
// lies across the cut. So, however the cell was built, the file that GoNB runs is
// a link to this program, which runs the cell and passes on only whole characters.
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
