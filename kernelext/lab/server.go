package lab

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"beliefscope/internal/home"
	"beliefscope/internal/output"
	"beliefscope/internal/proc"
	"beliefscope/internal/pyenv"
)

const jupyterLabVersion = "4.6.7"

var jupyterLab = pyenv.Spec{
	Name:    "jupyterlab",
	Choices: [][]string{{"jupyterlab==" + jupyterLabVersion}},
	Conda:   []string{"jupyterlab=" + jupyterLabVersion},
	Imports: []string{"jupyterlab.labapp"},
}

// Serve sets up whatever is missing, then runs JupyterLab on the loopback
// address until it is shut down or ctx is cancelled. It leaves no process
// behind. The running program must be the beliefscope command.
//
// Port is the first to try, and zero picks any free one. Once the server answers, the
// start notebook's address, token included, goes to out. Progress is written by several goroutines.
func Serve(ctx context.Context, port int, openBrowser bool, out, progress io.Writer) error {
	k, python, err := setUp(ctx, progress)
	if err != nil {
		return err
	}
	s := server{kernel: k, python: python, port: port, openBrowser: openBrowser, out: out, progress: progress, root: k.workspace.Module}
	if !k.workspace.Checkout {
		if s.root, err = os.Getwd(); err != nil {
			return err
		}
		if err := k.workspace.LayOut(filepath.Join(s.root, "notebooks"), progress); err != nil {
			return err
		}
		if err := k.workspace.LayOutManual(s.root, progress); err != nil {
			return err
		}
	}
	s.state = filepath.Join(k.home, "jupyter")
	if err := os.MkdirAll(s.state, 0o700); err != nil {
		return err
	}
	var done func()
	if s.session, done, err = output.Scratch(s.state); err != nil {
		return err
	}
	defer done()
	if err := s.trustShipped(ctx); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		fmt.Fprintln(progress, "Warning: could not mark the shipped notebooks as trusted:", err)
	}
	return s.run(ctx)
}

// setUp installs JupyterLab, which mostly waits for the network, while Go compiles.
func setUp(ctx context.Context, progress io.Writer) (k *Kernel, python pyenv.Env, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		python, err = pyenv.Ensure(ctx, jupyterLab, progress)
		return err
	})
	group.Go(func() (err error) {
		if k, err = Prepare(ctx, progress); err != nil {
			return err
		}
		// A slip in one package of a checkout should not lock its author out.
		if err := k.warm(ctx, progress); err != nil && ctx.Err() == nil {
			fmt.Fprintln(progress, "Warning: some packages that cells import do not compile:", err)
		}
		return ctx.Err()
	})
	err = group.Wait()
	return k, python, err
}

// server is one run of JupyterLab. It reads and writes nothing of the user's own Jupyter.
type server struct {
	kernel        *Kernel
	python        pyenv.Env
	port          int
	openBrowser   bool
	out, progress io.Writer
	// root is the folder that it shows.
	root string
	// state keeps settings and trust between runs; session is removed after this one.
	state, session string
}

func (s server) run(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, err := s.command(running)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.session, "jupyter.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	background.Go(func() {
		if s.announce(running, log.Name()) {
			s.addCompletion(running)
		}
	})
	if err := proc.Supervise(running, cmd, 20*time.Second); err != nil {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("JupyterLab stopped: %w%s\nTo install it afresh, delete %s", err, proc.Tail(string(text)), s.python)
	}
	return nil
}

func (s server) startPage() string {
	if exists(filepath.Join(s.root, "notebooks", "start.ipynb")) {
		return "/lab/tree/notebooks/start.ipynb"
	}
	return "/lab"
}

func (s server) command(ctx context.Context) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	config := object{
		"ServerApp": object{
			"ip": "127.0.0.1", "port": s.port, "root_dir": s.root, "allow_root": true,
			"open_browser": s.openBrowser,
			// It spends seconds looking for language servers that nothing here uses.
			"jpserver_extensions": object{"jupyter_lsp": false},
		},
		"ZMQChannelsWebsocketConnection": object{"iopub_data_rate_limit": 1e8},
		"KernelSpecManager":              object{"allowed_kernelspecs": []string{kernelName}, "ensure_native_kernel": false},
		"ContentsManager":                object{"hide_globs": []string{"*_test.go", "__pycache__", "*~"}},
		"MultiKernelManager":             object{"default_kernel_name": kernelName},
		"LabApp": object{
			"default_url": s.startPage(), "open_browser": s.openBrowser, "app_settings_dir": s.session,
			// Each of these would otherwise reach for the network.
			"news_url": nil, "check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly",
		},
	}
	manual := object{"command": "docmanager:open", "rank": 0, "args": object{"label": "Beliefscope Manual", "path": s.kernel.workspace.Manual()}}
	defaults := object{
		"@jupyterlab/apputils-extension:notification": object{"fetchNews": "false", "checkForUpdates": false},
		"@jupyterlab/apputils-extension:themes":       object{"adaptive-theme": true},
		"@jupyterlab/completer-extension:manager":     object{"providerTimeout": 5000},
		"@jupyterlab/docmanager-extension:plugin":     object{"defaultViewers": object{"markdown": "Markdown Preview"}},
		"@jupyterlab/mainmenu-extension:plugin":       object{"menus": []object{{"id": "jp-mainmenu-help", "items": []object{manual}}}},
		"@jupyterlab/notebook-extension:tracker":      object{"codeCellConfig": object{"lineWrap": true}},
	}
	if err := errors.Join(
		saveJSON(filepath.Join(s.session, "jupyter_server_config.json"), config),
		saveJSON(filepath.Join(s.session, "overrides.json"), defaults),
		// The check for a stale build starts Node.js on every page load.
		saveJSON(filepath.Join(s.session, "labconfig", "page_config.json"), object{"buildAvailable": false, "buildCheck": false}),
		s.kernel.writeSpec(s.session, self),
	); err != nil {
		return nil, err
	}
	// -I keeps a file such as random.py in the user's folder from replacing a module.
	cmd := proc.Command(ctx, s.python.Python(), "-I", "-m", "jupyterlab")
	cmd.Dir, cmd.Env = s.root, s.environ()
	return cmd, nil
}

// environ points Jupyter at its private folders.
func (s server) environ() []string {
	layout := sha256.Sum256([]byte(s.root))
	return append(slices.DeleteFunc(s.python.Environ(), func(v string) bool { return strings.HasPrefix(v, "JUPYTER") }),
		"PATH="+pathWithSelf(),
		"JUPYTER_CONFIG_DIR="+s.session,
		"JUPYTER_PATH="+s.session,
		"JUPYTER_RUNTIME_DIR="+s.session,
		"JUPYTER_DATA_DIR="+filepath.Join(s.state, "data"),
		"JUPYTERLAB_SETTINGS_DIR="+filepath.Join(s.state, "settings"),
		"JUPYTERLAB_WORKSPACES_DIR="+filepath.Join(s.state, "layouts", fmt.Sprintf("%x", layout[:6])),
		home.DataVariable+"="+s.kernel.workspace.DataPath(),
		home.LabVariable+"="+s.kernel.workspace.Lab(),
	)
}

// announce waits for the server to answer and reports its address. It returns false if ctx ends first.
func (s server) announce(ctx context.Context, log string) bool {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		port, token, ok := s.reach(ctx)
		if !ok {
			continue
		}
		if s.port != 0 && port != s.port {
			fmt.Fprintf(s.progress, "Port %d is busy: using %d.\n", s.port, port)
		}
		fmt.Fprintf(s.progress, "JupyterLab is running; Ctrl-C stops it. Its log is %s\n", log)
		fmt.Fprintf(s.out, "http://127.0.0.1:%d%s?token=%s\n", port, s.startPage(), token)
		return true
	}
	return false
}

// reach reads the port and token that the server chose, and tries them.
func (s server) reach(ctx context.Context) (port int, token string, ok bool) {
	var info struct {
		Port  int
		Token string
	}
	session := os.DirFS(s.session)
	names, _ := fs.Glob(session, "jpserver-*.json")
	for _, name := range names {
		text, _ := fs.ReadFile(session, name)
		_ = json.Unmarshal(text, &info) // It may be half written.
	}
	if info.Port == 0 {
		return 0, "", false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/api", info.Port), nil)
	if err != nil {
		return 0, "", false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", false
	}
	response.Body.Close()
	return info.Port, info.Token, response.StatusCode == http.StatusOK
}

// addCompletion builds gopls while the user is already at work.
func (s server) addCompletion(ctx context.Context) {
	if hasGopls(s.kernel.home) {
		return
	}
	fmt.Fprintln(s.progress, "Building gopls in the background (once). Until then, Tab completes only Beliefscope's names.")
	if err := s.kernel.buildGopls(ctx); err == nil {
		fmt.Fprintln(s.progress, "gopls is ready: kernels started from now on complete all of Go.")
	} else if ctx.Err() == nil {
		fmt.Fprintln(s.progress, "Warning: could not build gopls; the next start tries again:", err)
	}
}
