package recorder

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// logEvery is how often progress is written where no bar can be redrawn, as in
// a batch job's log or a cell.
const logEvery = 15 * time.Second

// progress reports episodes done and the time left.
type progress struct {
	w             io.Writer
	bar           *progressbar.ProgressBar // nil unless w is a terminal
	label         string
	done, total   int
	start, logged time.Time
}

func newProgress(w io.Writer, experiment, set string, total int) *progress {
	p := &progress{w: w, label: strings.TrimSpace(experiment + " " + set), total: total, start: time.Now(), logged: time.Now()}
	if f, ok := w.(*os.File); ok && total > 0 && term.IsTerminal(int(f.Fd())) {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true), progressbar.OptionThrottle(time.Second/10))
	}
	return p
}

func (p *progress) add(n int) {
	p.done += n
	switch {
	case p.bar != nil:
		_ = p.bar.Add(n) // a bar that cannot be drawn is no reason to stop
	case time.Since(p.logged) >= logEvery:
		p.logged = time.Now()
		left := time.Since(p.start) / time.Duration(p.done) * time.Duration(p.total-p.done)
		fmt.Fprintf(p.w, "%s: %d of %d episodes, %s left\n", p.label, p.done, p.total, left.Round(time.Second))
	}
}

func (p *progress) close() {
	if p.bar != nil {
		fmt.Fprintln(p.w)
	}
}
