package data_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/data"
)

func TestAnAddressOpensItsOwnRecordingOrNone(t *testing.T) {
	open := func(name string) *data.Recording {
		rec, err := data.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		return rec
	}
	rec := open("recordings/hanabi-reversal")
	view, err := rec.Subset([]int{0})
	if err != nil || view.Address() != rec.Address() {
		t.Fatalf("a view has another address than its recording: %v", err)
	}
	// Another recording has taken the name, and the folder that the address gives.
	own := t.TempDir()
	impostor := filepath.Join(own, rec.Name)
	if err := os.CopyFS(impostor, os.DirFS("recordings/hanabi-transfer")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("BELIEFSCOPE_DATA", own)
	_, sum, _ := strings.Cut(rec.Address(), "#")
	for _, address := range []string{rec.Address(), impostor + "#" + sum, "elsewhere/" + rec.Name + "#" + sum} {
		if open(address).Fingerprint() != rec.Fingerprint() {
			t.Errorf("%s opens another recording", address)
		}
	}
	if _, err := data.Open(impostor + "#000000000000"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("a stale address gives %v", err)
	}
}
