package proc

import (
	"bufio"
	"context"
	"io"
	"os"
	"testing"
	"time"
)

// Each server leaves a child that holds its output open, so the end of the output shows that the group is gone.
func TestSuperviseLeavesNothingBehind(t *testing.T) {
	for name, c := range map[string]struct {
		script, lastWords string
		grace             time.Duration
		cancel, fails     bool
	}{
		"it fails":          {script: "sleep 600 & echo up; exit 3", grace: time.Hour, fails: true},
		"it stops if asked": {script: "trap 'echo bye; exit 1' TERM; sleep 600 & echo up; wait", lastWords: "bye\n", grace: time.Hour, cancel: true},
		"it will not stop":  {script: "trap '' TERM; sleep 600 & echo up; wait", grace: time.Millisecond, cancel: true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			cmd, ended := Command(ctx, "sh", "-c", c.script), make(chan error, 1)
			cmd.Stdout = w
			go func() {
				defer w.Close()
				ended <- Supervise(ctx, cmd, c.grace)
			}()
			out := bufio.NewReader(r)
			if _, err := out.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if c.cancel {
				cancel()
			}
			if err := <-ended; (err != nil) != c.fails {
				t.Errorf("it ended with %v", err)
			}
			if rest, err := io.ReadAll(out); err != nil || string(rest) != c.lastWords {
				t.Errorf("its last words are %q, %v", rest, err)
			}
		})
	}
}
