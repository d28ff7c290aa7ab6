package endtoend_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"beliefscope/internal/need"
	"beliefscope/kernelext/lab"
)

func (in installation) writeNotebook(t *testing.T, name string, sources ...string) string {
	var nb lab.Notebook
	for _, source := range sources {
		nb.Cells = append(nb.Cells, lab.Cell{Type: "code", Source: source})
	}
	path := filepath.Join(in.dir, name)
	if err := nb.Write(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// tab is JupyterLab in Chromium. A step that fails ends the test.
type tab struct {
	*rod.Page
	t *testing.T
}

// newPage starts a Chromium that can reach only this machine.
func newPage(t *testing.T) *rod.Page {
	chromium := launcher.New().Bin(need.Chromium(t)).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := chromium.Launch()
	if err != nil {
		t.Fatal(err)
	}
	browser := rod.New().ControlURL(control).NoDefaultDevice().WithPanic(func(cause any) { t.Fatalf("%v\n%s", cause, debug.Stack()) }).MustConnect()
	t.Cleanup(func() {
		if browser.Close() != nil {
			chromium.Kill()
		}
		chromium.Cleanup()
	})
	return browser.MustPage().MustSetViewport(1280, 1400, 1, false)
}

// open shows an address of the server, and fails the test if the page asks for anything elsewhere.
func open(t *testing.T, address string) tab {
	page := newPage(t)
	watchRequests(t, page)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page shows:\n%s", page.MustElement("body").MustText())
		}
		// Set this variable to a folder to see how each test ends.
		if dir := os.Getenv("BELIEFSCOPE_SCREENSHOTS"); dir != "" {
			page.MustScreenshot(filepath.Join(dir, filepath.Base(t.Name())+".png"))
		}
	})
	p := tab{page.Timeout(patience), t}
	p.MustNavigate(address)
	p.MustElement(".jp-Notebook .jp-Cell")
	p.MustWait(`() => !document.querySelector("#jupyterlab-splash")`)
	p.awaitIdle()
	return p
}

func watchRequests(t *testing.T, page *rod.Page) {
	var mu sync.Mutex
	hosts := map[string]string{}
	note := func(address string) {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			mu.Lock()
			defer mu.Unlock()
			hosts[u.Hostname()] = address
		}
	}
	go page.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) { note(e.Request.URL) },
		func(e *proto.NetworkWebSocketCreated) { note(e.URL) },
	)()
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(hosts) != 1 || hosts["127.0.0.1"] == "" {
			t.Errorf("requests should go to 127.0.0.1 alone, but went to %v", hosts)
		}
	})
}

func (p tab) awaitIdle() { p.MustElementR("#jp-main-statusbar span", `^Go \(Beliefscope\) \| Idle`) }

func (p tab) menu(name, item string) {
	p.MustElementR(".lm-MenuBar-itemLabel", "^"+name+"$").MustClick()
	p.MustElementR(".lm-Menu-item:not(.lm-mod-disabled) .lm-Menu-itemLabel", "^"+item+"$").MustClick()
}

func (p tab) cells() rod.Elements { return p.MustElements(".jp-Notebook .jp-Cell") }

// enter types into the empty cell at the end, and returns that cell.
func (p tab) enter(code string) *rod.Element {
	cell := p.cells().Last()
	p.await(cell, ".cm-content", "^").MustClick()
	p.MustInsertText(code)
	return cell
}

// submit presses Shift-Enter, and waits for the new cell below.
func (p tab) submit(cell *rod.Element) *rod.Element {
	count := len(p.cells())
	p.KeyActions().Press(input.ShiftLeft).Type(input.Enter).MustDo()
	p.MustWait(`n => document.querySelectorAll(".jp-Notebook .jp-Cell").length > n`, count)
	return cell
}

// run runs code in a new cell, and checks that its output holds each text.
func (p tab) run(code string, texts ...string) *rod.Element {
	return p.finish(p.submit(p.enter(code)), texts...)
}

func (p tab) finish(cell *rod.Element, texts ...string) *rod.Element {
	p.await(cell, ".jp-InputPrompt", `\[\d+\]`)
	for _, text := range texts {
		p.await(cell, ".jp-OutputArea", regexp.QuoteMeta(text))
	}
	return cell
}

// await waits for an element inside another whose text matches a pattern.
func (p tab) await(parent *rod.Element, selector, pattern string) (found *rod.Element) {
	p.t.Helper()
	if !within(patience, func() (has bool) {
		has, found, _ = parent.HasR(selector, pattern)
		return has
	}) {
		p.t.Fatalf("no %s that matches %q", selector, pattern)
	}
	return found
}

func (s *server) address(notebook string) string {
	// A workspace of its own keeps a test from restoring another's tabs.
	name := strings.TrimSuffix(notebook, ".ipynb")
	return fmt.Sprintf("http://%s/lab/workspaces/%s/tree/%s?%s", s.url.Host, name, notebook, s.url.RawQuery)
}
