// Package need gives tests the things that a machine may lack.
//
// On a user's machine a test that lacks one is skipped with the reason. When
// CI=true it fails instead, so that no check is silently left out.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"beliefscope/internal/hub"
)

// Root is the checkout that holds the running test.
var Root = func() string {
	root, _ := os.Getwd() // without it, the test's files are reported missing
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return root
}()

// Missing ends a test that lacks something: a failure in CI, a skip elsewhere.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("required in CI: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Chromium returns the path of a Chromium or Chrome browser.
func Chromium(t testing.TB) string {
	t.Helper()
	names := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
	if name := os.Getenv("BELIEFSCOPE_CHROMIUM"); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "no Chromium: install it, or set BELIEFSCOPE_CHROMIUM to its path")
	return ""
}

// Model returns the folder of a hub model, downloading it if it is not cached.
func Model(t testing.TB, name string) string {
	t.Helper()
	snapshot, err := hub.Fetch(t.Context(), name, hub.Options{})
	if err != nil {
		Missing(t, "no model: %v", err)
	}
	return snapshot.Dir
}

// Python returns the interpreter named by BELIEFSCOPE_PYTHON, which must have
// PyTorch, Transformers and PEFT.
func Python(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(os.Getenv("BELIEFSCOPE_PYTHON"))
	if err != nil {
		Missing(t, "no PyTorch: set BELIEFSCOPE_PYTHON to a Python that has torch, transformers and peft")
	}
	return path
}

// Shared returns the path of a file in the folder "shared" beside the checkout.
// That data is not distributed, so its absence skips the test, in CI too.
func Shared(t testing.TB, path string) string {
	t.Helper()
	full := filepath.Join(Root, "..", "shared", path)
	if _, err := os.Stat(full); err != nil {
		t.Skipf("no outside data at %s", full)
	}
	return full
}
