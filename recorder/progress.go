package recorder

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// logEvery is how often progress is written where no line can be redrawn, as in
// a batch job's log or a cell.
const logEvery = 15 * time.Second

// progress reports episodes done and the time left. It draws no bar: that
// library imports net/http, which every cell that records would have to link.
type progress struct {
	w             io.Writer
	redraws       bool // w is a terminal
	label         string
	done, total   int
	start, logged time.Time
}

func newProgress(w io.Writer, experiment, set string, total int) *progress {
	p := &progress{w: w, label: strings.TrimSpace(experiment + " " + set), total: total, start: time.Now(), logged: time.Now()}
	if f, ok := w.(*os.File); ok && total > 0 && term.IsTerminal(int(f.Fd())) {
		p.redraws = true
		p.write()
	}
	return p
}

func (p *progress) add(n int) {
	p.done += n
	if since := time.Since(p.logged); since >= logEvery || p.redraws && (since >= time.Second/10 || p.done == p.total) {
		p.write()
	}
}

func (p *progress) write() {
	p.logged = time.Now()
	line := fmt.Sprintf("%s: %d of %d episodes", p.label, p.done, p.total)
	if p.done > 0 && p.done < p.total {
		left := time.Since(p.start) / time.Duration(p.done) * time.Duration(p.total-p.done)
		line += fmt.Sprintf(", %s left", left.Round(time.Second))
	}
	if p.redraws {
		fmt.Fprint(p.w, "\r", line, "\x1b[K")
	} else {
		fmt.Fprintln(p.w, line)
	}
}

func (p *progress) close() {
	if p.redraws {
		fmt.Fprintln(p.w)
	}
}
