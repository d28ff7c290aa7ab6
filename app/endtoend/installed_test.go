// The tests here use the built command as a reader does, down to JupyterLab in
// Chromium. They set up whatever they need.
package endtoend_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"beliefscope/internal/need"
	"beliefscope/internal/proc"
)

// patience bounds every wait. It is generous because the machine may be busy and its caches empty.
const patience = 5 * time.Minute

// installation is the built command and an empty folder to use it in, far from the checkout.
type installation struct{ program, dir string }

func install(t *testing.T) installation {
	root := t.TempDir()
	in := installation{filepath.Join(root, "my programs", "beliefscope"), filepath.Join(root, "my work")}
	if out, err := exec.Command("go", "build", "-o", in.program, "beliefscope").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.Mkdir(in.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return in
}

func (in installation) command(args ...string) *exec.Cmd {
	cmd := proc.Command(context.Background(), in.program, args...)
	cmd.Dir = in.dir
	return cmd
}

// server is a running "beliefscope lab".
type server struct {
	cmd *exec.Cmd
	url *url.URL
	// log is the file of its messages.
	log string
}

// marker is in the environment of every process that a server starts.
const marker = "BELIEFSCOPE_TEST_SERVER"

func (in installation) startLab(t *testing.T, port string) *server {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	s := &server{cmd: in.command("lab", "--no-browser", "--port", port), log: log.Name()}
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), marker+"="+s.log), log
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.interrupt() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if messages := s.messages(); err != nil && (strings.Contains(messages, "no Python") || strings.Contains(messages, "could not install")) {
		need.Missing(t, "no JupyterLab: %s", messages)
	} else if err != nil {
		t.Fatalf("lab printed no address:\n%s", messages)
	}
	if s.url, err = url.Parse(strings.TrimSpace(line)); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) messages() string {
	text, _ := os.ReadFile(s.log)
	return string(text)
}

// interrupt is Ctrl-C.
func (s *server) interrupt() error {
	_ = s.cmd.Process.Signal(os.Interrupt)
	return s.cmd.Wait()
}

// processes lists the server's processes, where /proc shows them.
func (s *server) processes() (commands []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); strings.Contains(string(env), marker+"="+s.log) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}

func (s *server) status(t *testing.T, path string) int {
	response, err := http.Get(fmt.Sprintf("http://%s%s", s.url.Host, path))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

// within reports whether a condition comes to hold in time.
func within(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func TestInstalled(t *testing.T) {
	in := install(t)
	t.Run("run", func(t *testing.T) { testRunCommand(t, in) })
	t.Run("shared page", func(t *testing.T) { testSharedPage(t, in) })
	t.Run("first download", func(t *testing.T) { testFirstDownload(t, in) })
	t.Run("gallery", func(t *testing.T) { testGallery(t, in) })
	t.Run("kernel install", func(t *testing.T) { testRegistration(t, in) })
	t.Run("lab", func(t *testing.T) {
		s := in.startLab(t, "0")
		if s.url.Hostname() != "127.0.0.1" || s.status(t, "/api/contents") != http.StatusForbidden {
			t.Errorf("%s is open to others", s.url.Host)
		}
		t.Run("start notebook", func(t *testing.T) { testStartNotebook(t, in, s) })
		t.Run("viewer", func(t *testing.T) { testViewerOnEveryRecording(t, in, s) })
		t.Run("kernel extension", func(t *testing.T) { testKernelExtension(t, in, s) })
		t.Run("second lab", func(t *testing.T) { testSecondLab(t, in, s) })

		if err := s.interrupt(); err != nil {
			t.Errorf("after Ctrl-C: %v\n%s", err, s.messages())
		}
		if !within(10*time.Second, func() bool { return len(s.processes()) == 0 }) {
			t.Errorf("Ctrl-C left %q", s.processes())
		}
	})
}

func testSecondLab(t *testing.T, in installation, first *server) {
	notebook := filepath.Join(in.dir, "notebooks", "start.ipynb")
	if err := os.WriteFile(notebook, []byte("edited"), 0o644); err != nil {
		t.Fatal(err)
	}
	second := in.startLab(t, first.url.Port())
	for _, s := range []*server{first, second} {
		if status := s.status(t, "/api/contents?"+s.url.RawQuery); status != http.StatusOK {
			t.Errorf("%s answers %d", s.url.Host, status)
		}
	}
	if !strings.Contains(second.messages(), "is busy") {
		t.Errorf("nothing was said of the port:\n%s", second.messages())
	}
	if text, _ := os.ReadFile(notebook); string(text) != "edited" {
		t.Error("the edited notebook was overwritten")
	}
}

func testRunCommand(t *testing.T, in installation) {
	path := in.writeNotebook(t, "failing.ipynb", "%recordings", "%probe matrix-type opponent_typo")
	before, _ := os.ReadFile(path)
	cmd := in.command("run", "failing.ipynb", "--in-place")
	out, _ := cmd.CombinedOutput()
	for _, want := range []string{"failing.ipynb: cell 2 failed", "opponent_typo", "opponent_type"} {
		if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
			t.Errorf("want exit status 1 and %q, got %v:\n%s", want, cmd.ProcessState, out)
		}
	}
	if after, _ := os.ReadFile(path); string(after) != string(before) {
		t.Error("a failed run replaced the notebook")
	}
}

func testRegistration(t *testing.T, in installation) {
	dataDir := t.TempDir()
	for _, action := range []string{"install", "remove"} {
		cmd := in.command("kernel", action)
		cmd.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+dataDir)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		for _, path := range []string{"kernels/beliefscope/kernel.json", "labextensions/beliefscope"} {
			if _, err := os.Stat(filepath.Join(dataDir, path)); (err == nil) != (action == "install") {
				t.Errorf("%s, after %s: %v", path, action, err)
			}
		}
	}
}
