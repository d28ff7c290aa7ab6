package front_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"beliefscope/kernelext/internal/jupyter"
	"beliefscope/kernelext/lab"
)

// client drives the relay, and the real GoNB behind it, as Jupyter does.
type client struct {
	*testing.T
	*jupyter.Kernel
}

func start(t *testing.T) *jupyter.Kernel {
	module, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	t.Cleanup(cancel)
	kernel, err := jupyter.Start(ctx, "kernel-0.json", func(ctx context.Context, file string) error {
		return lab.ServeKernel(ctx, module, file, io.Discard)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kernel.Stop)
	return kernel
}

type reply struct {
	Status, Evalue string
	Count          int `json:"execution_count"`
	Start          int `json:"cursor_start"`
	Matches        []string
	// broadcast is the content of all that the request caused to be published.
	broadcast string
}

func (c client) call(request jupyter.Message, watch func(jupyter.Message)) reply {
	c.Helper()
	var r reply
	answer, err := c.Call(c.Alive, request, func(m jupyter.Message) {
		r.broadcast += m.Header.Type + " " + string(m.Content) + "\n"
		if watch != nil {
			watch(m)
		}
	})
	if err != nil {
		c.Fatal(err)
	}
	answer.Decode(&r)
	return r
}

// run checks a cell's status, and that its broadcasts hold each text.
func (c client) run(code, status string, texts ...string) reply {
	c.Helper()
	r := c.call(c.ExecuteRequest(code, false), nil)
	for _, text := range texts {
		if !strings.Contains(r.broadcast, text) {
			c.Errorf("%q did not show %q:\n%s", code, text, r.broadcast)
		}
	}
	if r.Status != status {
		c.Errorf("%q has the status %q, want %q:\n%s", code, r.Status, status, r.broadcast)
	}
	return r
}

func (c client) send(on *jupyter.Channel, m jupyter.Message) jupyter.Message {
	c.Helper()
	if err := on.Send(m); err != nil {
		c.Fatal(err)
	}
	return m
}

func (c client) await(on *jupyter.Channel, request jupyter.Message) jupyter.Message {
	c.Helper()
	for {
		select {
		case m := <-on.In:
			if m.Parent.ID == request.Header.ID {
				return m
			}
		case <-c.Alive.Done():
			c.Fatal(context.Cause(c.Alive))
		}
	}
}

func (c client) request(kind string, content jupyter.Object) jupyter.Message {
	return jupyter.NewRequest(c.Session, kind, content)
}

func TestRelay(t *testing.T) {
	kernel := start(t)
	for _, step := range []struct {
		name string
		test func(client)
	}{
		{"imports are preloaded, also after a reset", testPreamble},
		{"mistakes are errors", testErrors},
		{"errors give the line and the remedy", testRemedies},
		{"a printing loop is cut short, and the kernel still answers", testFlood},
		{"no character is cut in two", testWholeCharacters},
		{"a panic names the cell's line", testPanic},
		{"cells behind an error do not run", testAbort},
		{"completion", testCompletion},
		{"input", testInput},
		{"interrupt", testInterrupt},
		{"bad messages are dropped", testBadMessages},
		{"shutdown", testShutdown},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(client{t, kernel}) })
	}
}

func testPreamble(c client) {
	if r := c.run("%ls", "ok", "chart"); r.Count != 1 {
		c.Errorf("the first cell is number %d", r.Count)
	}
	c.run("%reset", "ok")
	// A user's own name wins over a preloaded one.
	c.run("var data = 6\n%%\nfmt.Println(data*7, stats.ArgMax([]float64{1, 3, 2}))", "ok", `42 1\n`)
	c.run("%rm data", "ok")
	c.run("%help", "ok", "%goflags", "%recordings", "%episode NAME", "%probe NAME COLUMN", "%figure ID")
}

func testErrors(c client) {
	first := c.run("%nope", "error", "unknown magic %nope", `"code":"%nope"`)
	if second := c.run("!exit 7", "error", "a shell command failed: exit status 7"); second.Count != first.Count+1 {
		c.Errorf("cell %d came after %d", second.Count, first.Count)
	}
	c.run("%%bash\nfalse", "error", "a shell command failed")
	c.run("!echo fine >&2", "ok", `fine\n`)
	c.run("% ", "error")
}

func testWholeCharacters(c client) {
	r := c.run(`%%
text := "a" + strings.Repeat("語😀", 40_000)
fmt.Print(text)
fmt.Fprint(os.Stderr, text)
os.Stdout.WriteString("é"[:1])
time.Sleep(50 * time.Millisecond)
os.Stdout.WriteString("é"[1:])`, "ok")
	_, printed, _ := strings.Cut(r.broadcast, "\nstream ")
	if n, m := strings.Count(printed, "語")+strings.Count(printed, "😀"), strings.Count(printed, "é"); n != 160_000 || m != 1 {
		c.Errorf("%d and %d characters arrived whole", n, m)
	}
}

func testPanic(c client) {
	c.run("%%\nvar none []int\nfmt.Println(none[1])", "error", "index out of range", "Line 3 ]]", "exit status 2")
}

func testRemedies(c client) {
	c.run("fmt.Println(1)", "error", `"traceback":["Line 1: expected declaration`, "only %% above")
	c.run("%%\nscore := 1", "error", `"traceback":["Line 2: declared and not used: score","    score := 1","    ^"`, "show.Value(score)")
	c.run("%%\nfmt.Println(score, helper())", "error", "score was a variable of cell", "declares helper, run that cell")
	c.run("%%\nshow.Keep(\"score\", 42)", "ok")
	c.run("var number = show.Must(strconv.Atoi(\"x\"))", "error", "%rm number.")
	c.run("%rm number", "ok")
	c.run("var (\n\tshort = make([]int, 1)[len(os.Args)]\n)", "error", "%rm short.")
	c.run("%rm short", "ok")
	r := c.run("%%\nfmt.Println(show.Kept[int](\"score\"))\nos.Exit(1)", "error", `42\n`, `"traceback":["exit status 1"]`)
	if strings.Contains(r.broadcast, `exit status 1\n`) {
		c.Errorf("the exit status is given twice:\n%s", r.broadcast)
	}
	c.run("%%\nfmt.Fprintln(os.Stderr, \"exit status 3\")", "ok", `exit status 3\n`)
	if silent := c.call(c.ExecuteRequest("", true), nil); silent.Count != r.Count+1 {
		c.Errorf("a silent request after cell %d has the count %d", r.Count+1, silent.Count)
	}
}

func testFlood(c client) {
	r := c.call(c.ExecuteRequest("%%\nfor { fmt.Println(1) }", false), func(m jupyter.Message) {
		if !strings.Contains(string(m.Content), "A cell shows at most") {
			return
		}
		info := c.await(c.Control, c.send(c.Control, c.request("kernel_info_request", jupyter.Object{})))
		comms := c.await(c.Shell, c.send(c.Shell, c.request("comm_info_request", jupyter.Object{})))
		if !strings.Contains(string(info.Content), `"gonb"`) || !strings.Contains(string(comms.Content), `"comms":{}`) {
			c.Errorf("while a cell runs: %s, and %s", info.Content, comms.Content)
		}
		time.Sleep(time.Second)
		c.send(c.Control, c.request("interrupt_request", jupyter.Object{}))
	})
	if r.Evalue != "signal: interrupt" || len(r.broadcast) > 30_000 {
		c.Errorf("%q, after %d bytes", r.Evalue, len(r.broadcast))
	}
}

func testAbort(c client) {
	c.send(c.Shell, c.ExecuteRequest("!sleep 1; false", false))
	behind := c.call(c.ExecuteRequest("!echo ran", false), nil)
	if behind.Status != "aborted" || behind.Count == 0 || strings.Contains(behind.broadcast, "ran") {
		c.Errorf("the cell behind an error: %+v", behind)
	}
	c.run("!echo later", "ok", `later\n`)
}

func testCompletion(c client) {
	for code, want := range map[string]struct {
		match string
		start int
	}{
		"// é\n%rec":    {"%recordings", 5},
		"%figure bel":   {"belief-layers", 8},
		"%%\nstats.Boo": {"Bootstrap", 9},
	} {
		r := c.call(c.request("complete_request", jupyter.Object{"code": code, "cursor_pos": len([]rune(code))}), nil)
		if !slices.Contains(r.Matches, want.match) || r.Start != want.start {
			c.Errorf("%q completes to %q from %d, want %v", code, r.Matches, r.Start, want)
		}
	}
	// Each of these would end GoNB.
	for _, kind := range []string{"complete_request", "inspect_request"} {
		if r := c.call(c.request(kind, jupyter.Object{"code": "! \nx", "cursor_pos": 99}), nil); r.Status != "ok" {
			c.Errorf("%s: %+v", kind, r)
		}
	}
}

func testInput(c client) {
	request := c.ExecuteRequest("%with_inputs\n!read name; echo \"hello $name\"", false).With(jupyter.Object{"allow_stdin": true})
	ctx, cancel := context.WithCancel(c.Context())
	var typist sync.WaitGroup
	typist.Go(func() {
		select {
		case prompt := <-c.Stdin.In:
			// GoNB misses an answer that comes sooner than a person could type it.
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				_ = c.Stdin.Send(prompt.Answer("input_reply", jupyter.Object{"value": "Ada"}))
			}
		case <-ctx.Done():
		}
	})
	defer typist.Wait()
	defer cancel()
	if r := c.call(request, nil); !strings.Contains(r.broadcast, "hello Ada") {
		c.Errorf("no greeting in %s", r.broadcast)
	}
}

func testInterrupt(c client) {
	// The cell is still being compiled at the first of these broadcasts, and running at the second.
	for _, moment := range []string{"execute_input", "stream"} {
		var interrupt jupyter.Message
		r := c.call(c.ExecuteRequest("%%\nfmt.Println(1)\ntime.Sleep(time.Hour)", false), func(m jupyter.Message) {
			if m.Header.Type == moment && interrupt.Header.ID == "" {
				interrupt = c.send(c.Control, c.request("interrupt_request", jupyter.Object{}))
			}
		})
		if answer := c.await(c.Control, interrupt); answer.Header.Type != "interrupt_reply" || r.Status != "error" {
			c.Errorf("at %s: %s, and the cell gave %+v", moment, answer.Header.Type, r)
		}
	}
	c.run("!echo alive", "ok", `alive\n`)
}

func testBadMessages(c client) {
	for _, channel := range []*jupyter.Channel{c.Shell, c.Control, c.Stdin} {
		for _, frames := range [][][]byte{
			c.ExecuteRequest("%env FORGED yes", false).Frames("another key"),
			c.request("shutdown_request", jupyter.Object{}).Frames(""),
			{[]byte("no delimiter")},
			{[]byte("<IDS|MSG>"), []byte("short")},
		} {
			if err := channel.SendFrames(frames); err != nil {
				c.Fatal(err)
			}
		}
	}
	c.run(`!echo "forged=${FORGED:-no}"`, "ok", `forged=no\n`)
	// GoNB alone panics on a request that leaves out a field with a default.
	if r := c.call(c.request("execute_request", jupyter.Object{"code": "%version"}), nil); r.Status != "ok" {
		c.Errorf("a minimal request: %+v", r)
	}
}

func testShutdown(c client) {
	c.send(c.Shell, c.ExecuteRequest("!sleep 3600", false))
	c.send(c.Control, c.request("shutdown_request", jupyter.Object{"restart": true}))
	<-c.Alive.Done()
	if cause := context.Cause(c.Alive); !errors.Is(cause, jupyter.ErrStopped) {
		c.Errorf("the kernel ended with: %v", cause)
	}
}
